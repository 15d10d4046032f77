//! What a command line asks of `rg`.

use bstr::ByteVec;

use super::colors::Colors;
use super::flags::{self, Flag, Given};
use crate::common::encoding::Encoding;
use crate::common::regex::Bounds;
use crate::{Args, Failure, Result, bytes};

#[derive(Default)]
pub(super) struct Rg {
    pub(super) mode: Mode,
    pub(super) sources: Vec<Source>,
    pub(super) paths: Vec<Vec<u8>>,
    pub(super) syntax: Syntax,
    pub(super) selection: Selection,
    pub(super) layout: Layout,
    pub(super) binary: Binary,
    pub(super) encoding: Encoding,
    pub(super) order: Order,
    pub(super) max_count: Option<u64>,
    pub(super) invert: bool,
    pub(super) is_quiet: bool,
    pub(super) has_stats: bool,
    pub(super) no_messages: bool,
    pub(super) no_ignore_messages: bool,
    pub(super) no_config: bool,
    pub(super) no_mmap: bool,
    context: Around,
    unrestricted: u8,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Mode {
    #[default]
    Lines,
    Json,
    Count,
    CountMatches,
    FilesWithMatches,
    FilesWithoutMatch,
    Files,
    Types,
}

pub(super) enum Source {
    Text(String),
    File(Vec<u8>),
}

/// How patterns are read.
#[derive(Clone, Copy, Default)]
pub(super) struct Syntax {
    pub(super) engine: Engine,
    pub(super) case: Case,
    pub(super) bounds: Bounds,
    pub(super) ending: Ending,
    pub(super) is_fixed: bool,
    pub(super) is_multiline: bool,
    pub(super) dot_all: bool,
    pub(super) no_unicode: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Engine {
    #[default]
    Default,
    Perl,
    Auto,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Case {
    #[default]
    Sensitive,
    Insensitive,
    Smart,
}

/// What ends a line.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Ending {
    #[default]
    Newline,
    Crlf,
    Nul,
}

impl Ending {
    pub(super) fn byte(self) -> u8 {
        if self == Self::Nul { 0 } else { b'\n' }
    }

    pub(super) fn bytes(self) -> &'static [u8] {
        match self {
            Self::Newline => b"\n",
            Self::Crlf => b"\r\n",
            Self::Nul => b"\0",
        }
    }

