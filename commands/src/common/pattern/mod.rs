//! Shell patterns: the one matcher behind pathname expansion, `case`, `${x#p}`, `find -name` and `--exclude`.
//!
//! A pattern is bytes in which a backslash quotes the next character. Plain patterns are matched piece by piece
//! between their stars, and extended ones by an automaton, so no pattern takes exponential time.

mod automaton;
mod bracket;
mod parse;
mod pieces;
#[cfg(test)]
mod tests;

use std::cell::OnceCell;
use std::ops::Range;

use wentle_runtime::{Halt, Stop, Task};

use self::automaton::{Automaton, Machine};
use self::parse::Node;
use self::pieces::Pieces;
use super::charset::{Char, Charset};

/// Whose matcher to follow. They differ on malformed patterns and on text that is not UTF-8.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// The shell's own. Text that is not UTF-8 is matched byte by byte.
    Bash,
    /// The `fnmatch` that find, ls, du, grep and diff carry. Text that is not UTF-8 never matches.
    Fnmatch,
    /// The C library's `fnmatch`, which tar uses. What does not match by characters is tried again by bytes.
    Libc,
}

/// How a pattern is read. Start from [`Options::bash`] or [`Options::fnmatch`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Options {
    dialect: Dialect,
    charset: Charset,
    extglob: bool,
    fold_case: bool,
    explicit_dot: bool,
    explicit_slash: bool,
}

impl Options {
    /// Plain matching in `dialect`: wildcards match dots and slashes, and case counts.
    pub const fn new(dialect: Dialect, charset: Charset) -> Self {
        Self { dialect, charset, extglob: false, fold_case: false, explicit_dot: false, explicit_slash: false }
    }

    /// Plain matching as the shell does it.
    pub const fn bash(charset: Charset) -> Self {
        Self::new(Dialect::Bash, charset)
    }

    /// Plain matching as find, ls, du, grep and diff do it.
    pub const fn fnmatch(charset: Charset) -> Self {
        Self::new(Dialect::Fnmatch, charset)
    }

    /// Whether `?(…)`, `*(…)`, `+(…)`, `@(…)` and `!(…)` are groups.
    pub const fn extglob(self, extglob: bool) -> Self {
        Self { extglob, ..self }
    }

    /// Whether upper and lower case are the same.
    pub const fn fold_case(self, fold_case: bool) -> Self {
        Self { fold_case, ..self }
    }

    /// Whether only a dot in the pattern matches a leading dot, as in pathname expansion and `ls -I`.
    /// With [`explicit_slash`](Self::explicit_slash), a dot after a slash is a leading one too.
    pub const fn explicit_dot(self, explicit_dot: bool) -> Self {
        Self { explicit_dot, ..self }
    }

    /// Whether only a slash in the pattern matches a slash.
    pub const fn explicit_slash(self, explicit_slash: bool) -> Self {
        Self { explicit_slash, ..self }
    }

    #[inline]
    fn fold(self, character: Char) -> Char {
        if self.fold_case { character.to_lower() } else { character }
    }
}

/// Which of several matches at one end of a text is wanted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// As in `${x#p}` and `${x%p}`.
    Shortest,
    /// As in `${x##p}` and `${x%%p}`.
    Longest,
}

/// A compiled pattern.
#[derive(Debug, Clone)]
pub struct Pattern {
    source: Box<[u8]>,
    options: Options,
    engine: Engine,
    /// For text that is not UTF-8, which is rare.
    bytewise: OnceCell<Engine>,
    /// The pattern is ASCII text and stars, so that characters and bytes give the same answers.
    ignores_charset: bool,
}

#[derive(Debug, Clone)]
enum Engine {
    Never,
    Pieces(Pieces),
    Automaton(Box<Automaton>),
}

impl Engine {
    fn new(nodes: Vec<Node>, options: Options) -> Self {
        if nodes.iter().any(|node| matches!(node, Node::Never)) {
            Self::Never
        } else if options.explicit_slash || nodes.iter().any(|node| matches!(node, Node::Group(..))) {
            Self::Automaton(Box::new(Automaton::new(nodes, options)))
        } else {
            Self::Pieces(Pieces::new(nodes, options))
        }
    }

