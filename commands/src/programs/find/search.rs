//! Walks the tree, and evaluates the expression of `find` on each file.

use wentle_runtime::grow_stack;
use wentle_vfs::{Errno, Kind, Metadata, Time};

use super::exec::{Batch, Manner};
use super::expression::{Action, Destination, Expression, Settings, Test};
use super::format::{Subject, kind_letter};
use super::long::Columns;
use super::outputs::Outputs;
use crate::common::identity::notice_system_walk;
use crate::common::time::Zone;
use crate::common::walk::{Links, Visit, Walk};
use crate::{Context, Output, Result, bytes};

pub(super) struct Search<'s, 'a> {
    pub cx: &'s mut Context<'a>,
    settings: &'s Settings,
    references: Vec<i128>,
    outputs: Outputs<'a>,
    /// One for each command.
    batches: Vec<Batch>,
    columns: Columns,
    zone: Zone,
    started: Time,
    /// Whether what a directory's listing said of its files may be out of date.
    may_have_changed: bool,
    is_incomplete: bool,
    pub has_quit: bool,
}

/// The file that the expression is being evaluated on.
struct Candidate<'w, 'a> {
    walk: &'w mut Walk<'a>,
    /// What the walk knows, which is enough for the type.
    listed: Metadata,
    stat: Stat,
}

/// The real tool calls `stat` once for a file, and only when a test needs it.
#[derive(Clone, Copy)]
enum Stat {
    NotCalled,
    Gave(Metadata),
    Failed,
}

impl<'s, 'a> Search<'s, 'a> {
    pub fn new(cx: &'s mut Context<'a>, settings: &'s Settings, references: Vec<i128>, outputs: Outputs<'a>) -> Self {
        Self {
            settings,
            references,
            outputs,
            batches: settings.commands.iter().map(|_| Batch::default()).collect(),
            columns: Columns::default(),
            zone: cx.zone(),
            started: cx.now(),
            may_have_changed: false,
            is_incomplete: false,
            has_quit: false,
            cx,
        }
    }

    pub fn search(&mut self, root: &[u8], expression: &Expression) -> Result<()> {
        let mut walk = Walk::new(self.cx.fs, root, self.settings.links);
        let mut depth = usize::MAX;
        while !self.has_quit
            && let Some(visit) = walk.advance()?
        {
            if std::mem::replace(&mut depth, walk.depth()) != walk.depth() {
                self.flush_batches(|is_local| is_local)?;
            }
            if let Some(stat) = self.admit(&mut walk, visit)?
                && let Some(&listed) = walk.metadata().filter(|_| depth >= self.settings.min_depth)
            {
                self.evaluate(expression, &mut Candidate { walk: &mut walk, listed, stat })?;
            }
        }
        // A real machine always has some directory there that an ordinary user may not read.
        let is_exhaustive = self.settings.max_depth.is_none() && !self.settings.stays_on_disk;
        self.is_incomplete |= !root.is_empty() && !self.has_quit && notice_system_walk(self.cx, root) && is_exhaustive;
        Ok(())
    }

    /// Runs the commands that still wait, and gives the exit status.
    pub fn finish(mut self) -> Result<u8> {
        self.flush_batches(|_| true)?;
        self.outputs.close(self.cx)?;
        if !self.batches.is_empty() && self.cx.fs.enter(b".")? == Err(Errno::Denied) {
            self.cx.error("Failed to restore initial working directory: Permission denied")?;
        }
        Ok(self.cx.status().max((self.is_incomplete || self.batches.iter().any(|batch| batch.has_failed)).into()))
    }

    fn flush_batches(&mut self, which: fn(bool) -> bool) -> Result<()> {
        let commands = self.settings.commands.iter().zip(&mut self.batches);
        commands.filter(|(command, _)| which(command.is_local)).try_for_each(|(one, batch)| one.flush(self.cx, batch))
    }

