//! Parses the patterns of `grep -P`, with PCRE2's meanings and messages.

mod class;
mod group;

use wentle_runtime::Stop;

use self::class::Escape;
use super::gawk::number;
use super::tree::{Look, Node, Parsed, Repeat, Special};
use super::{Bounds, Error, Invalid, Options, set};
use crate::common::charset::{Char, Charset};

const MAX_COUNT: u32 = 65535;
const NOTHING_TO_REPEAT: &str = "quantifier does not follow a repeatable item";
const NO_SUCH_GROUP: &str = "reference to non-existent subpattern";
const UNCLOSED_GROUP: &str = "missing closing parenthesis";

/// Parses one pattern, and adds its groups to `parsed`.
pub(super) fn parse(pattern: &[u8], options: Options, parsed: &mut Parsed) -> Result<Node, Error> {
    if options.charset == Charset::Utf8 && str::from_utf8(pattern).is_err() {
        return unsupported("a pattern that is not UTF-8");
    }
    let flags = Flags { fold_case: options.fold_case, ..Flags::default() };
    let mut parser = Parser {
        rest: pattern,
        options,
        flags,
        parsed,
        names: Vec::new(),
        highest_reference: 0,
        depth: 0,
        look_arounds: 0,
        is_quoting: false,
        has_reset: false,
    };
    while options.charset == Charset::Utf8 && ["(*UTF8)", "(*UTF)", "(*UCP)"].iter().any(|mode| parser.accept(mode)) {}
    let branches = parser.alternatives()?;
    // Since a skip shows as an empty match, no other match may be empty, and each skip has to get further.
    let may_be_empty = branches.iter().any(|branch| group::lengths(branch).0 == 0);
    if parser.parsed.skips && (may_be_empty || parser.has_reset || options.bounds != Bounds::None) {
        return unsupported("this use of `(*SKIP)`");
    }
    let node = Node::alternate(branches);
    if !parser.rest.is_empty() {
        return invalid("unmatched closing parenthesis");
    }
    if parser.highest_reference > parser.parsed.groups { invalid(NO_SUCH_GROUP) } else { Ok(node) }
}

fn invalid<T>(message: &'static str) -> Result<T, Error> {
    Err(Error::Invalid(Invalid { message }))
}

fn unsupported<T>(what: &str) -> Result<T, Error> {
    Err(Stop::unsupported(format_args!("{what} in `grep -P`"), "write the pattern without it").into())
}

/// What `(?imsxnU)` sets.
#[derive(Clone, Copy, Default)]
struct Flags {
    fold_case: bool,
    multiline: bool,
    dot_all: bool,
    ignore_space: bool,
    only_named_groups: bool,
    prefer_short: bool,
}

struct Parser<'a> {
    rest: &'a [u8],
    options: Options,
    flags: Flags,
    parsed: &'a mut Parsed,
    names: Vec<(&'a [u8], usize)>,
    highest_reference: usize,
    depth: usize,
    /// How many look-arounds this place is inside.
    look_arounds: usize,
    /// Whether this place is between `\Q` and `\E`.
    is_quoting: bool,
    /// Whether there has been a `\K`.
    has_reset: bool,
}

