//! The option table, and what the arguments alone ask for.

use crate::common::pattern::{self, Pattern};
use crate::common::quote::Style;
use crate::common::size::{BlockSize, leading_number};
use crate::{Args, Failure, Getopt, Result, options};

options! {
    pub(super) enum Flag {
        All "-a --all" "show names that start with a dot";
        Escape "-b --escape" "write C escapes for spaces and unprintable characters";
        Directory "-d --directory" "show directories themselves, not their entries";
        Dired "-D --dired" "the same as -l, with the offsets of names for Emacs";
        FullTime "--full-time" "the same as -l --time-style=full-iso";
        GroupDirectories "--group-directories-first" "put directories before files";
        Human "-h --human-readable" "show sizes as 4.0K, 12M and so on";
        Inode "-i --inode" "show inode numbers";
        Kibibytes "-k --kibibytes" "count blocks of 1024 bytes for -s and totals";
        Numeric "-n --numeric-uid-gid" "the same as -l, with numbers for the owner and the group";
        NoGroup "-G --no-group" "leave the group out of the long format";
        HideControl "-q --hide-control-chars" "write ? for unprintable characters";
        Reverse "-r --reverse" "reverse the order";
        Blocks "-s --size" "show the blocks that each file takes";
        Width "-w --width=COLS" "fit -C, -x and -m in COLS columns; 0 is no limit";
        AlmostAll "-A --almost-all" "the same as -a, without . and ..";
        IgnoreBackups "-B --ignore-backups" "leave out entries that end in ~";
        Classify "-F --classify[=WHEN]" "mark directories with /, links with @ and executables with *";
        FileType "--file-type" "the same as -F, without *";
        Si "--si" "the same as -h, in powers of 1000";
        FollowOperands "-H --dereference-command-line" "follow links that are operands";
        FollowDirectoryOperands "--dereference-command-line-symlink-to-dir" "follow those that lead to directories";
        Hide "--hide=PATTERN" "the same as -I, unless -a or -A is given";
        Ignore "-I --ignore=PATTERN" "leave out entries that match PATTERN";
        IndicatorStyle "--indicator-style=WORD" "none, slash (-p), file-type or classify (-F)";
        FollowAll "-L --dereference" "describe what links lead to";
        Literal "-N --literal" "write names as they are";
        QuoteName "-Q --quote-name" "write names as C strings";
        QuotingStyle "--quoting-style=WORD" "literal, shell[-escape][-always], c, c-maybe, escape or [c]locale";
        Recursive "-R --recursive" "list subdirectories too";
        Format "--format=WORD" "long (-l), commas (-m), across (-x), vertical (-C) or single-column (-1)";
        ShowControl "--show-control-chars" "undo -q";
        Sort "--sort=WORD" "name, none (-U), size (-S), time (-t), version (-v), extension (-X) or width";
        TabSize "-T --tabsize=COLS" "align columns with tabs that are COLS wide; 0 is spaces only";
        Time "--time=WORD" "show and sort by mtime, atime (-u), ctime (-c) or birth";
        TimeStyle "--time-style=STYLE" "full-iso, long-iso, iso, locale, or +FORMAT as for date";
        Zero "--zero" "end lines with NUL";
        Color "--color[=WHEN]" "colour names as LS_COLORS says";
        Hyperlink "--hyperlink[=WHEN]" "make names links for a terminal";
        BlockSize "--block-size=SIZE" "show sizes in units of SIZE, such as K, MB or 512";
        Context "-Z --context" "show security contexts, which are all ?";
        Author "--author" "add the author to the long format";
        Long "-l" "show mode, links, owner, group, size and time";
        LongWithoutOwner "-g" "the same as -l, without the owner";
        LongWithoutGroup "-o" "the same as -l, without the group";
        OnePerLine "-1" "write one name a line, which is the default";
        Down "-C" "write columns, filled downwards";
        Across "-x" "write columns, filled across";
        Commas "-m" "write names with commas between them";
        Slash "-p" "mark directories with /";
        ByTime "-t" "sort by time, newest first";
        BySize "-S" "sort by size, largest first";
        ByExtension "-X" "sort by extension";
        ByVersion "-v" "sort numbers within names by value";
        Unsorted "-U" "do not sort";
        AllUnsorted "-f" "the same as -aU";
        Changed "-c" "use the time of the last change of content or attributes";
        Accessed "-u" "use the time of the last access";
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Format {
    #[default]
    OnePerLine,
    Long,
    Columns(Fill),
    Commas,
}

/// The direction in which names fill columns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fill {
    Down,
    Across,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Order {
    None,
    Name,
    Size,
    Time,
    Version,
    Extension,
    Width,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum TimeField {
    #[default]
    Modified,
    Accessed,
    Changed,
    /// Never known.
    Birth,
}

/// Which types get a mark after their names. Each marks more than the one before.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Marks {
    #[default]
    None,
    Directories,
    Types,
    TypesAndExecutables,
}

/// Which links are followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Follow {
    None,
    DirectoryOperands,
    Operands,
    All,
}

/// Which of the names that start with a dot are listed.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Dots {
    #[default]
    None,
    Entries,
    EntriesAndLinks,
}