    /// Reports what went wrong with a visit, and gives what is known of its file if that is to be tested.
    fn admit(&mut self, walk: &mut Walk<'a>, visit: Visit) -> Result<Option<Stat>> {
        let known = walk.metadata().copied().map(Stat::Gave);
        let depth_first = self.settings.depth_first;
        Ok(match visit {
            Visit::Leaf if walk.depth() > 0 => Some(Stat::NotCalled),
            Visit::Leaf | Visit::Dangling => known,
            Visit::Enter => {
                if Some(walk.depth()) == self.settings.max_depth {
                    walk.prune();
                }
                known.filter(|_| !depth_first)
            }
            Visit::Leave => known.filter(|_| depth_first),
            Visit::Unreadable(errno) => {
                self.report(walk, errno)?;
                known.filter(|_| depth_first)
            }
            Visit::Cycle => {
                let [here, start] =
                    [walk.path(), walk.cycle_start().unwrap_or_default()].map(|p| self.cx.charset.quote(p));
                let message =
                    format!("File system loop detected; {here} is part of the same file system loop as {start}.");
                self.cx.error(message).map(|()| None)?
            }
            Visit::Missing(errno) => match walk.entry().map(|entry| entry.metadata.kind) {
                Some(Kind::File) => Some(Stat::NotCalled),
                Some(Kind::Link) if self.settings.links != Links::Always => Some(Stat::NotCalled),
                kind => {
                    self.report(walk, errno)?;
                    (kind.is_some() && errno != Errno::Loop).then_some(Stat::Failed)
                }
            },
        })
    }

    fn report(&mut self, walk: &Walk<'a>, errno: Errno) -> Result<()> {
        if errno == Errno::NotFound && self.settings.ignores_vanished && walk.depth() > 0 {
            return Ok(());
        }
        self.cx.error(bytes![self.cx.charset.quote(walk.path()), ": ", errno])
    }

    fn stat(&mut self, file: &mut Candidate<'_, 'a>) -> Result<Option<Metadata>> {
        if let Stat::NotCalled = file.stat {
            let is_current = !self.may_have_changed && file.walk.entry().is_some_and(|entry| entry.is_reachable());
            file.stat = match if is_current { Ok(file.listed) } else { file.walk.stat_again()? } {
                Ok(metadata) => Stat::Gave(metadata),
                Err(errno) => self.report(file.walk, errno).map(|()| Stat::Failed)?,
            };
        }
        Ok(if let Stat::Gave(metadata) = file.stat { Some(metadata) } else { None })
    }

    fn evaluate(&mut self, expression: &Expression, file: &mut Candidate<'_, 'a>) -> Result<bool> {
        let (parts, decisive) = match expression {
            Expression::Test(test) => return self.test(test, file),
            Expression::Action(action) => return self.act(action, file),
            Expression::Not(inner) => return Ok(!self.evaluate(inner, file)?),
            Expression::All(parts) => (parts, Some(false)),
            Expression::Any(parts) => (parts, Some(true)),
            Expression::Each(parts) => (parts, None),
        };
        self.cx.task.tick_by(parts.len())?;
        grow_stack(|| {
            let mut holds = true;
            for part in parts {
                holds = self.evaluate(part, file)?;
                if Some(holds) == decisive || self.has_quit {
                    break;
                }
            }
            Ok(holds)
        })
    }

    fn test(&mut self, test: &Test, file: &mut Candidate<'_, 'a>) -> Result<bool> {
        let (fs, task) = (self.cx.fs, self.cx.task);
        Ok(match test {
            Test::Always(truth) => *truth,
            Test::Name(pattern) => pattern.matches(file.walk.name(), task)?,
            Test::Path(pattern) => pattern.matches(file.walk.path(), task)?,
            Test::Regex(regex) => regex.is_match(file.walk.path(), task)?,
            Test::Type(letters) => letters.contains(&kind_letter(file.listed.kind)),
            Test::OtherType(letters) => self.other_kind(file)?.is_some_and(|kind| letters.contains(&kind_letter(kind))),
            Test::May(permission) => fs.may(file.walk.path(), *permission)?.is_ok(),
            Test::Attribute(attribute) => self.stat(file)?.is_some_and(|stat| attribute.holds(&stat, &self.references)),
            Test::Target(_) if !file.listed.is_link() => false,
            Test::Target(pattern) => match fs.read_link(file.walk.path())? {
                Ok(target) => pattern.matches(&target, task)?,
                Err(errno) => self.report(file.walk, errno).map(|()| false)?,
            },
            Test::Empty => match self.stat(file)? {
                Some(stat) if stat.is_dir() => match file.walk.read_dir()? {
                    Ok(entries) => entries.is_empty(),
                    Err(errno) => self.report(file.walk, errno).map(|()| false)?,
                },
                stat => stat.is_some_and(|stat| stat.is_file() && stat.size == 0),
            },
        })
    }

