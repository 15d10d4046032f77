//! What a `find` command line means: its tests and actions, and the steps that come before the search.

use std::cmp::Ordering;

use wentle_vfs::{Metadata, Permission, Time};

use super::exec::Command;
use super::format::Format;
use crate::common::pattern::Pattern;
use crate::common::regex::Regex;
use crate::common::walk::Links;

pub(super) const SECOND: i128 = 1_000_000_000;
pub(super) const MINUTE: i128 = 60 * SECOND;
pub(super) const DAY: i128 = 86_400 * SECOND;

pub(super) enum Expression {
    All(Vec<Self>),
    Any(Vec<Self>),
    /// Joined by commas: the last one decides.
    Each(Vec<Self>),
    Not(Box<Self>),
    Test(Test),
    Action(Action),
}

pub(super) enum Test {
    Always(bool),
    Name(Pattern),
    Path(Pattern),
    Target(Pattern),
    Regex(Box<Regex>),
    /// The letters of the types that pass.
    Type(Vec<u8>),
    OtherType(Vec<u8>),
    May(Permission),
    Empty,
    Attribute(Attribute),
}

/// A test that `stat` answers. Each `reference` counts the [`Setup::Reference`] steps.
pub(super) enum Attribute {
    Size {
        units: Bound,
        unit: u64,
    },
    LinkCount(Bound),
    Inode(Bound),
    Owner(Bound),
    SameFile {
        reference: usize,
    },
    /// The bits for a file and for a directory, which differ under `X`.
    Mode(ModeMatch, [u32; 2]),
    Time {
        stamp: Stamp,
        window: Window,
        reference: usize,
    },
    Used {
        window: Window,
        nanos: i128,
    },
}

/// `+N`, `-N` or `N`.
#[derive(Clone, Copy)]
pub(super) struct Bound(pub Ordering, pub u64);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ModeMatch {
    Exactly,
    All,
    Any,
}

/// One of a file's times.
#[derive(Clone, Copy)]
pub(super) enum Stamp {
    Accessed,
    Changed,
    Modified,
}

/// Where a time has to lie, seen from another.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Window {
    Before,
    After,
    /// After it, by at most so many nanoseconds.
    Within(i128),
}

pub(super) enum Action {
    Print(Destination, u8),
    Printf(Destination, Format),
    List(Destination),
    /// Counts the [`Settings::commands`].
    Run(usize),
    Delete,
    Prune,
    Quit,
}

#[derive(Clone, Copy)]
pub(super) enum Destination {
    Stdout,
    Stderr,
    /// Counts the [`Setup::Create`] steps.
    File(usize),
}

/// What the real tool does while it reads its arguments, which here has to wait until it runs.
pub(super) enum Setup {
    Warn(Vec<u8>),
    Create(Vec<u8>),
    Reference(Reference),
    /// `-execdir` refuses a `PATH` that depends on the directory.
    CheckPath(Vec<u8>),
    /// A word that is no part of an expression. If it names a file, the shell has probably expanded a pattern.
    Stray {
        word: Vec<u8>,
        after: Vec<u8>,
    },
}

/// A number that tests compare with.
pub(super) enum Reference {
    Ago { nanos: i128, origin: Origin },
    Date(Vec<u8>),
    TimeOf(Vec<u8>, Links, Stamp),
    InodeOf(Vec<u8>, Links),
}

/// From when ages are measured.
#[derive(Clone, Copy, Default)]
pub(super) enum Origin {
    #[default]
    Now,
    EndOfToday,
}

/// All of a command line but its expression.
#[derive(Default)]
pub(super) struct Settings {
    pub roots: Vec<Vec<u8>>,
    pub roots_from: Option<Vec<u8>>,
    pub links: Links,
    pub min_depth: usize,
    pub max_depth: Option<usize>,
    pub depth_first: bool,
    pub stays_on_disk: bool,
    pub ignores_vanished: bool,
    pub deletes: bool,
    pub setup: Vec<Setup>,
    pub commands: Vec<Command>,
    /// The values of `-name`, `-path` and the like.
    pub patterns: Vec<Vec<u8>>,
}

impl Attribute {
    pub fn holds(&self, file: &Metadata, references: &[i128]) -> bool {
        match *self {
            Self::Size { units, unit } => units.admits(file.size.div_ceil(unit)),
            Self::LinkCount(count) => count.admits(file.links),
            Self::Inode(number) => number.admits(file.inode),
            Self::Owner(id) => id.admits(crate::common::identity::USER_ID.into()),
            Self::SameFile { reference } => references[reference] == file.inode.into(),
            Self::Mode(how, bits) => how.admits(file.mode, bits[usize::from(file.is_dir())]),
            Self::Time { stamp, window, reference } => {
                window.admits(i128::from(stamp.of(file).0) - references[reference])
            }
            Self::Used { window, nanos } => {
                let delay = i128::from(file.accessed.0) - i128::from(file.changed.0);
                delay >= 0 && window.admits(nanos - delay)
            }
        }
    }
}

impl Bound {
    fn admits(self, value: u64) -> bool {
        value.cmp(&self.1) == self.0
    }
}

impl ModeMatch {
    fn admits(self, mode: u32, bits: u32) -> bool {
        match self {
            Self::Exactly => mode == bits,
            Self::All => mode & bits == bits,
            Self::Any => bits == 0 || mode & bits != 0,
        }
    }
}

impl Window {
    fn admits(self, later_by: i128) -> bool {
        match self {
            Self::Before => later_by < 0,
            Self::After => later_by > 0,
            Self::Within(most) => later_by > 0 && later_by <= most,
        }
    }
}

impl Stamp {
    /// The time that `a`, `c` or `m` stands for.
    pub fn lettered(letter: u8) -> Option<Self> {
        match letter {
            b'a' => Some(Self::Accessed),
            b'c' => Some(Self::Changed),
            b'm' => Some(Self::Modified),
            _ => None,
        }
    }

    pub fn of(self, file: &Metadata) -> Time {
        match self {
            Self::Accessed => file.accessed,
            Self::Changed => file.changed,
            Self::Modified => file.modified,
        }
    }
}
