//! The options of `du`.

use crate::common::count::{CountError, CountSyntax};
use crate::common::size::{BlockSize, BlockSizeError};
use crate::common::walk::Links;
use crate::{Args, Failure, Getopt, Result, options};

options! {
    pub(super) enum Flag {
        All "-a --all" "print files too";
        Apparent "-A --apparent-size" "count the bytes of content, not the blocks";
        BlockSize "-B --block-size=SIZE" "print in units of SIZE";
        Bytes "-b --bytes" "the same as -A -B1";
        CountLinks "-l --count-links" "count a file each time that it is reached";
        Logical "-L --dereference" "follow all links";
        RootLinks "-D -H --dereference-args" "follow the links that are operands";
        Exclude "--exclude=PATTERN" "leave out the paths that end in PATTERN";
        ExcludeFrom "-X --exclude-from=FILE" "the same for each line of FILE";
        RootsFrom "--files0-from=FILE" "take the operands from FILE, where each ends with NUL";
        Human "-h --human-readable" "print sizes such as 1.5K and 234M";
        Inodes "--inodes" "count files, not space";
        Si "--si" "the same as -h, with powers of 1000";
        Kibibytes "-k" "the same as -B1K (the default)";
        Mebibytes "-m" "the same as -B1M";
        MaxDepth "-d --max-depth=N" "print nothing more than N levels down";
        Null "-0 --null" "end each line with NUL";
        Physical "-P --no-dereference" "follow no links (the default)";
        OneFileSystem "-x --one-file-system" "changes nothing";
        Separate "-S --separate-dirs" "leave a directory's subdirectories out of its size";
        Summarize "-s --summarize" "print only the operands";
        Total "-c --total" "print a total too";
        Threshold "-t --threshold=SIZE" "print only what has at least SIZE, or at most if it is negative";
        Time "--time[=WORD]" "print the latest time of modification too, or the latest atime or ctime";
        TimeStyle "--time-style=STYLE" "full-iso, long-iso, iso, or +FORMAT as for date";
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stamp {
    Modified,
    Accessed,
    Changed,
}

const STAMPS: &[(&str, Stamp)] = &[
    ("atime", Stamp::Accessed),
    ("access", Stamp::Accessed),
    ("use", Stamp::Accessed),
    ("ctime", Stamp::Changed),
    ("status", Stamp::Changed),
];

#[derive(Default)]
pub(super) struct Settings {
    pub roots: Vec<Vec<u8>>,
    pub roots_from: Option<Vec<u8>>,
    pub links: Links,
    pub excludes: Vec<Vec<u8>>,
    pub exclude_files: Vec<Vec<u8>>,
    pub unit: Option<BlockSize>,
    pub max_depth: Option<i64>,
    pub threshold: i64,
    pub stamp: Option<Stamp>,
    pub time_style: Option<Vec<u8>>,
    pub end: u8,
    pub shows_files: bool,
    pub is_apparent: bool,
    pub counts_again: bool,
    pub counts_inodes: bool,
    pub is_separate: bool,
    pub summarizes: bool,
    pub shows_total: bool,
}

impl Settings {
    pub fn read(args: Args<'_>) -> Result<Self> {
        let mut settings = Self { end: b'\n', ..Self::default() };
        let mut getopt = args.getopt();
        while let Some(flag) = getopt.next_flag()? {
            settings.set(flag, &getopt, args)?;
        }
        settings.roots = getopt.operands();
        if settings.summarizes && settings.shows_files {
            return Err(Failure::usage("cannot both summarize and show all entries"));
        }
        if let Some(depth) = settings.max_depth.filter(|&depth| settings.summarizes && depth != 0) {
            return Err(Failure::usage(format!("warning: summarizing conflicts with --max-depth={depth}")));
        }
        match (&settings.roots_from, settings.roots.first()) {
            (Some(_), Some(extra)) => {
                let extra = args.charset.quote(extra);
                let message = format!("extra operand {extra}\nfile operands cannot be combined with --files0-from");
                return Err(Failure::usage(message));
            }
            (None, None) => settings.roots.push(b".".to_vec()),
            _ => {}
        }
        Ok(settings)
    }

    fn set(&mut self, flag: Flag, getopt: &Getopt<'_, Flag>, args: Args<'_>) -> Result<()> {
        let value = getopt.value();
        let bad_size = |error: BlockSizeError| Failure::fatal(error.message(getopt.name(), value));
        match flag {
            Flag::All => self.shows_files = true,
            Flag::Apparent => self.is_apparent = true,
            Flag::BlockSize => self.unit = Some(BlockSize::parse(value).map_err(bad_size)?),
            Flag::Bytes => (self.is_apparent, self.unit) = (true, Some(BlockSize::BYTE)),
            Flag::CountLinks => self.counts_again = true,
            Flag::Logical => self.links = Links::Always,
            Flag::RootLinks => self.links = Links::Root,
            Flag::Physical => self.links = Links::Never,
            Flag::Exclude => self.excludes.push(value.to_vec()),
            Flag::ExcludeFrom => self.exclude_files.push(value.to_vec()),
            Flag::RootsFrom => self.roots_from = Some(value.to_vec()),
            Flag::Human => self.unit = Some(BlockSize::HUMAN),
            Flag::Si => self.unit = Some(BlockSize::SI),
            Flag::Kibibytes => self.unit = Some(BlockSize::KIB),
            Flag::Mebibytes => self.unit = Some(BlockSize::MIB),
            Flag::Inodes => self.counts_inodes = true,
            Flag::MaxDepth => {
                let invalid = |_| Failure::usage(format!("invalid maximum depth {}", args.charset.quote(value)));
                self.max_depth = Some(CountSyntax::PLAIN.radix_prefixes().parse_signed(value).map_err(invalid)?);
            }
            Flag::Null => self.end = 0,
            Flag::OneFileSystem => {}
            Flag::Separate => self.is_separate = true,
            Flag::Summarize => self.summarizes = true,
            Flag::Total => self.shows_total = true,
            Flag::Threshold => {
                let threshold = CountSyntax::new("kKmMGTPEZYRQ").radix_prefixes().parse_signed(value);
                self.threshold = threshold.map_err(size_error).map_err(bad_size)?;
                if self.threshold == 0 && value.starts_with(b"-") {
                    return Err(Failure::fatal("invalid --threshold argument '-0'"));
                }
            }
            Flag::Time if getopt.optional_value().is_none() => self.stamp = Some(Stamp::Modified),
            Flag::Time => self.stamp = Some(getopt.choice("--time", STAMPS)?),
            Flag::TimeStyle => self.time_style = Some(value.to_vec()),
        }
        Ok(())
    }
}

fn size_error(error: CountError) -> BlockSizeError {
    match error {
        CountError::Invalid => BlockSizeError::Invalid,
        CountError::InvalidSuffix => BlockSizeError::Suffix,
        CountError::Overflow => BlockSizeError::TooLarge,
    }
}
