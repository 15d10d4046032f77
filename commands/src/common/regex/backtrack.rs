//! Matches back-references and Perl's look-around, by writing the tree out for fancy-regex.

use std::cell::OnceCell;
use std::fmt::Write;
use std::ops::Range;

use fancy_regex::{BytesMode, RegexInput, RegexOptionsBuilder};
use regex_automata::util::primitives::NonMaxUsize;
use regex_syntax::hir::ClassUnicode;
use wentle_runtime::{Halt, Stop, grow_stack};

use super::lower::Precision;
use super::simulate::Goal;
use super::tree::{Look, Needs, Node, Parsed, Special};
use super::{Dialect, Options, Search, Slot, character_around, get_or_try, set};
use crate::common::charset::{Char, Charset};

/// How often one search may go back. The library cannot be interrupted, so this bounds how late a stop comes.
const MAX_BACKTRACKS: usize = 10_000_000;

pub(super) struct Backtracker {
    source: String,
    mode: BytesMode,
    dialect: Dialect,
    goal: Goal,
    /// See [`Parsed::skips`].
    skips: bool,
    first: OnceCell<fancy_regex::Regex>,
    longest: OnceCell<fancy_regex::Regex>,
}

impl Backtracker {
    pub(super) fn new(parsed: &Parsed, options: Options, precision: Precision, needs: Needs) -> Result<Self, Stop> {
        let (mode, last) = match (options.charset, precision) {
            (_, Precision::Ascii) => (BytesMode::Ascii, '\x7f'),
            (Charset::Bytes, _) => (BytesMode::Ascii, '\u{ff}'),
            (Charset::Utf8, _) => (BytesMode::UnicodeBytes, char::MAX),
        };
        let mut writer = Writer { out: String::new(), options, last };
        writer.node(&parsed.root)?;
        let Options { dialect, .. } = options;
        let goal = if dialect == Dialect::Perl || needs.shortest { Goal::First } else { Goal::Longest };
        Ok(Self {
            source: writer.out,
            mode,
            dialect,
            goal,
            skips: parsed.skips,
            first: OnceCell::new(),
            longest: OnceCell::new(),
        })
    }

    pub(super) fn is_match(&self, search: Search<'_>) -> Result<bool, Halt> {
        if self.skips {
            return Ok(self.capture(search, &mut [])?.is_some());
        }
        let (regex, subject) = (self.compiled(Goal::First)?, self.subject(search)?);
        Ok(subject.try_pieces(search, |input| regex.find_input(input))?.is_some())
    }

    pub(super) fn capture(&self, mut search: Search<'_>, slots: &mut [Slot]) -> Result<Option<Range<usize>>, Halt> {
        loop {
            match self.capture_next(search, slots)? {
                Some(skipped) if self.skips && skipped.is_empty() && skipped.end > search.start => {
                    search.start = skipped.end;
                }
                found => return Ok(found),
            }
            slots.fill(None);
        }
    }

    fn capture_next(&self, search: Search<'_>, slots: &mut [Slot]) -> Result<Option<Range<usize>>, Halt> {
        let (regex, subject) = (self.compiled(self.goal)?, self.subject(search)?);
        let Some(groups) = subject.try_pieces(search, |input| regex.captures_input(input))? else { return Ok(None) };
        for (pair, group) in slots.chunks_mut(2).zip(groups.iter()) {
            if let Some(group) = group {
                pair.copy_from_slice(&[group.start, group.end].map(NonMaxUsize::new));
            }
        }
        Ok(groups.get(0))
    }