    fn matches(&self, text: &[u8], task: Task<'_>) -> Result<bool, Halt> {
        match self {
            Self::Never => Ok(false),
            Self::Pieces(pieces) => pieces.matches(text, task),
            Self::Automaton(automaton) => {
                Ok(automaton.forward().prefix(text, Extent::Longest, task)? == Some(text.len()))
            }
        }
    }
}

impl Pattern {
    /// Compiles a pattern. Every string is one; this fails only on one that is too long or nested too deeply.
    pub fn new(source: &[u8], mut options: Options) -> Result<Self, Stop> {
        let invalid = options.charset == Charset::Utf8 && !is_utf8(source);
        if invalid {
            options.charset = Charset::Bytes;
        }
        let nodes = match options.dialect {
            Dialect::Fnmatch if invalid => vec![Node::Never],
            _ => parse::parse(source, options)?,
        };
        let ignores_charset = !options.fold_case && source.is_ascii() && nodes.iter().all(Node::is_text_or_star);
        let engine = Engine::new(nodes, options);
        Ok(Self { source: source.into(), options, engine, bytewise: OnceCell::new(), ignores_charset })
    }

    /// Whether the pattern matches all of `text`.
    pub fn matches(&self, text: &[u8], task: Task<'_>) -> Result<bool, Halt> {
        let by_characters = self.options.charset == Charset::Utf8;
        match self.options.dialect {
            Dialect::Fnmatch => Ok(self.engine.matches(text, task)? && (!by_characters || is_utf8(text))),
            Dialect::Libc if by_characters && !text.is_ascii() => {
                Ok(is_utf8(text) && self.engine.matches(text, task)? || self.bytewise()?.matches(text, task)?)
            }
            Dialect::Bash | Dialect::Libc => self.engine_for(text)?.matches(text, task),
        }
    }

    /// The length of the shortest or longest start of `text` that matches.
    pub fn prefix(&self, text: &[u8], extent: Extent, task: Task<'_>) -> Result<Option<usize>, Halt> {
        match self.engine_for(text)? {
            Engine::Never => Ok(None),
            Engine::Pieces(pieces) => pieces.prefix(text, extent, task),
            Engine::Automaton(automaton) => automaton.forward().prefix(text, extent, task),
        }
    }

    /// Where the shortest or longest end of `text` that matches starts.
    pub fn suffix(&self, text: &[u8], extent: Extent, task: Task<'_>) -> Result<Option<usize>, Halt> {
        match self.engine_for(text)? {
            Engine::Never => Ok(None),
            Engine::Pieces(pieces) => pieces.suffix(text, extent, task),
            Engine::Automaton(automaton) => automaton.backward().suffix(text, extent, task),
        }
    }

    /// The longest of the leftmost matches in `text`.
    pub fn find(&self, text: &[u8], task: Task<'_>) -> Result<Option<Range<usize>>, Halt> {
        self.find_all(text, task).next().transpose()
    }

    /// The matches that `${x//p/r}` replaces, in order. After an empty match the search moves on by one character,
    /// and it does not start again at the end of the text.
    pub fn find_all<'a>(&'a self, text: &'a [u8], task: Task<'a>) -> Matches<'a> {
        let valid_from = if self.may_need_bytes() { end_of_last_invalid(text) } else { 0 };
        // Bash finds nothing in the empty text unless a star comes first, and nothing with a dangling backslash.
        let dangles = self.source.iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1;
        let is_hopeless = dangles || text.is_empty() && !self.source.starts_with(b"*");
        Matches { pattern: self, text, task, next: (!is_hopeless).then_some(0), valid_from, machine: None }
    }

    fn may_need_bytes(&self) -> bool {
        self.options.charset == Charset::Utf8 && !self.ignores_charset
    }

    fn engine_for(&self, text: &[u8]) -> Result<&Engine, Stop> {
        if self.may_need_bytes() && !is_utf8(text) { self.bytewise() } else { Ok(&self.engine) }
    }

    fn bytewise(&self) -> Result<&Engine, Stop> {
        if let Some(engine) = self.bytewise.get() {
            return Ok(engine);
        }
        let options = Options { charset: Charset::Bytes, ..self.options };
        let nodes = parse::parse(&self.source, options)?;
        Ok(self.bytewise.get_or_init(|| Engine::new(nodes, options)))
    }
}

