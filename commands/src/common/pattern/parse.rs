//! Reads a pattern's text into nodes.

use wentle_runtime::Stop;

use super::bracket::{self, Bracket, Set};
use super::{Dialect, Options};
use crate::common::charset::Char;

const DEEPEST: usize = 32;
/// A node takes some dozens of bytes, which the budget does not see.
const LONGEST: usize = 1 << 20;
/// Each unclosed `[` is read to the end of the pattern, so their work is capped.
const MOST_BYTES_REREAD: usize = 1 << 22;

#[derive(Debug, Clone)]
pub(super) enum Node {
    One(Test),
    Star,
    Group(GroupKind, Vec<Vec<Node>>),
    /// A malformed part, which matches nothing.
    Never,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum GroupKind {
    Optional,
    ZeroOrMore,
    OneOrMore,
    Once,
    Not,
}

/// A part of a pattern that matches exactly one character.
#[derive(Debug, Clone)]
pub(super) enum Test {
    /// This character, which is in lower case if case is folded.
    Is(Char),
    Any,
    In(Box<Set>),
}

impl Test {
    #[inline]
    pub fn accepts(&self, character: Char, options: Options) -> bool {
        match self {
            Self::Is(wanted) => *wanted == options.fold(character),
            Self::Any => true,
            Self::In(set) => set.contains(character, options.fold(character)),
        }
    }
}

impl Node {
    pub fn is_text_or_star(&self) -> bool {
        matches!(self, Self::One(Test::Is(_)) | Self::Star)
    }

    fn may_be_empty(&self) -> bool {
        match self {
            Self::One(_) | Self::Never => false,
            Self::Star | Self::Group(GroupKind::Optional | GroupKind::ZeroOrMore, _) => true,
            Self::Group(kind, branches) => {
                branches.iter().any(|branch| branch.iter().all(Self::may_be_empty)) != (*kind == GroupKind::Not)
            }
        }
    }
}

impl GroupKind {
    fn opening(source: &[u8]) -> Option<Self> {
        match source.first_chunk()? {
            b"?(" => Some(Self::Optional),
            b"*(" => Some(Self::ZeroOrMore),
            b"+(" => Some(Self::OneOrMore),
            b"@(" => Some(Self::Once),
            b"!(" => Some(Self::Not),
            _ => None,
        }
    }
}

pub(super) fn parse(source: &[u8], options: Options) -> Result<Vec<Node>, Stop> {
    if source.len() > LONGEST {
        return Err(Stop::limit("a pattern is longer than 1 MiB; compare long texts with `[ a = b ]` or cmp"));
    }
    Parser { options, reread: 0 }.sequence(source, 0)
}

struct Parser {
    options: Options,
    reread: usize,
}

impl Parser {
    fn sequence(&mut self, mut rest: &[u8], depth: usize) -> Result<Vec<Node>, Stop> {
        if depth > DEEPEST {
            return Err(Stop::limit(format!("a pattern has groups nested more than {DEEPEST} deep; simplify it")));
        }
        let mut nodes = Vec::with_capacity(rest.len().min(16));
        while !rest.is_empty() {
            let Some(kind) = GroupKind::opening(rest).filter(|_| self.options.extglob) else {
                rest = self.plain(rest, &mut nodes)?;
                continue;
            };
            let Some((branches, after)) = self.split_group(&rest[2..])? else {
                // Bash compares everything from an unclosed group on as text, backslashes too.
                while let Some(after) = self.text(rest, &mut nodes) {
                    rest = after;
                }
                break;
            };
            let star = star_before(&nodes).filter(|_| !self.options.explicit_slash);
            let branches = branches.into_iter().map(|branch| self.sequence(branch, depth + 1));
            let group = Node::Group(kind, branches.collect::<Result<_, _>>()?);
            if let Some(star) = star
                && (kind == GroupKind::Not
                    || matches!(kind, GroupKind::Once | GroupKind::OneOrMore) && group.may_be_empty())
            {
                let mut others = self.sequence(after, depth + 1)?;
                others.insert(0, group);
                nodes.remove(star);
                nodes.push(star_then(kind, others));
                break;
            }
            nodes.push(group);
            rest = after;
        }
        Ok(nodes)
    }

