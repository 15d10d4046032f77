//! `--include`, `--exclude` and their like.

use wentle_runtime::{Reservation, Task};

use super::read_whole;
use crate::common::pattern::{Options, Pattern};
use crate::{Context, Result};

pub(super) enum Rule {
    Include(Vec<u8>),
    Exclude(Vec<u8>),
    ExcludeFrom(Vec<u8>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Search,
    Skip,
}

/// How a file came to be searched.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Stdin,
    Operand,
    Walk,
}

/// The last glob that matches decides. If none does, the verdict is the opposite of the first one's.
pub(super) struct Filter {
    /// Each with the one origin that it is for, if it is not for both.
    globs: Vec<(Pattern, Verdict, Option<Origin>)>,
    memory: Reservation,
}

impl Filter {
    pub(super) fn new(rules: &[Rule], cx: &Context<'_>) -> Result<Self> {
        let mut filter = Self { globs: Vec::new(), memory: cx.reservation() };
        for rule in rules {
            match rule {
                Rule::Include(glob) => filter.add(glob, Verdict::Search, None, cx)?,
                Rule::Exclude(glob) => filter.add(glob, Verdict::Skip, None, cx)?,
                // GNU reads the file twice, so a pipe has nothing left for the operands.
                Rule::ExcludeFrom(file) => {
                    for origin in [Origin::Walk, Origin::Operand] {
                        let (text, _charge) = read_whole(file, cx)?;
                        let globs = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end);
                        for glob in globs.filter(|glob| !glob.is_empty()) {
                            filter.add(glob, Verdict::Skip, Some(origin), cx)?;
                        }
                    }
                }
            }
        }
        Ok(filter)
    }

    fn add(&mut self, glob: &[u8], verdict: Verdict, only: Option<Origin>, cx: &Context<'_>) -> Result<()> {
        self.memory.grow(size_of::<Pattern>() + 16 * glob.len())?;
        self.globs.push((Pattern::new(glob, Options::fnmatch(cx.charset))?, verdict, only));
        Ok(())
    }

    /// Whether `name` is skipped. A glob may match all of it, or what follows one of its slashes.
    pub(super) fn skips(&self, name: &[u8], origin: Origin, task: Task<'_>) -> Result<bool> {
        let mut globs = self.globs.iter().filter(|(.., only)| only.is_none_or(|only| only == origin));
        for (glob, verdict, _) in globs.clone().rev() {
            let tails = memchr::memchr_iter(b'/', name).map(|slash| &name[slash + 1..]);
            for tail in std::iter::once(name).chain(tails.filter(|tail| !tail.starts_with(b"/"))) {
                if glob.matches(tail, task)? {
                    return Ok(*verdict == Verdict::Skip);
                }
            }
        }
        Ok(globs.next().is_some_and(|(_, verdict, _)| *verdict == Verdict::Search))
    }
}