    fn subject<'t>(&self, search: Search<'t>) -> Result<Subject<'t>, Stop> {
        let charset = if self.mode == BytesMode::Ascii { Charset::Bytes } else { Charset::Utf8 };
        if charset == Charset::Utf8 && self.source.contains(r"\G") && str::from_utf8(search.text).is_err() {
            return Err(Stop::unsupported(r"`\G` in a line that is not UTF-8", "run the command with LC_ALL=C"));
        }
        // From inside a character, the library would look behind at the whole of it.
        let mut start = search.start;
        while charset == Charset::Utf8 && character_around(search.text, start).is_some() && self.source.contains("(?<")
        {
            start += 1;
        }
        Ok(Subject { text: search.text, charset, start })
    }

    fn compiled(&self, goal: Goal) -> Result<&fancy_regex::Regex, Stop> {
        get_or_try(if goal == Goal::First { &self.first } else { &self.longest }, || {
            let mut builder = RegexOptionsBuilder::new();
            builder.bytes_mode(self.mode).backtrack_limit(MAX_BACKTRACKS).leftmost_longest(goal == Goal::Longest);
            if self.dialect != Dialect::Perl && self.mode != BytesMode::Ascii {
                builder.backref_fold(Some(set::upper));
            }
            builder.build(self.source.clone()).map_err(|_| {
                Stop::unsupported("this use of back-references, look-around or recursion", "use a simpler pattern")
            })
        })
    }
}

/// A text in which an invalid byte is one step, also backwards.
struct Subject<'a> {
    text: &'a [u8],
    charset: Charset,
    /// Where the search starts.
    start: usize,
}

impl fancy_regex::Input for Subject<'_> {
    type Match<'t>
        = Range<usize>
    where
        Self: 't;

    fn len(&self) -> usize {
        self.text.len()
    }

    fn as_bytes(&self) -> &[u8] {
        self.text
    }

    fn is_char_boundary(&self, at: usize) -> bool {
        at <= self.len() && (1..=at.min(3)).all(|back| self.advance_position(at - back) <= at)
    }

    fn is_ascii(&self) -> bool {
        self.text.is_ascii()
    }

    fn prev_codepoint_ix(&self, at: usize) -> usize {
        at - self.charset.last(&self.text[..at]).map_or(0, Char::byte_len)
    }

    fn make_match(&self, start: usize, end: usize) -> Range<usize> {
        start..end
    }

    fn advance_position(&self, at: usize) -> usize {
        at + self.text.get(at..).and_then(|rest| self.charset.first(rest)).map_or(1, Char::byte_len)
    }
}

impl Subject<'_> {
    /// Searches each run of valid text in turn. No match has an invalid byte in it, and the library's own search would
    /// take one for the start of a character and pass over what follows.
    fn try_pieces<'s, T>(
        &'s self,
        search: Search<'_>,
        find: impl Fn(RegexInput<'s, Self>) -> fancy_regex::Result<Option<T>>,
    ) -> Result<Option<T>, Halt> {
        let mut start = self.start;
        loop {
            let error = (self.charset == Charset::Utf8).then(|| str::from_utf8(&self.text[start..]).err()).flatten();
            let end = error.map_or(self.text.len(), |error| start + error.valid_up_to());
            let found = settle(find(RegexInput::new(self).range(start..end).anchored(search.is_anchored)), search)?;
            if found.is_some() || error.is_none() || search.is_anchored {
                return Ok(found);
            }
            start = end + 1;
        }
    }
}

/// Accounts for a search of unknown length, and turns giving up into a stop.
fn settle<T>(found: fancy_regex::Result<T>, search: Search<'_>) -> Result<T, Halt> {
    search.task.budget().check()?;
    search.task.tick_by(16)?;
    found.map_err(|_| {
        let advice = "anchor it, or drop its back-references, look-around or nested repetitions";
        Stop::limit(format!("the regular expression backtracks too much; {advice}")).into()
    })
}

struct Writer {
    out: String,
    options: Options,
    /// The last character that the text can have.
    last: char,
}

