//! What the shape of a pattern tells about the ways in which it can match.

use regex_syntax::hir::{Class, Hir, HirKind, Look};
use wentle_runtime::grow_stack;

/// A set of bytes, in which all that are not ASCII count as one with DEL.
#[derive(Clone, Copy, Default)]
pub(super) struct Bytes(u128);

impl Bytes {
    fn of_range(first: u32, last: u32) -> Self {
        Self((u128::MAX << first.min(127)) & (u128::MAX >> (127 - last.min(127))))
    }

    fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// The bytes that a match of `hir` can start with, and whether it can be empty.
fn starts(hir: &Hir) -> (Bytes, bool) {
    let union = |ranges: &mut dyn Iterator<Item = Bytes>| (ranges.fold(Bytes::default(), Bytes::with), false);
    grow_stack(|| match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => (Bytes::default(), true),
        HirKind::Literal(text) => (Bytes::of_range(text.0[0].into(), text.0[0].into()), false),
        HirKind::Class(Class::Bytes(set)) => {
            union(&mut set.iter().map(|range| Bytes::of_range(range.start().into(), range.end().into())))
        }
        HirKind::Class(Class::Unicode(set)) => {
            union(&mut set.iter().map(|range| Bytes::of_range(range.start().into(), range.end().into())))
        }
        HirKind::Capture(group) => starts(&group.sub),
        HirKind::Repetition(repeat) => {
            let (bytes, can_be_empty) = starts(&repeat.sub);
            (bytes, can_be_empty || repeat.min == 0)
        }
        HirKind::Concat(parts) => parts.iter().fold((Bytes::default(), true), |(bytes, is_open), part| {
            let (more, can_be_empty) = if is_open { starts(part) } else { Default::default() };
            (bytes.with(more), can_be_empty)
        }),
        HirKind::Alternation(branches) => {
            branches.iter().map(starts).fold((Bytes::default(), false), |all, one| (all.0.with(one.0), all.1 || one.1))
        }
    })
}

/// Whether the next byte settles every choice in `hir`, given the bytes that can follow it. There is then one way
/// through any text, and the greedy first match is the longest.
pub(super) fn is_deterministic(hir: &Hir, mut follow: Bytes) -> bool {
    grow_stack(|| match hir.kind() {
        HirKind::Empty | HirKind::Look(_) | HirKind::Literal(_) | HirKind::Class(_) => true,
        HirKind::Capture(group) => is_deterministic(&group.sub, follow),
        HirKind::Repetition(repeat) => {
            let (first, can_be_empty) = starts(&repeat.sub);
            let is_settled = repeat.max == Some(repeat.min) || !first.meets(follow);
            is_settled && !can_be_empty && is_deterministic(&repeat.sub, follow.with(first))
        }
        HirKind::Concat(parts) => parts.iter().rev().all(|part| {
            let is_settled = is_deterministic(part, follow);
            let (first, can_be_empty) = starts(part);
            follow = if can_be_empty { first.with(follow) } else { first };
            is_settled
        }),
        HirKind::Alternation(branches) => {
            let mut taken = Bytes::default();
            branches.iter().all(|branch| {
                let (first, can_be_empty) = starts(branch);
                let is_settled = !can_be_empty && !first.meets(taken);
                taken = taken.with(first);
                is_settled && is_deterministic(branch, follow)
            })
        }
    })
}

/// What can come last in a match. An anchor for the start counts as nothing.
#[derive(Clone, Copy, Default)]
pub(super) struct Endings {
    anchor: bool,
    text: bool,
    nothing: bool,
}

impl Endings {
    pub(super) fn are_mixed(self) -> bool {
        self.anchor && (self.text || self.nothing)
    }

    fn or(self, other: Self) -> Self {
        Self {
            anchor: self.anchor || other.anchor,
            text: self.text || other.text,
            nothing: self.nothing || other.nothing,
        }
    }
}

pub(super) fn endings(hir: &Hir) -> Endings {
    let nothing = Endings { nothing: true, ..Endings::default() };
    grow_stack(|| match hir.kind() {
        HirKind::Empty | HirKind::Look(Look::Start | Look::StartLF) => nothing,
        HirKind::Look(_) => Endings { anchor: true, ..Endings::default() },
        HirKind::Literal(_) | HirKind::Class(_) => Endings { text: true, ..Endings::default() },
        HirKind::Capture(group) => endings(&group.sub),
        HirKind::Repetition(repeat) if repeat.min == 0 => endings(&repeat.sub).or(nothing),
        HirKind::Repetition(repeat) => endings(&repeat.sub),
        HirKind::Concat(parts) => parts.iter().map(endings).fold(nothing, |before, last| {
            if last.nothing { before.or(Endings { nothing: false, ..last }) } else { last }
        }),
        HirKind::Alternation(branches) => branches.iter().map(endings).fold(Endings::default(), Endings::or),
    })
}

/// Whether gawk's groups are always those of the first way to match. They are if only single characters repeat and
/// there are no alternatives, or if there is one way and no round can leave groups behind for the next.
pub(super) fn has_plain_groups(hir: &Hir) -> bool {
    let has_choice = |part: &Hir| match part.kind() {
        HirKind::Alternation(_) => true,
        HirKind::Repetition(repeat) => !matches!(repeat.sub.kind(), HirKind::Class(_)) && !is_one_byte(&repeat.sub),
        _ => false,
    };
    let leaves_groups = |part: &Hir| matches!(part.kind(), HirKind::Repetition(repeat) if repeat.sub.properties().explicit_captures_len() > 1);
    !has_part(hir, &has_choice) || is_deterministic(hir, Bytes::default()) && !has_part(hir, &leaves_groups)
}

fn is_one_byte(hir: &Hir) -> bool {
    matches!(hir.kind(), HirKind::Literal(text) if text.0.len() == 1)
}

fn has_part(hir: &Hir, test: &dyn Fn(&Hir) -> bool) -> bool {
    test(hir) || grow_stack(|| hir.kind().subs().iter().any(|part| has_part(part, test)))
}

/// The first group in a loop that can take no text, and that has alternatives or a largest count. What the C library
/// gives for that group and the later ones follows from how it leaves the loop.
pub(super) fn first_doubtful_group(hir: &Hir) -> Option<usize> {
    let is_empty_choice = |part: &Hir| matches!(part.kind(), HirKind::Alternation(_)) && starts(part).1;
    if let HirKind::Repetition(repeat) = hir.kind()
        && let HirKind::Capture(group) = repeat.sub.kind()
        && starts(&group.sub).1
        && repeat.max.map_or_else(|| has_part(&group.sub, &is_empty_choice), |max| max > repeat.min.max(1))
    {
        return Some(group.index as usize);
    }
    grow_stack(|| hir.kind().subs().iter().find_map(first_doubtful_group))
}