    /// The type of a link's target if the walk does not follow it, and of the link if it does.
    fn other_kind(&mut self, file: &mut Candidate<'_, 'a>) -> Result<Option<Kind>> {
        if matches!(file.stat, Stat::Failed) || self.may_have_changed && self.stat(file)?.is_none() {
            return Ok(None);
        }
        let (fs, walk) = (self.cx.fs, &*file.walk);
        if walk.entry().is_some_and(|entry| entry.is_reachable() && !entry.metadata.is_link()) {
            return Ok(Some(file.listed.kind));
        }
        match if walk.follows() { fs.lstat(walk.path())? } else { fs.stat(walk.path())? } {
            Ok(other) => Ok(Some(other.kind)),
            Err(Errno::NotFound | Errno::NotDirectory | Errno::Loop) => Ok(Some(file.listed.kind)),
            Err(errno) => self.report(walk, errno).map(|()| None),
        }
    }

    fn act(&mut self, action: &Action, file: &mut Candidate<'_, 'a>) -> Result<bool> {
        match *action {
            Action::Print(to, end) => {
                self.outputs
                    .print(self.cx, to, |out| out.write(file.walk.path()).and_then(|()| out.write_byte(end)))?;
            }
            Action::Printf(to, ref format) => {
                let Some(stat) = (if format.needs_stat { self.stat(file)? } else { Some(file.listed) }) else {
                    return Ok(false);
                };
                if format.wants_context() {
                    let name = self.cx.charset.quote(file.walk.path());
                    self.cx.error(format!("getfilecon failed: {name}: Operation not supported"))?;
                }
                self.describe(to, file.walk, stat, |_, out, subject| format.print(out, subject))?;
            }
            Action::List(to) => {
                let (Some(stat), now) = (self.stat(file)?, self.started) else { return Ok(false) };
                self.describe(to, file.walk, stat, |columns, out, subject| columns.print(out, subject, now))?;
            }
            Action::Run(index) => {
                let command = &self.settings.commands[index];
                if command.manner != Manner::Batched || command.is_local {
                    self.may_have_changed = true;
                    file.walk.expect_changes();
                }
                return command.apply(self.cx, file.walk, &mut self.batches[index]);
            }
            Action::Delete => return self.delete(file),
            Action::Prune if !self.settings.depth_first && self.stat(file)?.is_none() => return Ok(false),
            Action::Prune => file.walk.prune(),
            Action::Quit => self.has_quit = true,
        }
        Ok(true)
    }

    fn describe(
        &mut self,
        to: Destination,
        walk: &Walk<'a>,
        metadata: Metadata,
        print: impl FnOnce(&mut Columns, &mut Output<'a>, &Subject<'_>) -> Result<()>,
    ) -> Result<()> {
        let subject = Subject { fs: self.cx.fs, zone: &self.zone, walk, metadata };
        self.outputs.print(self.cx, to, |out| print(&mut self.columns, out, &subject))
    }

    fn delete(&mut self, file: &Candidate<'_, 'a>) -> Result<bool> {
        let (fs, path) = (self.cx.fs, file.walk.path());
        if path == b"." {
            return Ok(true);
        }
        self.may_have_changed = true;
        match if file.listed.is_dir() { fs.remove_dir(path)? } else { fs.remove_file(path)? } {
            Ok(()) => Ok(true),
            Err(Errno::NotFound) if self.settings.ignores_vanished => Ok(true),
            Err(errno) => {
                self.cx.error(bytes!["cannot delete ", self.cx.charset.quote(path), ": ", errno]).map(|()| false)
            }
        }
    }
}
