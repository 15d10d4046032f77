//! The options of `tree`, which does not use getopt: no name may be shortened, and a letter's value is the next word.

use bstr::ByteSlice;

use crate::common::size::Base;
use crate::{Args, Failure, Options, Result, bytes, options};

options! {
    pub(super) enum Flag {
        All "-a" "list names that start with a dot too";
        Directories "-d" "list only directories";
        Follow "-l" "go into links to directories";
        FullPaths "-f" "print each entry's whole path";
        NoEffect "-x -n" "change nothing";
        Level "-L LEVELS" "go at most LEVELS deep";
        Include "-P PATTERN" "list only the files that match; | parts several patterns";
        Exclude "-I PATTERN" "leave out what matches";
        Gitignore "--gitignore" "leave out what .gitignore files name";
        IgnoreCase "--ignore-case" "match patterns in any case";
        MatchDirectories "--matchdirs" "list everything in a directory that matches -P";
        MetaFirst "--metafirst" "print the attributes at the start of each line";
        Prune "--prune" "leave out directories with nothing to list";
        NoReport "--noreport" "print no counts at the end";
        Charset "--charset=NAME" "draw the lines in utf-8 or ascii";
        FileLimit "--filelimit=COUNT" "do not open a directory with more than COUNT entries";
        Output "-o FILE" "write to FILE";
        Questions "-q" "print ? for an unprintable character";
        Literal "-N" "print names as they are";
        Quote "-Q" "print names in double quotes";
        Permissions "-p" "print permissions";
        User "-u" "print the owner";
        Group "-g" "print the group";
        Size "-s" "print sizes in bytes";
        Human "-h" "print sizes such as 4.0K";
        Si "--si" "the same, with powers of 1000";
        Totals "--du" "add what is listed in a directory to its size";
        Date "-D" "print the time of modification";
        TimeFormat "--timefmt=FORMAT" "print that time as strftime does";
        Classify "-F" "mark directories with / and programs with *";
        Inodes "--inodes" "print inode numbers";
        Device "--device" "print device numbers";
        ByVersion "-v" "sort numbers within names by value";
        ByModified "-t" "sort by time of modification";
        ByChanged "-c" "sort by time of change, and print that for -D";
        Unsorted "-U" "do not sort";
        Reverse "-r" "reverse the order";
        DirectoriesFirst "--dirsfirst" "list directories before files";
        FilesFirst "--filesfirst" "list files before directories";
        Sort "--sort=KEY" "sort by name, version, size, mtime, ctime or none";
        Flat "-i" "do not indent";
        Color "-C" "changes nothing unless TERM is set, and is not supported then";
        Json "-J" "print JSON";
        Xml "-X" "print XML";
        FromFile "--fromfile" "draw the paths that each operand lists; . is the standard input";
        "-A -S" "use --charset=ascii, or the default lines";
        "-H -T -R --nolinks --hintro --houtro" "there is no HTML output; use -J or -X";
        "--hyperlink --scheme --authority" "there is no terminal; use -f for whole paths";
        "--gitfile" "use --gitignore, or -I PATTERN";
        "--info --infofile" "read the .info files with cat";
        "--fromtabfile --fflinks" "use --fromfile on a list of paths";
        "--compress --condense" "use -fi for a compact listing";
        "--opt-toggle --acl --selinux" "leave it out";
    }
}