    /// Reads one node that is not a group, and returns what follows it.
    fn plain<'a>(&mut self, source: &'a [u8], nodes: &mut Vec<Node>) -> Result<&'a [u8], Stop> {
        let (node, rest) = match source {
            [b'*', rest @ ..] if matches!(nodes.last(), Some(Node::Star)) => return Ok(rest),
            [b'*', rest @ ..] => (Node::Star, rest),
            [b'?', rest @ ..] => (Node::One(Test::Any), rest),
            [b'[', rest @ ..] => match self.bracket(rest)? {
                Bracket::Set(set, len) => (Node::One(Test::In(Box::new(set))), &rest[len..]),
                Bracket::Unclosed => (Node::One(Test::Is(Char::Valid('['))), rest),
                Bracket::Broken => (Node::Never, &[][..]),
            },
            [b'\\'] if self.options.dialect != Dialect::Bash || star_before(nodes).is_some() => (Node::Never, &[][..]),
            [b'\\', rest @ ..] if !rest.is_empty() => return Ok(self.text(rest, nodes).unwrap_or_default()),
            _ => return Ok(self.text(source, nodes).unwrap_or_default()),
        };
        nodes.push(node);
        Ok(rest)
    }

    /// Reads one character as itself, if there is one.
    fn text<'a>(&self, source: &'a [u8], nodes: &mut Vec<Node>) -> Option<&'a [u8]> {
        let character = self.options.charset.first(source)?;
        nodes.push(Node::One(Test::Is(self.options.fold(character))));
        Some(&source[character.byte_len()..])
    }

    fn bracket(&mut self, source: &[u8]) -> Result<Bracket, Stop> {
        let bracket = bracket::parse(source, self.options);
        if matches!(bracket, Bracket::Unclosed) {
            self.reread += source.len();
        }
        if self.reread > MOST_BYTES_REREAD {
            return Err(Stop::limit("a pattern has thousands of unclosed `[`; quote them"));
        }
        Ok(bracket)
    }

    /// Splits the inside of a group into its branches and what follows its `)`, if it has one.
    fn split_group<'a>(&mut self, source: &'a [u8]) -> Result<Option<Branches<'a>>, Stop> {
        let mut branches = Vec::new();
        let (mut start, mut at, mut open) = (0, 0, 0_usize);
        while let Some(&byte) = source.get(at) {
            at += 1;
            match byte {
                b'\\' => at += 1,
                b'[' => match self.bracket(&source[at..])? {
                    Bracket::Set(_, len) => at += len,
                    Bracket::Unclosed | Bracket::Broken => break,
                },
                b'(' => open += 1,
                b')' if open > 0 => open -= 1,
                b')' | b'|' if open == 0 => {
                    branches.push(&source[start..at - 1]);
                    start = at;
                    if byte == b')' {
                        return Ok(Some((branches, &source[at..])));
                    }
                }
                _ => {}
            }
        }
        Ok(None)
    }
}

/// The index of a star that only `?` has followed.
fn star_before(nodes: &[Node]) -> Option<usize> {
    nodes.iter().rposition(|node| !matches!(node, Node::One(Test::Any))).filter(|&at| matches!(nodes[at], Node::Star))
}

/// A star and then `others`, which start with a group of this kind, as bash matches them: the star never leaves
/// the empty text to `others`, and before `!(…)` the empty text matches whatever follows.
fn star_then(kind: GroupKind, others: Vec<Node>) -> Node {
    let not_empty = Node::Group(GroupKind::Not, vec![vec![Node::Group(GroupKind::Not, vec![others])], Vec::new()]);
    let whole = if kind == GroupKind::Not { GroupKind::Optional } else { GroupKind::Once };
    Node::Group(whole, vec![vec![Node::Star, not_empty]])
}

type Branches<'a> = (Vec<&'a [u8]>, &'a [u8]);