/// The iterator of [`Pattern::find_all`].
pub struct Matches<'a> {
    pattern: &'a Pattern,
    text: &'a [u8],
    task: Task<'a>,
    next: Option<usize>,
    /// Bash goes back from bytes to characters once the rest of the text is valid.
    valid_from: usize,
    /// Kept from match to match, since it has learnt its transitions.
    machine: Option<Machine<'a>>,
}

impl Matches<'_> {
    fn search(&mut self, from: usize) -> Result<Option<Range<usize>>, Halt> {
        let rest = &self.text[from..];
        let inside_character = self.pattern.may_need_bytes() && rest.first().is_some_and(|byte| byte & 0xC0 == 0x80);
        let (engine, charset) = if from < self.valid_from || inside_character {
            (self.pattern.bytewise()?, Charset::Bytes)
        } else {
            (&self.pattern.engine, self.pattern.options.charset)
        };
        let found = match engine {
            Engine::Never => None,
            Engine::Pieces(pieces) => pieces.find(rest, self.task)?,
            Engine::Automaton(automaton) => {
                self.machine.take_if(|machine| machine.charset() != charset);
                self.machine.get_or_insert_with(|| automaton.forward()).find(rest, self.task)?
            }
        };
        let Some(found) = found else { return Ok(None) };
        let skipped = if found.is_empty() { charset.first(&rest[found.end..]).map_or(0, Char::byte_len) } else { 0 };
        self.next = Some(from + found.end + skipped).filter(|&next| next < self.text.len());
        Ok(Some(from + found.start..from + found.end))
    }
}

impl Iterator for Matches<'_> {
    type Item = Result<Range<usize>, Halt>;

    fn next(&mut self) -> Option<Self::Item> {
        let from = self.next.take()?;
        self.search(from).transpose()
    }
}

/// Whether a word has no wildcard, so that pathname expansion leaves it alone. A `[` counts only if a `]` follows
/// it before the next slash.
pub fn is_literal(source: &[u8], extglob: bool) -> bool {
    let mut open = false;
    let mut at = 0;
    while let Some(&byte) = source.get(at) {
        match byte {
            b'*' | b'?' => return false,
            b']' if open => return false,
            b'+' | b'@' | b'!' if extglob && source.get(at + 1) == Some(&b'(') => return false,
            b'[' => open = true,
            b'/' => open = false,
            b'\\' => at += 1,
            _ => {}
        }
        at += 1;
    }
    true
}

/// The text of a pattern without its quoting backslashes. One at the very end stays.
pub fn unescape(source: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(source.len());
    let mut bytes = source.iter().copied();
    while let Some(byte) = bytes.next() {
        text.push(if byte == b'\\' { bytes.next().unwrap_or(byte) } else { byte });
    }
    text
}

/// Appends `text` to a pattern so that it stands for itself, also inside brackets and groups.
pub fn push_quoted(pattern: &mut Vec<u8>, text: &[u8]) {
    for &byte in text {
        if b"\\*?[]()|+@!^-:=.".contains(&byte) {
            pattern.push(b'\\');
        }
        pattern.push(byte);
    }
}

fn is_utf8(text: &[u8]) -> bool {
    text.is_ascii() || str::from_utf8(text).is_ok()
}

fn end_of_last_invalid(text: &[u8]) -> usize {
    let last = text.utf8_chunks().last().filter(|chunk| chunk.invalid().is_empty());
    text.len() - last.map_or(0, |chunk| chunk.valid().len())
}
