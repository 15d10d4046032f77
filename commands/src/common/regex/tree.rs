//! The tree that every dialect is parsed into.

use regex_syntax::hir::ClassUnicode;
use wentle_runtime::{Stop, grow_stack};

use super::{Warning, error};

/// The most groups and repetitions inside one another. The libraries compile by recursion.
pub(super) const MAX_DEPTH: usize = 100;
/// The most bytes in a pattern, also with its repetitions written out.
pub(super) const MAX_SIZE: usize = 4 << 20;

/// A whole pattern.
#[derive(Default)]
pub(super) struct Parsed {
    pub(super) root: Node,
    pub(super) groups: usize,
    pub(super) warnings: Vec<Warning>,
    /// Whether it has a class, a range, a negated or wide list, or an edge of a word.
    pub(super) needs_characters: bool,
    /// Whether it has invalid bytes that must not match a part of a valid character, as in gawk.
    pub(super) has_stray_bytes: bool,
    /// Whether an empty match stands for text that `(*SKIP)(*FAIL)` passes over.
    pub(super) skips: bool,
    /// The ranges in all its sets, of which one class can bring hundreds.
    ranges: usize,
}

impl Parsed {
    /// Roughly the memory of the tree, which was read from `length` bytes.
    pub(super) fn size(&self, length: usize) -> usize {
        8 * self.ranges + 16 * length
    }

    /// Counts the memory of a node that has just been read.
    pub(super) fn count(&mut self, node: &Node) -> Result<(), Stop> {
        if let Node::Set(set) = node {
            self.ranges += set.ranges().len() + 8;
        }
        if self.ranges > MAX_SIZE { Err(error::too_large()) } else { Ok(()) }
    }
}

#[derive(Default)]
pub(super) enum Node {
    #[default]
    Empty,
    Text(Vec<u8>),
    /// One of these characters. In the `C` locale, U+0080 to U+00FF stand for bytes.
    Set(ClassUnicode),
    Look(Look),
    Concat(Vec<Node>),
    Alternate(Vec<Node>),
    Repeat(Repeat, Box<Node>),
    Group(usize, Box<Node>),
    BackReference {
        group: usize,
        fold_case: bool,
    },
    /// One of Perl's groups that do not capture.
    Special(Special, Box<Node>),
    /// Perl's `\K`.
    ResetStart,
    /// Perl's `\G`.
    SearchStart,
    /// Perl's `(?1)`.
    Call(usize),
    /// Perl's `(?(1)yes|no)`.
    IfGroup(usize, Box<[Node; 2]>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Look {
    Start,
    End,
    LineStart,
    LineEnd,
    WordEdge,
    NotWordEdge,
    WordStart,
    WordEnd,
    NotAfterWord,
    NotBeforeWord,
}

#[derive(Clone, Copy)]
pub(super) struct Repeat {
    pub(super) min: u32,
    pub(super) max: Option<u32>,
    pub(super) is_greedy: bool,
}

impl Repeat {
    pub(super) fn new(min: u32, max: Option<u32>) -> Self {
        Self { min, max, is_greedy: true }
    }

    /// The meaning of `*`, `+` or `?`.
    pub(super) fn of_operator(operator: u8) -> Self {
        Self::new(u32::from(operator == b'+'), (operator == b'?').then_some(1))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Special {
    Ahead,
    NotAhead,
    Behind,
    NotBehind,
    Atomic,
}

/// What a pattern asks of its engine.
#[derive(Clone, Copy, Default)]
pub(super) struct Needs {
    pub(super) backtracking: bool,
    pub(super) word_edges: bool,
    /// A set has more than ASCII in it.
    pub(super) wide_sets: bool,
    /// A repetition prefers to be short, so the first match is wanted and not the longest.
    pub(super) shortest: bool,
    /// The length of the longest way through it, with counted repetitions written out.
    pub(super) length: usize,
}

impl Node {
    /// The nodes in turn, with neighbouring texts joined.
    pub(super) fn concat(nodes: Vec<Self>) -> Self {
        let mut joined = Vec::new();
        for node in nodes {
            match (joined.last_mut(), node) {
                (_, Self::Empty) => {}
                (Some(Self::Text(text)), Self::Text(more)) => text.extend(more),
                (_, node) => joined.push(node),
            }
        }
        if joined.len() > 1 { Self::Concat(joined) } else { joined.pop().unwrap_or_default() }
    }

    /// Any of the nodes. With none, it matches nothing.
    pub(super) fn alternate(mut nodes: Vec<Self>) -> Self {
        if nodes.len() > 1 { Self::Alternate(nodes) } else { nodes.pop().unwrap_or(Self::Set(ClassUnicode::empty())) }
    }

    pub(super) fn children(&self) -> &[Self] {
        match self {
            Self::Concat(nodes) | Self::Alternate(nodes) => nodes,
            Self::Repeat(_, node) | Self::Group(_, node) | Self::Special(_, node) => std::slice::from_ref(node),
            Self::IfGroup(_, branches) => &**branches,
            _ => &[],
        }
    }

    /// It repeated. This fails before a run of operators can make the tree too deep to drop.
    pub(super) fn repeated(self, repeat: Repeat) -> Result<Self, Stop> {
        let inner = |node: &&Self| matches!(node, Self::Repeat(..));
        if std::iter::successors(Some(&self), |node| node.children().first()).take_while(inner).count() >= 16 {
            return Err(error::too_deep());
        }
        Ok(Self::Repeat(repeat, Box::new(self)))
    }

    /// What it asks of an engine. This fails if it is too large or too deep for any.
    pub(super) fn needs(&self) -> Result<Needs, Stop> {
        let mut needs = Needs::default();
        let (size, length) = self.survey(&mut needs, 0)?;
        if size > MAX_SIZE { Err(error::too_large()) } else { Ok(Needs { length, ..needs }) }
    }

    /// Adds to `needs`, and gives the size and the length.
    fn survey(&self, needs: &mut Needs, depth: usize) -> Result<(usize, usize), Stop> {
        if depth > 3 * MAX_DEPTH {
            return Err(error::too_deep());
        }
        let (mut size, mut length) = (0_usize, 0_usize);
        for child in self.children() {
            let (child_size, child_length) = grow_stack(|| child.survey(needs, depth + 1))?;
            size = size.saturating_add(child_size);
            length = match self {
                Self::Alternate(_) => length.max(child_length),
                _ => length.saturating_add(child_length),
            };
        }
        match self {
            Self::Text(text) => return Ok((text.len(), text.len())),
            Self::Set(set) => needs.wide_sets |= !set.is_ascii(),
            Self::Look(look) => {
                needs.word_edges |= !matches!(look, Look::Start | Look::End | Look::LineStart | Look::LineEnd);
            }
            Self::Repeat(repeat, _) => {
                needs.shortest |= !repeat.is_greedy;
                let times = repeat.max.unwrap_or(repeat.min).max(1) as usize;
                return Ok((size.saturating_mul(times), length.saturating_mul(times)));
            }
            Self::BackReference { .. }
            | Self::Special(..)
            | Self::ResetStart
            | Self::SearchStart
            | Self::Call(_)
            | Self::IfGroup(..) => needs.backtracking = true,
            Self::Empty | Self::Concat(_) | Self::Alternate(_) | Self::Group(..) => {}
        }
        Ok((size.max(1), length.max(1)))
    }
}
