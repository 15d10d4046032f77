//! Runs calls as `record.py` runs them: on the fixture, in its directory and zone, at its moment.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use wentle::{Clock, Effect, Hook, Outcome, Request, Shell, Store, Verdict};

use super::fixture::{Changes, Fixture};
use super::home::{self, Home};
use crate::error::Result;

// As in reference/tools.py.
const CWD: &str = "/home/agent/project";
const ZONE: &str = "Europe/Berlin";
const NOW: Duration = Duration::from_secs(1_781_517_600);

/// Room for a debug build on a busy machine.
const TIMEOUT: Duration = Duration::from_secs(60);

/// What a call did.
pub struct Played {
    pub outcome: Outcome,
    /// As the store has them after the commit, whatever the outcome says.
    pub changes: Changes,
    /// Empty unless the stage watches them.
    pub commands: Vec<Command>,
    /// All that the hooks were asked about. Empty likewise.
    pub effects: Vec<Effect>,
}

/// A command that ran, with its arguments expanded.
pub struct Command {
    pub name: String,
    pub args: Vec<Vec<u8>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Watch {
    Nothing,
    Commands,
}

/// One thread's place to run calls. Each call runs on a fork of the fixture, and a fork serves until a call commits to it.
pub struct Stage<'a> {
    fixture: &'a Fixture,
    watch: Watch,
    original: Store,
    pristine: Home,
    untouched_fork: Option<Store>,
}

impl<'a> Stage<'a> {
    pub fn new(fixture: &'a Fixture, watch: Watch) -> Result<Self> {
        Self::on(in_memory(fixture)?, fixture, watch)
    }

    /// `original` holds the fixture, and other stages may share it.
    pub fn on(original: Store, fixture: &'a Fixture, watch: Watch) -> Result<Self> {
        let pristine = Home::list(&original.snapshot()?)?;
        Ok(Self { fixture, watch, original, pristine, untouched_fork: None })
    }

    pub fn play(&mut self, call: &str) -> Result<Played> {
        let fork = self.untouched_fork.take().map_or_else(|| self.fork(), Ok)?;
        let before = fork.snapshot()?.number();
        let log = Arc::new(CommandLog::default());
        let mut builder = Shell::builder(fork.clone()).cwd(CWD).zone(ZONE).max_output(0).timeout(TIMEOUT);
        builder = builder.clock(Arc::new(HastyClock { start: Instant::now(), slept: Mutex::default() }));
        if self.watch == Watch::Commands {
            builder = builder.hook(Arc::clone(&log));
        }
        let outcome = builder.build()?.run(call)?;
        let after = fork.snapshot()?;
        let changes = if after.number() == before {
            self.untouched_fork = Some(fork);
            Changes::new()
        } else {
            Home::list(&after)?.changes(&self.pristine, self.fixture)?
        };
        let (commands, effects) = std::mem::take(&mut *log.0.lock().unwrap_or_else(PoisonError::into_inner));
        Ok(Played { outcome, changes, commands, effects })
    }

    /// A shell such as each call starts in.
    pub fn shell(&self) -> Result<Shell> {
        Ok(Shell::builder(self.original.clone()).cwd(CWD).zone(ZONE).build()?)
    }

    fn fork(&self) -> Result<Store> {
        static FORKS: AtomicU64 = AtomicU64::new(1);
        Ok(self.original.fork(&format!("case-{}", FORKS.fetch_add(1, Ordering::Relaxed)))?)
    }
}

fn in_memory(fixture: &Fixture) -> Result<Store> {
    Ok(home::create(fixture, (SystemTime::UNIX_EPOCH + NOW).into())?)
}

/// Makes a store at `db` that holds the fixture, unless there is one already.
pub fn create_at(db: &Path, fixture: &Fixture) -> Result<Store> {
    in_memory(fixture)?.copy_to(db, |_| {})?;
    Ok(Store::open_existing(db)?)
}

#[derive(Default)]
struct CommandLog(Mutex<(Vec<Command>, Vec<Effect>)>);

impl Hook for CommandLog {
    fn before(&self, request: &Request) -> Verdict {
        let (commands, effects) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !request.is_late() {
            commands.push(Command { name: request.name().to_owned(), args: request.args().to_vec() });
        }
        effects.extend_from_slice(request.effects());
        Verdict::Allow
    }
}

/// Shows the recordings' moment, and skips ahead in place of sleeping.
struct HastyClock {
    start: Instant,
    slept: Mutex<Duration>,
}

impl Clock for HastyClock {
    fn now(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + NOW
    }

    fn elapsed(&self) -> Duration {
        self.start.elapsed().saturating_add(*self.slept.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn sleep(&self, duration: Duration) {
        let mut slept = self.slept.lock().unwrap_or_else(PoisonError::into_inner);
        *slept = slept.saturating_add(duration);
    }
}