    pub(super) fn strip(self, line: &[u8]) -> &[u8] {
        line.strip_suffix(self.bytes()).or_else(|| line.strip_suffix(&[self.byte()])).unwrap_or(line)
    }
}

/// What a NUL byte does to the search of a file.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Binary {
    /// It ends it. A file that is named is treated as for `Announce`.
    #[default]
    Skip,
    /// Matches are announced and not printed.
    Announce,
    Text,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Order {
    pub(super) key: SortKey,
    pub(super) is_reversed: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum SortKey {
    #[default]
    Path,
    Modified,
    Accessed,
}

/// Which files of a directory are searched.
#[derive(Default)]
pub(super) struct Selection {
    pub(super) globs: Vec<String>,
    pub(super) folded_globs: Vec<String>,
    pub(super) folds_globs: bool,
    pub(super) types: Vec<(TypeChange, String)>,
    pub(super) ignore_files: Vec<Vec<u8>>,
    pub(super) folds_rules: bool,
    pub(super) has_hidden: bool,
    pub(super) follows_links: bool,
    pub(super) max_depth: Option<u64>,
    pub(super) max_size: Option<u64>,
    pub(super) no_dot: bool,
    pub(super) no_exclude: bool,
    pub(super) no_files: bool,
    pub(super) no_global: bool,
    pub(super) no_parent: bool,
    pub(super) no_vcs: bool,
    pub(super) no_require_git: bool,
}

#[derive(Clone, Copy)]
pub(super) enum TypeChange {
    Select,
    Negate,
    Add,
    Clear,
}

/// How results are printed.
#[derive(Default)]
pub(super) struct Layout {
    pub(super) names: Option<bool>,
    numbers: Option<bool>,
    columns: Option<bool>,
    pub(super) offsets: bool,
    pub(super) heading: bool,
    pub(super) vimgrep: bool,
    pub(super) only_matching: bool,
    pub(super) replacement: Option<Vec<u8>>,
    pub(super) trims: bool,
    pub(super) max_columns: Option<usize>,
    pub(super) previews: bool,
    pub(super) includes_zero: bool,
    pub(super) null_after_names: bool,
    pub(super) path_separator: Option<u8>,
    pub(super) group_separator: Option<Vec<u8>>,
    pub(super) match_separator: Vec<u8>,
    pub(super) context_separator: Vec<u8>,
    pub(super) line_buffered: bool,
    pub(super) colors: Colors,
}

impl Layout {
    pub(super) fn has_columns(&self) -> bool {
        self.columns.unwrap_or(self.vimgrep)
    }
}

/// The lines that are printed around a match. `-A` and `-B` win over `-C` in any order.
#[derive(Default)]
struct Around {
    before: Option<u64>,
    after: Option<u64>,
    both: Option<u64>,
    is_everything: bool,
}

impl Rg {
    pub(super) fn parse(args: Args<'_>) -> Result<Self> {
        let layout = Layout {
            group_separator: Some(b"--".into()),
            match_separator: b":".into(),
            context_separator: b"-".into(),
            ..Layout::default()
        };
        let mut rg = Self { layout, ..Self::default() };
        rg.paths = flags::read(args.words, |given| rg.take(given))?;
        if rg.sources.is_empty() && rg.searches() {
            if rg.paths.is_empty() {
                return Err(Failure::fatal("ripgrep requires at least one pattern to execute a search"));
            }
            let pattern = String::from_utf8(rg.paths.remove(0));
            rg.sources.push(Source::Text(pattern.map_err(|_| Failure::fatal("pattern given is not valid UTF-8"))?));
        }
        rg.mode = match rg.mode {
            Mode::CountMatches if rg.invert => Mode::Count,
            Mode::Count if rg.layout.only_matching => Mode::CountMatches,
            mode => mode,
        };
        if rg.syntax.ending == Ending::Nul {
            if rg.max_count.is_some() && rg.context().1 > 0 {
                return Err(Failure::unsupported("`rg --null-data` with both -m and context", "use `grep -z`"));
            }
            rg.binary = Binary::Text;
        }
        rg.has_stats |= rg.mode == Mode::Json;
        rg.layout.heading &= !rg.layout.vimgrep;
        Ok(rg)
    }

    pub(super) fn searches(&self) -> bool {
        !matches!(self.mode, Mode::Files | Mode::Types)
    }

    pub(super) fn prints_lines(&self) -> bool {
        matches!(self.mode, Mode::Lines | Mode::Json) && !self.is_quiet
    }

    pub(super) fn has_numbers(&self) -> bool {
        let layout = &self.layout;
        self.prints_lines()
            && layout.numbers.unwrap_or(self.mode == Mode::Json || layout.has_columns() || layout.vimgrep)
    }

    /// How many lines of context come before a match, and how many after it.
    pub(super) fn context(&self) -> (u64, u64) {
        let Around { before, after, both, .. } = self.context;
        // The matches in the context after the last line of `-m` are counted too.
        let is_counted = self.max_count.is_some() && matches!(self.mode, Mode::Count | Mode::CountMatches);
        if self.prints_lines() || is_counted && !self.is_quiet {
            (before.or(both).unwrap_or(0), after.or(both).unwrap_or(0))
        } else {
            (0, 0)
        }
    }

    pub(super) fn passes_through(&self) -> bool {
        self.context.is_everything && self.prints_lines()
    }

    fn around(&mut self) -> &mut Around {
        self.context.is_everything = false;
        &mut self.context
    }

    fn take(&mut self, given: Given<'_>) -> Result<()> {
        let on = given.is_on;
        match given.flag {
            Flag::Help => return Err(Failure::Help),
            Flag::Regexp => self.sources.push(Source::Text(given.text()?.into())),
            Flag::File => self.sources.push(Source::File(given.value.into())),
            Flag::After => self.around().after = Some(given.number()?),
            Flag::Before => self.around().before = Some(given.number()?),
            Flag::Context => self.around().both = Some(given.number()?),
            Flag::Passthru => self.context = Around { is_everything: true, ..Around::default() },
            Flag::Count => self.mode = Mode::Count,
            Flag::CountMatches => self.mode = Mode::CountMatches,
            Flag::Files => self.mode = Mode::Files,
            Flag::FilesWithMatches => self.mode = Mode::FilesWithMatches,
            Flag::FilesWithoutMatch => self.mode = Mode::FilesWithoutMatch,
            Flag::TypeList => self.mode = Mode::Types,
            Flag::Json if on => self.mode = Mode::Json,
            Flag::Json if self.mode == Mode::Json => self.mode = Mode::Lines,
            Flag::Binary => self.binary = if on { Binary::Announce } else { Binary::Skip },
            Flag::Text => self.binary = if on { Binary::Text } else { Binary::Skip },
            Flag::Encoding => self.encoding = Encoding::named(given)?,
            Flag::NoEncoding => self.encoding = Encoding::Auto,
            Flag::Invert => self.invert = on,
            Flag::MaxCount => self.max_count = Some(given.number()?),
            Flag::NoConfig => self.no_config = true,
            Flag::NoMmap => self.no_mmap = true,
            Flag::NoMessages => self.no_messages = on,
            Flag::NoIgnoreMessages => self.no_ignore_messages = on,
            Flag::Quiet => self.is_quiet = true,
            Flag::Stats => self.has_stats = on,
            Flag::Sort | Flag::Sortr => self.order = Order::named(given)?,
            Flag::SortFiles => self.order = Order::default(),
            Flag::Threads => _ = given.number()?,
            Flag::Unrestricted => {
                self.unrestricted += 1;
                match self.unrestricted {
                    1 => self.selection.set_no_ignore(true),
                    2 => self.selection.has_hidden = true,
                    3 => self.binary = Binary::Announce,
                    _ => return Err(given.mistake("flag can only be repeated up to 3 times")),
                }
            }
            _ => {
                self.syntax.take(given)?;
                self.selection.take(given)?;
                self.layout.take(given)?;
            }
        }
        Ok(())
    }
}

impl Order {
    fn named(given: Given<'_>) -> Result<Self> {
        let key = match given.text()? {
            "none" => return Ok(Self::default()),
            "path" => SortKey::Path,
            "modified" => SortKey::Modified,
            "accessed" => SortKey::Accessed,
            "created" => return Err(Failure::unsupported("sorting by the time of creation", "sort by `modified`")),
            _ => return Err(given.unknown_choice()),
        };
        Ok(Self { key, is_reversed: given.flag == Flag::Sortr })
    }
}

impl Syntax {
    fn take(&mut self, given: Given<'_>) -> Result<()> {
        let on = given.is_on;
        match given.flag {
            Flag::CaseSensitive => self.case = Case::Sensitive,
            Flag::IgnoreCase => self.case = Case::Insensitive,
            Flag::SmartCase => self.case = Case::Smart,
            Flag::LineRegexp => self.bounds = Bounds::Whole,
            Flag::WordRegexp => self.bounds = Bounds::Word,
            Flag::Fixed => self.is_fixed = on,
            Flag::Multiline => self.is_multiline = on,
            Flag::MultilineDotall => self.dot_all = on,
            Flag::NoUnicode | Flag::NoPcre2Unicode => self.no_unicode = on,
            Flag::NullData => self.ending = Ending::Nul,
            Flag::Crlf if on => self.ending = Ending::Crlf,
            Flag::Crlf if self.ending == Ending::Crlf => self.ending = Ending::Newline,
            Flag::Pcre2 => self.engine = if on { Engine::Perl } else { Engine::Default },
            Flag::AutoHybrid => self.engine = if on { Engine::Auto } else { Engine::Default },
            Flag::Engine => {
                self.engine = match given.text()? {
                    "default" => Engine::Default,
                    "pcre2" => Engine::Perl,
                    "auto" => Engine::Auto,
                    other => return Err(given.mistake(format!("unrecognized regex engine '{other}'"))),
                }
            }
            _ => {}
        }
        Ok(())
    }
}

impl Selection {
    fn set_no_ignore(&mut self, on: bool) {
        (self.no_dot, self.no_exclude, self.no_global, self.no_parent, self.no_vcs) = (on, on, on, on, on);
    }

    fn take(&mut self, given: Given<'_>) -> Result<()> {
        let on = given.is_on;
        match given.flag {
            Flag::Glob => self.globs.push(given.text()?.into()),
            Flag::Iglob => self.folded_globs.push(given.text()?.into()),
            Flag::GlobCaseInsensitive => self.folds_globs = on,
            Flag::Type => self.types.push((TypeChange::Select, given.text()?.into())),
            Flag::TypeNot => self.types.push((TypeChange::Negate, given.text()?.into())),
            Flag::TypeAdd => self.types.push((TypeChange::Add, given.text()?.into())),
            Flag::TypeClear => self.types.push((TypeChange::Clear, given.text()?.into())),
            Flag::IgnoreFile => self.ignore_files.push(given.value.into()),
            Flag::IgnoreFileCaseInsensitive => self.folds_rules = on,
            Flag::Hidden => self.has_hidden = on,
            Flag::Follow => self.follows_links = on,
            Flag::MaxDepth => self.max_depth = Some(given.number()?),
            Flag::MaxFilesize => self.max_size = Some(given.size()?),
            Flag::NoIgnore => self.set_no_ignore(on),
            Flag::NoIgnoreDot => self.no_dot = on,
            Flag::NoIgnoreExclude => self.no_exclude = on,
            Flag::NoIgnoreFiles => self.no_files = on,
            Flag::NoIgnoreGlobal => self.no_global = on,
            Flag::NoIgnoreParent => self.no_parent = on,
            Flag::NoIgnoreVcs => self.no_vcs = on,
            Flag::NoRequireGit => self.no_require_git = on,
            _ => {}
        }
        Ok(())
    }
}

impl Layout {
    fn take(&mut self, given: Given<'_>) -> Result<()> {
        let on = given.is_on;
        let unescaped = || given.text().map(Vec::unescape_bytes);
        match given.flag {
            Flag::WithFilename | Flag::NoFilename => self.names = Some(given.flag == Flag::WithFilename),
            Flag::LineNumber | Flag::NoLineNumber => self.numbers = Some(given.flag == Flag::LineNumber),
            Flag::Column => self.columns = Some(on),
            Flag::ByteOffset => self.offsets = on,
            Flag::Heading => self.heading = on,
            Flag::Vimgrep => self.vimgrep = true,
            Flag::OnlyMatching => self.only_matching = true,
            Flag::Replace => self.replacement = Some(given.value.into()),
            Flag::Trim => self.trims = on,
            Flag::MaxColumns => self.max_columns = usize::try_from(given.number()?).ok().filter(|&most| most > 0),
            Flag::MaxColumnsPreview => self.previews = on,
            Flag::IncludeZero => self.includes_zero = on,
            Flag::Null => self.null_after_names = true,
            Flag::ContextSeparator => self.group_separator = Some(unescaped()?),
            Flag::NoContextSeparator => self.group_separator = None,
            Flag::FieldMatchSeparator => self.match_separator = unescaped()?,
            Flag::FieldContextSeparator => self.context_separator = unescaped()?,
            Flag::LineBuffered | Flag::BlockBuffered => self.line_buffered = on && given.flag == Flag::LineBuffered,
            Flag::Pretty => (self.colors.is_on, self.heading, self.numbers) = (true, true, Some(true)),
            Flag::Colors => self.colors.change(given)?,
            Flag::Color => {
                self.colors.is_on = match given.text()? {
                    "never" | "auto" => false,
                    "always" | "ansi" => true,
                    _ => return Err(given.unknown_choice()),
                }
            }
            Flag::PathSeparator => {
                let separator = unescaped()?;
                if separator.len() > 1 {
                    return Err(given.mistake(bytes![
                        "A path separator must be exactly one byte, but the given separator is ",
                        separator.len(),
                        " bytes: ",
                        given.value,
                        "\nIn some shells on Windows '/' is automatically expanded. Use '//' instead."
                    ]));
                }
                self.path_separator = separator.first().copied();
            }
            _ => {}
        }
        Ok(())
    }
}