impl Writer {
    fn node(&mut self, node: &Node) -> Result<(), Stop> {
        if self.out.len() > super::tree::MAX_SIZE {
            return Err(super::error::too_large());
        }
        match node {
            Node::Empty => {}
            Node::Text(text) => self.text(text)?,
            Node::Set(set) => self.set(set),
            Node::Look(look) => self.look(*look),
            Node::Concat(nodes) => self.group("", nodes, "", "")?,
            Node::Alternate(nodes) => self.group("(?:", nodes, "|", ")")?,
            Node::Repeat(repeat, inner) => {
                let max = repeat.max.map(|max| max.to_string()).unwrap_or_default();
                let count = format!("){{{},{max}}}{}", repeat.min, if repeat.is_greedy { "" } else { "?" });
                let is_look = |special| special != Special::Atomic;
                let takes_no_text = matches!(**inner, Node::Empty | Node::Look(_))
                    || matches!(**inner, Node::Special(special, _) if is_look(special));
                match (takes_no_text, repeat.min) {
                    // The library refuses to repeat what takes no text.
                    (true, 0) => self.group("(?:", node.children(), "", "|)")?,
                    (true, _) => self.node(inner)?,
                    _ => self.group("(?:", node.children(), "", &count)?,
                }
            }
            Node::Group(..) => self.group("(", node.children(), "", ")")?,
            Node::Special(special, _) => {
                let opening = match special {
                    Special::Ahead => "(?=",
                    Special::NotAhead => "(?!",
                    Special::Behind => "(?<=",
                    Special::NotBehind => "(?<!",
                    Special::Atomic => "(?>",
                };
                self.group(opening, node.children(), "", ")")?;
            }
            Node::BackReference { group, fold_case } => {
                let _ = write!(self.out, r"(?{}:\k<{group}>)", if *fold_case { "i" } else { "" });
            }
            Node::ResetStart => self.out.push_str(r"\K"),
            Node::SearchStart => self.out.push_str(r"\G"),
            Node::Call(group) => drop(write!(self.out, r"\g<{group}>")),
            Node::IfGroup(group, branches) => self.group(&format!("(?({group})(?:"), &**branches, ")|(?:", "))")?,
        }
        Ok(())
    }

    fn group(&mut self, opening: &str, nodes: &[Node], between: &str, closing: &str) -> Result<(), Stop> {
        self.out.push_str(opening);
        for (index, node) in nodes.iter().enumerate() {
            self.out.push_str(if index > 0 { between } else { "" });
            grow_stack(|| self.node(node))?;
        }
        self.out.push_str(closing);
        Ok(())
    }

    fn text(&mut self, text: &[u8]) -> Result<(), Stop> {
        if self.last != char::MAX {
            for &byte in text {
                if byte.is_ascii() { self.char(byte.into()) } else { self.set(&set::of_chars([byte.into()])) }
            }
            return Ok(());
        }
        let what = "a byte that is not UTF-8 in a pattern with back-references";
        let text = str::from_utf8(text).map_err(|_| Stop::unsupported(what, "run the command with LC_ALL=C"))?;
        text.chars().for_each(|c| self.char(c));
        Ok(())
    }

    fn char(&mut self, c: char) {
        let _ = match u32::from(c) {
            _ if c.is_ascii_alphanumeric() => self.out.write_char(c),
            code @ ..=0xff => write!(self.out, r"\x{code:02X}"),
            code => write!(self.out, r"\x{{{code:X}}}"),
        };
    }

    fn set(&mut self, set: &ClassUnicode) {
        let last = self.last;
        if set.iter().all(|range| range.start() > last) {
            return self.out.push_str(r"[^\s\S]");
        }
        self.out.push('[');
        for range in set.iter().take_while(|range| range.start() <= last) {
            self.char(range.start());
            self.out.push('-');
            self.char(range.end().min(last));
        }
        self.out.push(']');
    }

    /// Writes a look with `w` for a character of a word and `d` for the end of a line.
    fn look(&mut self, look: Look) {
        let Options { dialect, charset, line_anchors, .. } = self.options;
        let template = match look {
            Look::Start => r"\A",
            Look::End => r"\z",
            Look::LineStart => r"(?:\A|(?<=d))",
            Look::LineEnd => r"(?:\z|(?=d))",
            Look::WordEdge => "(?:(?<=w)(?!w)|(?<!w)(?=w))",
            Look::NotWordEdge => "(?:(?<=w)(?=w)|(?<!w)(?!w))",
            Look::WordStart => "(?<!w)(?=w)",
            Look::WordEnd => "(?<=w)(?!w)",
            Look::NotAfterWord => "(?<!w)",
            Look::NotBeforeWord => "(?!w)",
        };
        for c in template.chars() {
            match c {
                'w' => self.set(&set::word(dialect, if self.last == char::MAX { charset } else { Charset::Bytes })),
                'd' => self.char(line_anchors.unwrap_or(b'\n').into()),
                _ => self.out.push(c),
            }
        }
    }
}
