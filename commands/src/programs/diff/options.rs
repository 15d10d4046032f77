//! Reads diff's command line.

use super::align::Effort;
use crate::common::charset::Charset;
use crate::common::count::CountSyntax;
use crate::common::quote::{Quoter, Style};
use crate::common::regex::{self, Dialect, Regex};
use crate::{Args, Failure, Getopt, Result, bytes, options};

options! {
    pub(super) enum Flag {
        Binary "--binary" "changes nothing";
        Brief "-q --brief" "say only whether files differ";
        ChangedGroup "--changed-group-format=GFMT" "the template for lines that replace others";
        Color "--color[=WHEN]" "colour the output: never, always or auto";
        Context3 "-c" "print three lines of context, in the context format";
        ContextCount "-C NUM" "print NUM lines of context, in the context format";
        Context "--context[=NUM]" "the same as -c or -C";
        Ed "-e --ed" "print a script for ed";
        Exclude "-x --exclude=PATTERN" "skip the entries whose names match";
        ExcludeFrom "-X --exclude-from=FILE" "skip the entries that match a pattern in FILE";
        ExpandTabs "-t --expand-tabs" "print tabs as spaces";
        ForwardEd "-f --forward-ed" "like -e, from the first change to the last";
        FromFile "--from-file=FILE" "compare FILE with each operand";
        Horizon "--horizon-lines=NUM" "let changes move NUM lines into the common start and end";
        Ifdef "-D --ifdef=NAME" "print both files merged, with #ifdef NAME around the differences";
        IgnoreAllSpace "-w --ignore-all-space" "disregard white space";
        IgnoreBlankLines "-B --ignore-blank-lines" "disregard changes of blank lines only";
        IgnoreCase "-i --ignore-case" "treat upper and lower case alike";
        IgnoreNameCase "--ignore-file-name-case" "pair entries whose names differ only in case";
        IgnoreMatching "-I --ignore-matching-lines=REGEX" "disregard changes in which every line matches";
        IgnoreSpaceChange "-b --ignore-space-change" "treat all runs of white space alike";
        IgnoreTabs "-E --ignore-tab-expansion" "treat a tab like the spaces that it stands for";
        IgnoreTrailing "-Z --ignore-trailing-space" "disregard white space at the ends of lines";
        Obsolete "-h --inhibit-hunk-merge" "changes nothing";
        InitialTab "-T --initial-tab" "put a tab before each line, so that its own tabs line up";
        Label "-L --label=LABEL" "show LABEL for the first file; given again, for the second";
        LeftColumn "--left-column" "with -y, print common lines on the left only";
        Line "--line-format=LFMT" "the template for every line";
        Minimal "-d --minimal" "find the fewest changes, however long it takes";
        NewFile "-N --new-file" "treat a missing file as empty";
        NewGroup "--new-group-format=GFMT" "the template for a run of added lines";
        NewLine "--new-line-format=LFMT" "the template for an added line";
        NoDereference "--no-dereference" "compare links themselves";
        HeedNameCase "--no-ignore-file-name-case" "undo --ignore-file-name-case";
        Normal "--normal" "print the default format";
        OldGroup "--old-group-format=GFMT" "the template for a run of removed lines";
        OldLine "--old-line-format=LFMT" "the template for a removed line";
        "-l --paginate" "leave it out: there is no `pr`";
        "--palette=PALETTE" "use --color=always alone";
        Rcs "-n --rcs" "print the format of RCS";
        Recursive "-r --recursive" "compare subdirectories too";
        ReportIdentical "-s --report-identical-files" "also say when files are the same";
        "--sdiff-merge-assist" "use -y alone";
        ShowCFunction "-p --show-c-function" "head each hunk with the last line before it that starts with a name";
        ShowFunction "-F --show-function-line=REGEX" "head each hunk with the last line before it that matches";
        SideBySide "-y --side-by-side" "print the files in two columns";
        "-H --speed-large-files" "leave it out";
        StartingFile "-S --starting-file=NAME" "skip the entries that sort before NAME";
        StripReturns "--strip-trailing-cr" "read CRLF as LF";
        BareEmpty "--suppress-blank-empty" "put no space after the mark of an empty line";
        SuppressCommon "--suppress-common-lines" "with -y, leave out common lines";
        TabSize "--tabsize=NUM" "set tab stops every NUM columns, not 8";
        Text "-a --text" "compare binary files line by line too";
        ToFile "--to-file=FILE" "compare each operand with FILE";
        UnchangedGroup "--unchanged-group-format=GFMT" "the template for a run of common lines";
        UnchangedLine "--unchanged-line-format=LFMT" "the template for a common line";
        NewFirstFile "-P --unidirectional-new-file" "treat a missing first file as empty";
        Unified3 "-u" "print three lines of context, in the unified format";
        UnifiedCount "-U NUM" "print NUM lines of context, in the unified format";
        Unified "--unified[=NUM]" "the same as -u or -U";
        "-v --version" "this is wentle's diff, which behaves as that of GNU diffutils 3.12";
        Width "-W --width=NUM" "with -y, fill NUM columns, not 130";
        Digit "-0 -1 -2 -3 -4 -5 -6 -7 -8 -9" "with -c or -u, the number of lines of context";
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Format {
    #[default]
    Normal,
    Context,
    Unified,
    Ed,
    ForwardEd,
    Rcs,
    SideBySide,
    Merged,
}

impl Format {
    /// Scripts for ed cannot say that a last line lacks its newline.
    pub fn is_ed(self) -> bool {
        matches!(self, Self::Ed | Self::ForwardEd)
    }
}

/// Ordered so that the stronger option wins.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Spacing {
    #[default]
    Exact,
    IgnoreTrailing,
    IgnoreAmount,
    IgnoreAll,
}

/// The templates of a merged file, for old, new and unchanged lines. Only groups can also be changed.
#[derive(Default)]
pub(super) struct Templates {
    pub lines: [Option<Vec<u8>>; 3],
    pub groups: [Option<Vec<u8>>; 4],
}

#[derive(Default)]
pub(super) struct Settings {
    pub format: Format,
    pub context: usize,
    pub horizon: usize,
    pub effort: Effort,
    pub spacing: Spacing,
    pub ignores_tabs: bool,
    pub ignores_case: bool,
    pub ignores_blank_lines: bool,
    pub ignored_lines: Option<Regex>,
    pub strips_returns: bool,
    pub all_is_text: bool,

    pub is_brief: bool,
    pub reports_identical: bool,
    pub is_colored: bool,
    pub expands_tabs: bool,
    pub initial_tab: bool,
    pub bare_empty: bool,
    pub left_column: bool,
    pub suppresses_common: bool,
    pub tab_size: usize,
    pub width: usize,
    pub labels: Vec<Vec<u8>>,
    pub headings: Option<Regex>,
    pub templates: Templates,
    /// The options as they were typed, each after a space, for the line that introduces two entries.
    pub typed: Vec<u8>,

    pub is_recursive: bool,
    pub keeps_links: bool,
    pub ignores_name_case: bool,
    pub may_be_absent: [bool; 2],
    pub excluded: Vec<Vec<u8>>,
    pub exclusion_files: Vec<Vec<u8>>,
    pub starting_name: Option<Vec<u8>>,
}

/// What is only settled once every option is known.
#[derive(Default)]
struct Pending<'a> {
    format: Option<Format>,
    context_is_explicit: bool,
    /// The context given as digits, as in `-u1`.
    digits: Option<usize>,
    last_flag: Option<Flag>,
    shows_c_function: bool,
    ignored: Vec<&'a [u8]>,
    headings: Vec<&'a [u8]>,
    from_file: Option<Vec<u8>>,
    to_file: Option<Vec<u8>>,
}

