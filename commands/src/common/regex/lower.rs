//! Lowers the tree to regex-syntax's form, exactly or in a cheaper way that is right for some uses.

use regex_syntax::hir::{self, Capture, Class, ClassBytes, ClassBytesRange, ClassUnicode, Hir, Repetition};
use wentle_runtime::grow_stack;

use super::tree::{Look, Node, Special};
use super::{Options, set};
use crate::common::charset::Charset;

/// A set with more ranges than this beyond ASCII takes long to compile.
const FEW_RANGES: usize = 8;

/// What the result has to be right for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Precision {
    /// Any text. The edges of words are still written as ASCII's, for [`simulate`](super::simulate) to interpret.
    Exact,
    /// Text that is all ASCII.
    Ascii,
    /// Finding, in a block of lines, at least each line that matches.
    Superset,
}

/// How far a line that a superset finds can be trusted to match.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fidelity {
    Exact,
    ExactOnAscii,
    Loose,
}

pub(super) fn lower(root: &Node, options: Options, precision: Precision) -> (Hir, Fidelity) {
    let mut lowering = Lowering { options, precision, fidelity: Fidelity::Exact };
    (lowering.node(root), lowering.fidelity)
}

struct Lowering {
    options: Options,
    precision: Precision,
    fidelity: Fidelity,
}

impl Lowering {
    fn node(&mut self, node: &Node) -> Hir {
        let is_superset = self.precision == Precision::Superset;
        match node {
            Node::Empty => Hir::empty(),
            Node::Text(text) if is_superset && text.contains(&self.options.terminator) => Hir::fail(),
            Node::Text(text) => Hir::literal(text.as_slice()),
            Node::Set(set) => self.set(set.clone()),
            Node::Look(look) => self.look(*look),
            Node::Concat(nodes) => Hir::concat(self.nodes(nodes)),
            Node::Alternate(nodes) => self.alternation(nodes),
            Node::Repeat(repeat, node) => {
                let sub = self.inner(node);
                Hir::repetition(Repetition { min: repeat.min, max: repeat.max, greedy: repeat.is_greedy, sub })
            }
            Node::Group(_, node) if is_superset => *self.inner(node),
            Node::Group(number, node) => {
                Hir::capture(Capture { index: *number as u32, name: None, sub: self.inner(node) })
            }
            // The rest needs backtracking, and is lowered only for a superset.
            Node::Special(Special::Atomic, node) => {
                self.fidelity = Fidelity::Loose;
                *self.inner(node)
            }
            Node::Special(..) | Node::ResetStart | Node::SearchStart => self.loosely(Hir::empty()),
            Node::BackReference { .. } | Node::Call(_) | Node::IfGroup(..) => {
                let mut any = ClassBytes::new([ClassBytesRange::new(self.options.terminator, self.options.terminator)]);
                any.negate();
                self.loosely(repeat(0, None, Hir::class(Class::Bytes(any))))
            }
        }
    }

    fn inner(&mut self, node: &Node) -> Box<Hir> {
        Box::new(grow_stack(|| self.node(node)))
    }

    fn nodes(&mut self, nodes: &[Node]) -> Vec<Hir> {
        grow_stack(|| nodes.iter().map(|node| self.node(node)).collect())
    }

    fn alternation(&mut self, nodes: &[Node]) -> Hir {
        let branches = self.nodes(nodes);
        // regex-syntax moves a common start out of the branches, which changes their order of preference if that
        // start can match in several ways. A last branch that never matches keeps it from doing so.
        let is_at_risk = self.precision != Precision::Superset
            && branches.iter().all(|branch| matches!(branch.kind(), hir::HirKind::Concat(_)));
        Hir::alternation(branches.into_iter().chain(is_at_risk.then(Hir::fail)).collect())
    }

    fn loosely(&mut self, hir: Hir) -> Hir {
        self.fidelity = Fidelity::Loose;
        hir
    }

    fn set(&mut self, mut set: ClassUnicode) -> Hir {
        if self.precision == Precision::Superset {
            set.difference(&set::of_chars([char::from(self.options.terminator)]));
        }
        let wide_ranges = set.iter().filter(|range| !range.end().is_ascii()).count();
        match (self.options.charset, self.precision) {
            (Charset::Bytes, _) => bytes_up_to(&set, 0xff),
            (_, Precision::Ascii) => bytes_up_to(&set, 0x7f),
            (_, Precision::Superset) if wide_ranges > FEW_RANGES => {
                self.fidelity = self.fidelity.max(Fidelity::ExactOnAscii);
                let wide = Hir::concat(vec![byte_range(0xc2, 0xf4), repeat(1, Some(3), byte_range(0x80, 0xbf))]);
                Hir::alternation(vec![bytes_up_to(&set, 0x7f), wide])
            }
            _ => Hir::class(Class::Unicode(set)),
        }
    }

    fn look(&mut self, look: Look) -> Hir {
        Hir::look(match (look, self.precision) {
            (Look::Start, Precision::Superset) => hir::Look::StartLF,
            (Look::End, Precision::Superset) => hir::Look::EndLF,
            (_, Precision::Superset) => return self.loosely(Hir::empty()),
            (Look::Start, _) => hir::Look::Start,
            (Look::End, _) => hir::Look::End,
            (Look::LineStart, _) => hir::Look::StartLF,
            (Look::LineEnd, _) => hir::Look::EndLF,
            (Look::WordEdge, _) => hir::Look::WordAscii,
            (Look::NotWordEdge, _) => hir::Look::WordAsciiNegate,
            (Look::WordStart, _) => hir::Look::WordStartAscii,
            (Look::WordEnd, _) => hir::Look::WordEndAscii,
            (Look::NotAfterWord, _) => hir::Look::WordStartHalfAscii,
            (Look::NotBeforeWord, _) => hir::Look::WordEndHalfAscii,
        })
    }
}

/// The members of `set` up to `last`, as bytes.
fn bytes_up_to(set: &ClassUnicode, last: u8) -> Hir {
    let ranges = set.iter().take_while(|range| range.start() <= char::from(last));
    let ranges = ranges.map(|range| ClassBytesRange::new(range.start() as u8, range.end().min(char::from(last)) as u8));
    Hir::class(Class::Bytes(ClassBytes::new(ranges)))
}

fn byte_range(first: u8, last: u8) -> Hir {
    Hir::class(Class::Bytes(ClassBytes::new([ClassBytesRange::new(first, last)])))
}

fn repeat(min: u32, max: Option<u32>, sub: Hir) -> Hir {
    Hir::repetition(Repetition { min, max, greedy: true, sub: Box::new(sub) })
}