const USAGE: &str = "\
usage: tree [-acdfghilnpqrstuvxACDFJQNSUX] [-L level [-R]] [-H [-]baseHREF]
\t[-T title] [-o filename] [-P pattern] [-I pattern] [--gitignore]
\t[--gitfile[=]file] [--matchdirs] [--metafirst] [--ignore-case]
\t[--nolinks] [--hintro[=]file] [--houtro[=]file] [--inodes] [--device]
\t[--sort[=]name] [--dirsfirst] [--filesfirst] [--filelimit[=]#] [--si]
\t[--du] [--prune] [--charset[=]X] [--timefmt[=]format] [--fromfile]
\t[--fromtabfile] [--fflinks] [--info] [--infofile[=]file] [--noreport]
\t[--hyperlink] [--scheme[=]schema] [--authority[=]host] [--opt-toggle]
\t[--compress[=]#] [--condense] [--version] [--help] [--acl] [--selinux]
\t[--] [directory ...]
";

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Key {
    #[default]
    Name,
    Version,
    Size,
    Modified,
    Changed,
    None,
}

pub(super) const KEYS: [(&str, Key); 6] = [
    ("name", Key::Name),
    ("version", Key::Version),
    ("size", Key::Size),
    ("mtime", Key::Modified),
    ("ctime", Key::Changed),
    ("none", Key::None),
];

#[derive(Default)]
pub(super) struct Settings {
    pub roots: Vec<Vec<u8>>,
    /// The options that take no value, in order.
    switches: Vec<Flag>,
    pub levels: Option<usize>,
    pub includes: Vec<Vec<u8>>,
    pub excludes: Vec<Vec<u8>>,
    pub charset: Option<Vec<u8>>,
    pub file_limit: Option<usize>,
    pub output: Option<Vec<u8>>,
    pub time_format: Option<Vec<u8>>,
    pub key: Key,
    /// A wrong value of `--sort`. Half of its message goes to the standard output.
    pub unknown_key: Option<Vec<u8>>,
}

impl Settings {
    pub fn read(args: Args<'_>) -> Result<Self> {
        let (mut settings, mut rest) = (Self::default(), args.words);
        while let Some(word) = rest.split_off_first() {
            match word.as_slice() {
                b"--" => settings.roots.extend_from_slice(std::mem::take(&mut rest)),
                b"--help" => return Err(Failure::Help),
                b"--version" => {
                    return Err(Failure::unsupported("`tree --version`", "this tree follows version 2.3.2"));
                }
                [b'-', b'-', ..] => settings.long(word, &mut rest)?,
                [b'-', letters @ ..] if !letters.is_empty() => settings.short(letters, &mut rest)?,
                _ => settings.roots.push(word.clone()),
            }
        }
        if settings.roots.is_empty() {
            settings.roots.push(b".".to_vec());
        }
        Ok(settings)
    }

    pub fn has(&self, flag: Flag) -> bool {
        self.switches.contains(&flag)
    }

    /// Which of some options that undo each other came last.
    pub fn last_of(&self, rivals: &[Flag]) -> Option<Flag> {
        self.switches.iter().copied().rfind(|flag| rivals.contains(flag))
    }

    /// Whether the real tool reads the whole tree before it prints, which changes how it treats errors.
    pub fn reads_ahead(&self) -> bool {
        self.last_of(&[Flag::Prune, Flag::Totals, Flag::MatchDirectories]).is_some()
    }

    /// The base of human-readable sizes, if those are wanted.
    pub fn base(&self) -> Option<Base> {
        if self.has(Flag::Si) { Some(Base::Decimal) } else { self.has(Flag::Human).then_some(Base::Binary) }
    }

    fn long(&mut self, word: &[u8], rest: &mut &[Vec<u8>]) -> Result<()> {
        let (name, attached) = word.split_once_str("=").map_or((word, None), |(name, value)| (name, Some(value)));
        let invalid = || Failure::verbatim(bytes!["tree: Invalid argument `", word, "'.\n", USAGE]);
        let flag = named(name)?.ok_or_else(invalid)?;
        if !takes_value(flag) {
            return if attached.is_some() { Err(invalid()) } else { self.set(flag, b"") };
        }
        let value = attached.or_else(|| rest.split_off_first().map(Vec::as_slice)).filter(|_| attached != Some(b""));
        self.set(flag, value.ok_or_else(|| Failure::fatal(bytes!["Missing argument to ", word]))?)
    }

    fn short(&mut self, mut letters: &[u8], rest: &mut &[Vec<u8>]) -> Result<()> {
        while let Some(&letter) = letters.split_off_first() {
            let invalid = || Failure::verbatim(bytes!["tree: Invalid argument -`", [letter], "'.\n", USAGE]);
            let flag = named(&[b'-', letter])?.ok_or_else(invalid)?;
            let digits = letters.iter().take_while(|byte| byte.is_ascii_digit()).count();
            let value = match flag {
                Flag::Level if digits > 0 => letters.split_off(..digits),
                _ if takes_value(flag) => rest.split_off_first().map(Vec::as_slice),
                _ => Some(b"".as_slice()),
            };
            self.set(
                flag,
                value.ok_or_else(|| Failure::fatal(bytes!["Missing argument to -", [letter], " option."]))?,
            )?;
        }
        Ok(())
    }

    fn set(&mut self, flag: Flag, value: &[u8]) -> Result<()> {
        match flag {
            Flag::Level => {
                let invalid = || Failure::fatal("Invalid level, must be greater than 0.");
                self.levels = Some(leading_count(value).ok_or_else(invalid)?);
            }
            Flag::Include => self.includes.push(value.to_vec()),
            Flag::Exclude => self.excludes.push(value.to_vec()),
            Flag::Charset => self.charset = Some(value.to_vec()),
            Flag::FileLimit => self.file_limit = leading_count(value),
            Flag::Output => self.output = Some(value.to_vec()),
            Flag::TimeFormat => self.time_format = Some(value.to_vec()),
            Flag::ByVersion => self.key = Key::Version,
            Flag::ByModified => self.key = Key::Modified,
            Flag::ByChanged => self.key = Key::Changed,
            Flag::Unsorted => self.key = Key::None,
            Flag::Sort => match KEYS.iter().find(|(name, _)| name.as_bytes().eq_ignore_ascii_case(value)) {
                Some(&(_, key)) => self.key = key,
                None => self.unknown_key = Some(value.to_vec()),
            },
            _ => {}
        }
        self.switches.retain(|&earlier| earlier != flag);
        self.switches.push(flag);
        Ok(())
    }
}

fn named(name: &[u8]) -> Result<Option<Flag>> {
    let Some(row) = Flag::TABLE.iter().position(|row| row.names().any(|own| own.as_bytes() == name)) else {
        return Ok(None);
    };
    let unsupported = || Failure::unsupported(format_args!("`tree {}`", name.as_bstr()), Flag::TABLE[row].text());
    Flag::FLAGS[row].map(Some).ok_or_else(unsupported)
}

fn takes_value(flag: Flag) -> bool {
    use Flag::*;
    matches!(flag, Level | Include | Exclude | Charset | FileLimit | Output | TimeFormat | Sort)
}

/// The positive number that `text` starts with.
fn leading_count(text: &[u8]) -> Option<usize> {
    let (count, _) = crate::common::size::leading_number(text)?;
    (count > 0).then(|| count.try_into().unwrap_or(usize::MAX))
}