struct Parser<'a> {
    getopt: Getopt<'a, Flag>,
    charset: Charset,
    settings: Settings,
    pending: Pending<'a>,
}

/// The settings, and the pairs of operands to compare.
pub(super) fn parse(args: Args<'_>) -> Result<(Settings, Vec<[Vec<u8>; 2]>)> {
    let mut parser = Parser {
        getopt: args.getopt(),
        charset: args.charset,
        settings: Settings::default(),
        pending: Pending::default(),
    };
    let mut operands = Vec::new();
    loop {
        let start = parser.getopt.words_read();
        let flag = parser.getopt.next_flag()?;
        let passed = parser.getopt.operands();
        let words = &args.words[start..parser.getopt.words_read()];
        let option_words = words.len() - passed.len();
        for word in &words[passed.len()..] {
            let word: &[u8] = if flag.is_none() && option_words > 0 { b"--" } else { word };
            parser.settings.typed.push(b' ');
            Quoter::new(Style::Shell, args.charset).push(word, &mut parser.settings.typed);
        }
        operands.extend(passed);
        let Some(flag) = flag else { break };
        parser.apply(flag)?;
        parser.pending.last_flag = Some(flag);
    }
    parser.settle()?;
    let pairs = match (parser.pending.from_file, parser.pending.to_file, operands.as_slice()) {
        (Some(_), Some(_), _) => return Err(Failure::fatal("--from-file and --to-file both specified")),
        (Some(old), None, _) => operands.iter().map(|new| [old.clone(), new.clone()]).collect(),
        (None, Some(new), _) => operands.iter().map(|old| [old.clone(), new.clone()]).collect(),
        (None, None, [old, new]) => vec![[old.clone(), new.clone()]],
        (None, None, [_, _, extra, ..]) => {
            return Err(Failure::usage(bytes!["extra operand ", args.charset.quote(extra)]));
        }
        (None, None, few) => {
            let last = few.last().or(args.words.last()).map_or(args.program, Vec::as_slice);
            return Err(Failure::usage(bytes!["missing operand after ", args.charset.quote(last)]));
        }
    };
    Ok((parser.settings, pairs))
}