const FORMATS: &[(&str, Format)] = &[
    ("verbose", Format::Long),
    ("long", Format::Long),
    ("commas", Format::Commas),
    ("horizontal", Format::Columns(Fill::Across)),
    ("across", Format::Columns(Fill::Across)),
    ("vertical", Format::Columns(Fill::Down)),
    ("single-column", Format::OnePerLine),
];

const ORDERS: &[(&str, Order)] = &[
    ("none", Order::None),
    ("size", Order::Size),
    ("time", Order::Time),
    ("version", Order::Version),
    ("extension", Order::Extension),
    ("name", Order::Name),
    ("width", Order::Width),
];

const TIMES: &[(&str, TimeField)] = &[
    ("atime", TimeField::Accessed),
    ("access", TimeField::Accessed),
    ("use", TimeField::Accessed),
    ("ctime", TimeField::Changed),
    ("status", TimeField::Changed),
    ("mtime", TimeField::Modified),
    ("modification", TimeField::Modified),
    ("birth", TimeField::Birth),
    ("creation", TimeField::Birth),
];

const MARKS: &[(&str, Marks)] = &[
    ("none", Marks::None),
    ("slash", Marks::Directories),
    ("file-type", Marks::Types),
    ("classify", Marks::TypesAndExecutables),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum When {
    Always,
    Never,
    OnTerminal,
}

const WHENS: &[(&str, When)] = &[
    ("always", When::Always),
    ("yes", When::Always),
    ("force", When::Always),
    ("never", When::Never),
    ("no", When::Never),
    ("none", When::Never),
    ("auto", When::OnTerminal),
    ("tty", When::OnTerminal),
    ("if-tty", When::OnTerminal),
];

/// The command line. What is `None` is left to the environment or to other options.
#[derive(Default)]
pub(super) struct Request {
    pub operands: Vec<Vec<u8>>,
    pub recursive: bool,
    pub directories_themselves: bool,
    pub follow: Option<Follow>,
    pub dots: Dots,
    pub ignored: Vec<Pattern>,
    pub hidden: Vec<Pattern>,

    pub order: Option<Order>,
    pub reverse: bool,
    pub directories_first: bool,
    pub time: Option<TimeField>,

    pub format: Format,
    /// What the options so far have asked for. It replaces the default at their end.
    pub asked_format: Option<Format>,
    pub width: Option<usize>,
    pub tab_size: Option<usize>,
    pub zero: bool,
    pub dired: bool,

    pub inode: bool,
    pub blocks: bool,
    pub context: bool,
    pub no_owner: bool,
    pub no_group: bool,
    pub author: bool,
    pub numeric: bool,
    pub unit: Option<BlockSize>,
    pub kibibytes: bool,
    pub time_style: Option<Vec<u8>>,

    pub quoting: Option<Style>,
    /// What holds if neither an option nor the environment says.
    pub usual_quoting: Option<Style>,
    pub hide_control: bool,
    pub marks: Marks,
    pub color: bool,
    pub hyperlink: bool,
}

impl Request {
    /// Applies the arguments to these defaults.
    pub fn parse(mut self, args: Args<'_>) -> Result<Self> {
        let mut getopt = args.getopt();
        while let Some(flag) = getopt.next_flag()? {
            self.apply(flag, &getopt, args)?;
        }
        self.format = self.asked_format.unwrap_or(self.format);
        self.operands = getopt.operands();
        Ok(self)
    }

    fn apply(&mut self, flag: Flag, getopt: &Getopt<'_, Flag>, args: Args<'_>) -> Result<()> {
        let value = getopt.value();
        let pattern = |source| Pattern::new(source, pattern::Options::fnmatch(args.charset).explicit_dot(true));
        let is_on = |option| -> Result<bool> {
            Ok(getopt.optional_value().is_none() || getopt.choice(option, WHENS)? == When::Always)
        };
        let invalid = |what, why| Failure::fatal(format!("invalid {what}: {}{why}", args.charset.quote(value)));
        match flag {
            Flag::Recursive => self.recursive = true,
            Flag::Directory => self.directories_themselves = true,
            Flag::FollowAll => self.follow = Some(Follow::All),
            Flag::FollowOperands => self.follow = Some(Follow::Operands),
            Flag::FollowDirectoryOperands => self.follow = Some(Follow::DirectoryOperands),
            Flag::All => self.dots = Dots::EntriesAndLinks,
            Flag::AlmostAll => self.dots = Dots::Entries,
            Flag::AllUnsorted => (self.dots, self.order) = (Dots::EntriesAndLinks, Some(Order::None)),
            Flag::Ignore => self.ignored.push(pattern(value)?),
            Flag::IgnoreBackups => self.ignored.extend([pattern(b"*~")?, pattern(b".*~")?]),
            Flag::Hide => self.hidden.push(pattern(value)?),

            Flag::Sort => self.order = Some(getopt.choice("--sort", ORDERS)?),
            Flag::Unsorted => self.order = Some(Order::None),
            Flag::ByTime => self.order = Some(Order::Time),
            Flag::BySize => self.order = Some(Order::Size),
            Flag::ByExtension => self.order = Some(Order::Extension),
            Flag::ByVersion => self.order = Some(Order::Version),
            Flag::Reverse => self.reverse = true,
            Flag::GroupDirectories => self.directories_first = true,
            Flag::Time => self.time = Some(getopt.choice("--time", TIMES)?),
            Flag::Changed => self.time = Some(TimeField::Changed),
            Flag::Accessed => self.time = Some(TimeField::Accessed),

            Flag::Format => self.asked_format = Some(getopt.choice("--format", FORMATS)?),
            Flag::Long => self.asked_format = Some(Format::Long),
            Flag::LongWithoutOwner => (self.asked_format, self.no_owner) = (Some(Format::Long), true),
            Flag::LongWithoutGroup => (self.asked_format, self.no_group) = (Some(Format::Long), true),
            Flag::Numeric => (self.asked_format, self.numeric) = (Some(Format::Long), true),
            Flag::FullTime => (self.asked_format, self.time_style) = (Some(Format::Long), Some(b"full-iso".into())),
            Flag::Dired => (self.asked_format, self.dired, self.hyperlink) = (Some(Format::Long), true, false),
            Flag::OnePerLine => self.one_per_line(),
            Flag::Down => self.asked_format = Some(Format::Columns(Fill::Down)),
            Flag::Across => self.asked_format = Some(Format::Columns(Fill::Across)),
            Flag::Commas => self.asked_format = Some(Format::Commas),
            Flag::Width => self.width = Some(line_width(value).ok_or_else(|| invalid("line width", ""))?),
            Flag::TabSize => {
                let why = if columns(value).is_some() { ": Value too large for defined data type" } else { "" };
                self.tab_size = Some(tab_size(value).ok_or_else(|| invalid("tab size", why))?);
            }
            Flag::Zero => {
                self.one_per_line();
                (self.zero, self.quoting, self.hide_control, self.color) = (true, Some(Style::Literal), false, false);
            }

            Flag::Inode => self.inode = true,
            Flag::Blocks => self.blocks = true,
            Flag::Context => self.context = true,
            Flag::NoGroup => self.no_group = true,
            Flag::Author => self.author = true,
            Flag::Human => self.unit = Some(BlockSize::HUMAN),
            Flag::Si => self.unit = Some(BlockSize::SI),
            Flag::BlockSize => {
                let unit = BlockSize::parse(value).map_err(|error| error.message("--block-size", value));
                self.unit = Some(unit.map_err(Failure::fatal)?);
            }
            Flag::Kibibytes => self.kibibytes = true,
            Flag::TimeStyle => self.time_style = Some(value.into()),

            Flag::QuotingStyle => self.quoting = Some(getopt.choice("--quoting-style", Style::NAMED)?),
            Flag::Literal => self.quoting = Some(Style::Literal),
            Flag::Escape => self.quoting = Some(Style::Escape),
            Flag::QuoteName => self.quoting = Some(Style::C),
            Flag::HideControl => self.hide_control = true,
            Flag::ShowControl => self.hide_control = false,
            Flag::IndicatorStyle => self.marks = getopt.choice("--indicator-style", MARKS)?,
            Flag::Slash => self.marks = Marks::Directories,
            Flag::FileType => self.marks = Marks::Types,
            Flag::Classify if is_on("--classify")? => self.marks = Marks::TypesAndExecutables,
            Flag::Classify => {}
            Flag::Color => self.color = is_on("--color")?,
            Flag::Hyperlink => self.hyperlink = is_on("--hyperlink")?,
        }
        Ok(())
    }

    /// The long format has one name a line already.
    fn one_per_line(&mut self) {
        if self.asked_format != Some(Format::Long) {
            self.asked_format = Some(Format::OnePerLine);
        }
    }
}

/// A width too large to count is no limit, as 0 is.
pub(super) fn line_width(text: &[u8]) -> Option<usize> {
    columns(text).map(|_| tab_size(text).unwrap_or(0))
}

pub(super) fn tab_size(text: &[u8]) -> Option<usize> {
    columns(text).and_then(|size| isize::try_from(size).ok()).map(isize::unsigned_abs)
}

fn columns(text: &[u8]) -> Option<u128> {
    leading_number(text).and_then(|(number, rest)| rest.is_empty().then_some(number))
}