impl Parser<'_> {
    fn accept(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text.as_bytes()).map(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Option<char> {
        let c = self.options.charset.first(self.rest)?;
        self.rest = &self.rest[c.byte_len()..];
        Some(set::member(c))
    }

    /// The options with the case that is in force here.
    fn options(&self) -> Options {
        self.options.fold_case(self.flags.fold_case)
    }

    fn literal(&self, c: char) -> Node {
        let is_byte = self.options.charset == Charset::Bytes && !c.is_ascii();
        set::literal(if is_byte { Char::Invalid(c as u8) } else { Char::Valid(c) }, self.options())
    }

    fn alternatives(&mut self) -> Result<Vec<Node>, Error> {
        let mut branches = vec![self.branch()?];
        while self.accept("|") {
            branches.push(self.branch()?);
        }
        Ok(branches)
    }

    fn branch(&mut self) -> Result<Node, Error> {
        let mut nodes = Vec::new();
        let mut can_repeat = false;
        loop {
            self.skip_ignored()?;
            if self.rest.is_empty() || !self.is_quoting && matches!(self.rest[0], b'|' | b')') {
                return Ok(Node::concat(nodes));
            }
            if let Some(repeat) = self.quantifier()? {
                let Some(node) = nodes.pop().filter(|_| can_repeat) else { return invalid(NOTHING_TO_REPEAT) };
                nodes.push(self.repeated(node, repeat)?);
                can_repeat = false;
            } else {
                let is_group = self.rest[0] == b'(';
                let node = self.atom()?;
                can_repeat = node.as_ref().is_some_and(|node| {
                    is_group || !matches!(node, Node::Look(_) | Node::ResetStart | Node::SearchStart)
                });
                node.iter().try_for_each(|node| self.parsed.count(node))?;
                nodes.extend(node);
            }
        }
    }

    /// Passes over `\Q` and `\E`, and says whether there was one.
    fn skip_quote_mark(&mut self) -> bool {
        let starts = !self.is_quoting && self.accept(r"\Q");
        let is_mark = starts || self.accept(r"\E");
        if is_mark {
            self.is_quoting = starts;
        }
        is_mark
    }

    fn skip_ignored(&mut self) -> Result<(), Error> {
        loop {
            let through = |end| memchr::memchr(end, self.rest).map(|at| at + 1);
            let length = match self.rest {
                _ if self.is_quoting => 0,
                [b'(', b'?', b'#', ..] => through(b')').map_or_else(|| invalid("missing ) after (?# comment"), Ok)?,
                [b' ' | b'\t'..=b'\r', ..] if self.flags.ignore_space => 1,
                [b'#', ..] if self.flags.ignore_space => through(b'\n').unwrap_or(self.rest.len()),
                _ => 0,
            };
            self.rest = &self.rest[length..];
            if length == 0 && !self.skip_quote_mark() {
                return Ok(());
            }
        }
    }

    fn quantifier(&mut self) -> Result<Option<Repeat>, Error> {
        match *self.rest {
            _ if self.is_quoting => Ok(None),
            [operator @ (b'*' | b'+' | b'?'), ..] => {
                self.next();
                Ok(Some(Repeat::of_operator(operator)))
            }
            [b'{', ..] => self.interval(),
            _ => Ok(None),
        }
    }

    /// Reads `{2,3}`, or nothing if the brace stands for itself.
    fn interval(&mut self) -> Result<Option<Repeat>, Error> {
        let count = |rest: &mut &[u8]| {
            *rest = rest.trim_ascii_start();
            let count = number(rest, 10, usize::MAX);
            *rest = rest.trim_ascii_start();
            count
        };
        let mut rest = &self.rest[1..];
        let min = count(&mut rest);
        let max = rest.strip_prefix(b",").map_or(min, |after| {
            rest = after;
            count(&mut rest)
        });
        let Some(rest) = rest.strip_prefix(b"}").filter(|_| min.or(max).is_some()) else { return Ok(None) };
        self.rest = rest;
        match (min.unwrap_or(0), max) {
            (min, max) if min.max(max.unwrap_or(0)) > MAX_COUNT => invalid("number too big in {} quantifier"),
            (min, Some(max)) if max < min => invalid("numbers out of order in {} quantifier"),
            (min, max) => Ok(Some(Repeat::new(min, max))),
        }
    }

    fn repeated(&mut self, node: Node, repeat: Repeat) -> Result<Node, Error> {
        if self.accept("+") {
            return Ok(Node::Special(Special::Atomic, Box::new(Node::Repeat(repeat, Box::new(node)))));
        }
        let is_greedy = self.accept("?") == self.flags.prefer_short;
        Ok(node.repeated(Repeat { is_greedy, ..repeat })?)
    }

    /// Reads one item. Setting flags gives none.
    fn atom(&mut self) -> Result<Option<Node>, Error> {
        let Flags { multiline, dot_all, .. } = self.flags;
        let Some(c) = self.next() else { return Ok(None) };
        Ok(Some(match c {
            _ if self.is_quoting => self.literal(c),
            '(' => return self.group(),
            '[' => self.class()?,
            '.' => self.any_but((!dot_all).then_some('\n')),
            '^' => Node::Look(if multiline { Look::LineStart } else { Look::Start }),
            '$' => Node::Look(if multiline { Look::LineEnd } else { Look::End }),
            '\\' => self.escape()?,
            _ => self.literal(c),
        }))
    }

    fn any_but(&self, c: Option<char>) -> Node {
        Node::Set(set::complement(&set::of_chars(c), self.options.charset))
    }

    fn escape(&mut self) -> Result<Node, Error> {
        if let Some(node) = self.numbered_reference() {
            return Ok(node);
        }
        let letter = match self.escape_in_any_place()? {
            Escape::Char(c) => return Ok(self.literal(c)),
            Escape::Set(set) => return Ok(Node::Set(set)),
            Escape::Other(letter) => letter,
        };
        let newline = || Node::Text(vec![b'\n']);
        Ok(match letter {
            'A' => Node::Look(Look::Start),
            'z' => Node::Look(Look::End),
            'Z' => {
                let rest = vec![newline().repeated(Repeat::of_operator(b'?'))?, Node::Look(Look::End)];
                Node::Special(Special::Ahead, Box::new(Node::Concat(rest)))
            }
            'b' => Node::Look(Look::WordEdge),
            'B' => Node::Look(Look::NotWordEdge),
            'K' if self.look_arounds > 0 => {
                return invalid(r"\K is not allowed in lookarounds (but see PCRE2_EXTRA_ALLOW_LOOKAROUND_BSK)");
            }
            'K' => {
                self.has_reset = true;
                Node::ResetStart
            }
            'G' => Node::SearchStart,
            'N' => self.any_but(Some('\n')),
            'R' => {
                let breaks = vec![Node::Text(b"\r\n".to_vec()), Node::Set(class::vertical_space())];
                Node::Special(Special::Atomic, Box::new(Node::Alternate(breaks)))
            }
            'g' | 'k' => self.named_reference(letter)?,
            'X' | 'C' => return unsupported(&format!(r"`\{letter}`")),
            _ => return invalid(r"unrecognized character follows \"),
        })
    }

    /// Reads the digits of `\1`, unless they are an octal character.
    fn numbered_reference(&mut self) -> Option<Node> {
        let mut rest = self.rest;
        let first = *rest.first().filter(|first| matches!(first, b'1'..=b'9'))?;
        let group = number(&mut rest, 10, usize::MAX)? as usize;
        (group < 10 || first >= b'8' || group <= self.parsed.groups).then(|| {
            self.rest = rest;
            self.back_reference(group)
        })
    }

    fn back_reference(&mut self, group: usize) -> Node {
        self.highest_reference = self.highest_reference.max(group);
        Node::BackReference { group, fold_case: self.flags.fold_case }
    }
}