impl Parser<'_> {
    fn apply(&mut self, flag: Flag) -> Result<()> {
        let (settings, value) = (&mut self.settings, self.getopt.value());
        match flag {
            Flag::Binary | Flag::Obsolete => {}
            Flag::Brief => settings.is_brief = true,
            Flag::ExpandTabs => settings.expands_tabs = true,
            Flag::IgnoreBlankLines => settings.ignores_blank_lines = true,
            Flag::IgnoreCase => settings.ignores_case = true,
            Flag::IgnoreTabs => settings.ignores_tabs = true,
            Flag::IgnoreTrailing => settings.spacing = settings.spacing.max(Spacing::IgnoreTrailing),
            Flag::IgnoreSpaceChange => settings.spacing = settings.spacing.max(Spacing::IgnoreAmount),
            Flag::IgnoreAllSpace => settings.spacing = Spacing::IgnoreAll,
            Flag::IgnoreNameCase => settings.ignores_name_case = true,
            Flag::HeedNameCase => settings.ignores_name_case = false,
            Flag::InitialTab => settings.initial_tab = true,
            Flag::LeftColumn => settings.left_column = true,
            Flag::Minimal => settings.effort = Effort::Minimal,
            Flag::NewFile => settings.may_be_absent = [true; 2],
            Flag::NewFirstFile => settings.may_be_absent[0] = true,
            Flag::NoDereference => settings.keeps_links = true,
            Flag::Recursive => settings.is_recursive = true,
            Flag::ReportIdentical => settings.reports_identical = true,
            Flag::StripReturns => settings.strips_returns = true,
            Flag::BareEmpty => settings.bare_empty = true,
            Flag::SuppressCommon => settings.suppresses_common = true,
            Flag::Text => settings.all_is_text = true,
            Flag::Exclude => settings.excluded.push(value.to_vec()),
            Flag::ExcludeFrom => settings.exclusion_files.push(value.to_vec()),
            Flag::Label if settings.labels.len() == 2 => return Err(Failure::fatal("too many file label options")),
            Flag::Label => settings.labels.push(value.to_vec()),
            Flag::StartingFile => set_once(&mut settings.starting_name, value, "-S", self.charset)?,
            Flag::FromFile => set_once(&mut self.pending.from_file, value, "--from-file", self.charset)?,
            Flag::ToFile => set_once(&mut self.pending.to_file, value, "--to-file", self.charset)?,
            Flag::Color => match self.getopt.optional_value() {
                None | Some(b"auto" | b"never") => settings.is_colored = false,
                Some(b"always") => settings.is_colored = true,
                Some(_) => return Err(self.invalid("color")),
            },
            Flag::Horizon => self.settings.horizon = self.settings.horizon.max(self.number("horizon length", 0)?),
            Flag::TabSize => self.settings.tab_size = self.size("tabsize", self.settings.tab_size)?,
            Flag::Width => self.settings.width = self.size("width", self.settings.width)?,
            Flag::Digit => {
                let before = self.pending.digits.filter(|_| self.pending.last_flag == Some(flag)).unwrap_or(0);
                let digit = usize::from(self.getopt.name().as_bytes()[1] - b'0');
                self.pending.digits = Some(before.saturating_mul(10).saturating_add(digit));
            }
            Flag::IgnoreMatching => self.pending.ignored.push(checked(value, self.charset)?),
            Flag::ShowFunction => self.pending.headings.push(checked(value, self.charset)?),
            Flag::ShowCFunction => {
                self.pending.shows_c_function = true;
                self.pending.headings.push(b"^[[:alpha:]$_]");
            }
            Flag::Context3 | Flag::ContextCount | Flag::Context => self.with_context(Format::Context)?,
            Flag::Unified3 | Flag::UnifiedCount | Flag::Unified => self.with_context(Format::Unified)?,
            Flag::Normal => self.choose(Format::Normal)?,
            Flag::Ed => self.choose(Format::Ed)?,
            Flag::ForwardEd => self.choose(Format::ForwardEd)?,
            Flag::Rcs => self.choose(Format::Rcs)?,
            Flag::SideBySide => self.choose(Format::SideBySide)?,
            Flag::OldLine => self.line_template(0)?,
            Flag::NewLine => self.line_template(1)?,
            Flag::UnchangedLine => self.line_template(2)?,
            Flag::Line => (0..3).try_for_each(|kind| self.line_template(kind))?,
            Flag::OldGroup => self.group_template(0, value)?,
            Flag::NewGroup => self.group_template(1, value)?,
            Flag::UnchangedGroup => self.group_template(2, value)?,
            Flag::ChangedGroup => self.group_template(3, value)?,
            Flag::Ifdef => self.ifdef(value)?,
        }
        Ok(())
    }

    fn invalid(&self, what: &str) -> Failure {
        Failure::usage(bytes!["invalid ", what, " ", self.charset.quote(self.getopt.value())])
    }

    fn number(&self, what: &str, least: usize) -> Result<usize> {
        let value = self.getopt.value();
        let number = if value.is_empty() { Ok(0) } else { CountSyntax::PLAIN.parse_saturating(value) };
        let number = number.ok().map(|number| number.min(u32::MAX.into()) as usize);
        number.filter(|&number| number >= least).ok_or_else(|| self.invalid(what))
    }

    /// A size that may be repeated but not changed. It is 0 until it is given.
    fn size(&self, what: &str, before: usize) -> Result<usize> {
        match self.number(what, 1)? {
            size if before == 0 || before == size => Ok(size),
            _ => Err(Failure::fatal(bytes!["conflicting ", what, " options"])),
        }
    }

    fn choose(&mut self, format: Format) -> Result<()> {
        if *self.pending.format.get_or_insert(format) != format {
            return Err(Failure::usage("conflicting output style options"));
        }
        Ok(())
    }

    fn with_context(&mut self, format: Format) -> Result<()> {
        let lines = if self.getopt.optional_value().is_some() { self.number("context length", 0)? } else { 3 };
        self.pending.context_is_explicit |= !matches!(self.getopt.name(), "-c" | "-u");
        self.settings.context = self.settings.context.max(lines);
        self.choose(format)
    }

    fn line_template(&mut self, kind: usize) -> Result<()> {
        self.choose(Format::Merged)?;
        set_once(&mut self.settings.templates.lines[kind], self.getopt.value(), self.getopt.name(), self.charset)
    }

    fn group_template(&mut self, kind: usize, template: &[u8]) -> Result<()> {
        self.choose(Format::Merged)?;
        let option = if self.getopt.name() == "--ifdef" { "-D" } else { self.getopt.name() };
        set_once(&mut self.settings.templates.groups[kind], template, option, self.charset)
    }

    fn ifdef(&mut self, name: &[u8]) -> Result<()> {
        let end = bytes!["#endif /* ", name, " */\n"];
        self.group_template(2, b"%=")?;
        self.group_template(0, &bytes!["#ifndef ", name, "\n%<#endif /* ! ", name, " */\n"])?;
        self.group_template(1, &bytes!["#ifdef ", name, "\n%>", end])?;
        self.group_template(3, &bytes!["#ifndef ", name, "\n%<#else /* ", name, " */\n%>", end])
    }

    fn settle(&mut self) -> Result<()> {
        let Self { settings, pending, charset, .. } = self;
        if pending.format.is_none() && pending.shows_c_function {
            (pending.format, settings.context) = (Some(Format::Context), 3);
        }
        settings.format = pending.format.unwrap_or_default();
        if let (Some(lines), Format::Context | Format::Unified) = (pending.digits, settings.format) {
            let least = if pending.context_is_explicit { settings.context } else { 0 };
            settings.context = lines.clamp(least, u32::MAX as usize);
        }
        for (size, usual) in [(&mut settings.tab_size, 8), (&mut settings.width, 130)] {
            if *size == 0 {
                *size = usual;
            }
        }
        settings.ignored_lines = any_of(&pending.ignored, *charset)?;
        settings.headings = any_of(&pending.headings, *charset)?;
        Ok(())
    }
}

fn set_once(slot: &mut Option<Vec<u8>>, value: &[u8], option: &str, charset: Charset) -> Result<()> {
    if slot.get_or_insert_with(|| value.to_vec()).as_slice() != value {
        return Err(Failure::usage(bytes!["conflicting ", option, " option value ", charset.quote(value)]));
    }
    Ok(())
}

fn checked(pattern: &[u8], charset: Charset) -> Result<&[u8]> {
    match Regex::new(pattern, regex::Options::new(Dialect::GrepBasic, charset)) {
        Err(regex::Error::Invalid(invalid)) => {
            Err(Failure::fatal(bytes![charset.quote_name(pattern), ": ", invalid.message()]))
        }
        other => Ok(other.map(|_| pattern)?),
    }
}

fn any_of(patterns: &[&[u8]], charset: Charset) -> Result<Option<Regex>> {
    let options = regex::Options::new(Dialect::GrepBasic, charset);
    Ok((!patterns.is_empty()).then(|| Regex::any_of(patterns.iter().copied(), options)).transpose()?)
}
