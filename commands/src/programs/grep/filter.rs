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

/// The last glob that matches decides. If none does, the verdict is the opposite of the first one's.
pub(super) struct Filter {
    globs: Vec<(Pattern, Verdict)>,
    memory: Reservation,
}

impl Filter {
    pub(super) fn new(rules: &[Rule], cx: &Context<'_>) -> Result<Self> {
        let mut filter = Self { globs: Vec::new(), memory: cx.reservation() };
        for rule in rules {
            match rule {
                Rule::Include(glob) => filter.add(glob, Verdict::Search, cx)?,
                Rule::Exclude(glob) => filter.add(glob, Verdict::Skip, cx)?,
                Rule::ExcludeFrom(file) => {
                    let (text, _charge) = read_whole(file, cx)?;
                    let mut globs = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end);
                    globs.try_for_each(
                        |glob| if glob.is_empty() { Ok(()) } else { filter.add(glob, Verdict::Skip, cx) },
                    )?;
                }
            }
        }
        Ok(filter)
    }

    fn add(&mut self, glob: &[u8], verdict: Verdict, cx: &Context<'_>) -> Result<()> {
        self.memory.grow(size_of::<Pattern>() + 16 * glob.len())?;
        self.globs.push((Pattern::new(glob, Options::fnmatch(cx.charset))?, verdict));
        Ok(())
    }

    /// Whether `name` is skipped. A glob may match all of it, or what follows one of its slashes.
    pub(super) fn skips(&self, name: &[u8], task: Task<'_>) -> Result<bool> {
        for (glob, verdict) in self.globs.iter().rev() {
            let tails = memchr::memchr_iter(b'/', name).map(|slash| &name[slash + 1..]);
            for tail in std::iter::once(name).chain(tails.filter(|tail| !tail.starts_with(b"/"))) {
                if glob.matches(tail, task)? {
                    return Ok(*verdict == Verdict::Skip);
                }
            }
        }
        Ok(self.globs.first().is_some_and(|(_, verdict)| *verdict == Verdict::Search))
    }
}
