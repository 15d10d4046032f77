//! What one call may spend, and the stop that follows when it has.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use crate::{Cancel, Clock, Stop, StopKind, SystemClock, stack};

/// The limits of one call.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// Elapsed time, without the time spent waiting for hooks.
    pub time: Duration,
    /// Bytes held at once: variables, buffers, stacks and content that is not yet committed.
    pub memory: usize,
    /// Commands run.
    pub commands: u64,
    /// Bytes written to files.
    pub written: u64,
    /// Shell functions, scripts and substitutions inside one another.
    pub depth: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { time: Duration::from_secs(10), memory: 256 << 20, commands: 1_000_000, written: 1 << 30, depth: 2000 }
    }
}

/// The account of one call. Its first stop is final: every later check gives that stop again.
pub struct Budget {
    limits: Limits,
    clock: Arc<dyn Clock>,
    pub(crate) cancel: Cancel,
    /// The clock's reading at the start, moved forward by each pause.
    start: Cell<Duration>,
    memory: Cell<usize>,
    commands: Cell<u64>,
    written: Cell<u64>,
    stop: OnceCell<Stop>,
}

impl Budget {
    /// Starts the account, and with it the time limit.
    pub fn new(limits: Limits, clock: Arc<dyn Clock>, cancel: Cancel) -> Rc<Self> {
        Rc::new(Self {
            limits,
            start: Cell::new(clock.elapsed()),
            clock,
            cancel,
            memory: Cell::new(0),
            commands: Cell::new(0),
            written: Cell::new(0),
            stop: OnceCell::new(),
        })
    }

    /// An account for the host's own work, which no limit stops.
    pub fn unlimited() -> Rc<Self> {
        let limits = Limits {
            time: Duration::MAX,
            memory: usize::MAX,
            commands: u64::MAX,
            written: u64::MAX,
            depth: usize::MAX,
        };
        Self::new(limits, Arc::new(SystemClock), Cancel::new())
    }

    /// The limits that this account is held to.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// The call's clock.
    pub fn clock(&self) -> &dyn Clock {
        &*self.clock
    }

    /// The time that the call has used.
    pub fn elapsed(&self) -> Duration {
        self.clock.elapsed().saturating_sub(self.start.get())
    }

    /// Stops the call, and returns its first stop, which may be an earlier one.
    pub fn stop(&self, stop: Stop) -> Stop {
        self.stop.get_or_init(|| stop).clone()
    }

    /// The call's stop, if it has one.
    pub fn stopped(&self) -> Option<&Stop> {
        self.stop.get()
    }

    /// Fails if the call is stopped, cancelled or out of time. It reads the clock and never yields;
    /// inner loops use [`Task::tick`](crate::Task::tick).
    pub fn check(&self) -> Result<(), Stop> {
        if let Some(stop) = self.stopped() {
            return Err(stop.clone());
        }
        if self.cancel.is_cancelled() {
            return Err(self.stop(Stop::new(StopKind::Cancelled, "the call was cancelled")));
        }
        if self.elapsed() > self.limits.time {
            let seconds = self.limits.time.as_secs_f64();
            let message = format!("the call reached its time limit of {seconds} s; split the work into smaller calls");
            return Err(self.stop(Stop::new(StopKind::Time, message)));
        }
        Ok(())
    }

    /// Runs `wait` without counting its time: a person may take minutes to approve a command.
    pub fn paused<T>(&self, wait: impl FnOnce() -> T) -> T {
        let before = self.clock.elapsed();
        let result = wait();
        self.start.set(self.start.get() + self.clock.elapsed().saturating_sub(before));
        result
    }

    /// Counts one command.
    #[inline]
    pub fn count_command(&self) -> Result<(), Stop> {
        self.commands.set(self.commands.get() + 1);
        let most = self.limits.commands;
        if self.commands.get() <= most {
            return Ok(());
        }
        Err(self.over(format_args!("{most} commands; give one command many files, or split the work")))
    }

    /// Counts bytes that are about to be written to a file.
    pub fn count_written(&self, bytes: u64) -> Result<(), Stop> {
        self.written.set(self.written.get().saturating_add(bytes));
        if self.written.get() <= self.limits.written {
            return Ok(());
        }
        Err(self.over(format_args!("{} written to files; write less in one call", size(self.limits.written))))
    }

    /// Fails if shell functions, scripts and substitutions may not be nested `depth` deep.
    pub fn check_depth(&self, depth: usize) -> Result<(), Stop> {
        let most = self.limits.depth;
        if depth <= most {
            return Ok(());
        }
        Err(self.over(format_args!("{most} levels of nesting; look for recursion that never ends")))
    }

    /// Fails unless `bytes` more would fit in memory. Ask before building a value that is not kept for long.
    #[inline]
    pub fn fits(&self, bytes: usize) -> Result<(), Stop> {
        if self.has_room(bytes) {
            return Ok(());
        }
        let most = size(self.limits.memory as u64);
        Err(self.over(format_args!("{most} of memory; work on less data at once, or stream it through a pipe")))
    }

    /// Charges memory that is about to be allocated. A [`Reservation`] gives it back by itself.
    #[inline]
    pub fn charge(&self, bytes: usize) -> Result<(), Stop> {
        self.fits(bytes)?;
        self.memory.set(self.memory.get().saturating_add(bytes));
        Ok(())
    }

    /// Gives back memory that was [charged](Self::charge).
    #[inline]
    pub fn release(&self, bytes: usize) {
        self.memory.set(self.memory.get().saturating_sub(bytes));
    }

    /// An empty reservation of memory.
    pub fn reservation(self: &Rc<Self>) -> Reservation {
        Reservation { budget: Rc::clone(self), bytes: 0 }
    }

    /// Runs one level of a recursion that only memory bounds, on more stack if little is left.
    #[inline]
    pub fn deeper<T, E: From<Stop>>(&self, level: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        if stack::has_room() {
            return level();
        }
        if !self.has_room(stack::SIZE) {
            let most = size(self.limits.memory as u64);
            return Err(self.over(format_args!("{most} of memory in a deep recursion; check that it ends")).into());
        }
        self.charge(stack::SIZE)?;
        let result = stack::on_new_stack(level);
        self.release(stack::SIZE);
        result
    }

    #[inline]
    pub(crate) fn has_room(&self, bytes: usize) -> bool {
        self.memory.get().saturating_add(bytes) <= self.limits.memory
    }

    #[cold]
    pub(crate) fn over(&self, limit: std::fmt::Arguments<'_>) -> Stop {
        self.stop(Stop::limit(format!("the call reached its limit of {limit}")))
    }
}

fn size(bytes: u64) -> String {
    if bytes > 0 && bytes.is_multiple_of(1 << 20) { format!("{} MiB", bytes >> 20) } else { format!("{bytes} bytes") }
}

/// Memory that is charged to a budget until this is dropped.
pub struct Reservation {
    budget: Rc<Budget>,
    bytes: usize,
}

impl Reservation {
    /// Charges `bytes` more.
    #[inline]
    pub fn grow(&mut self, bytes: usize) -> Result<(), Stop> {
        self.budget.charge(bytes)?;
        self.bytes += bytes;
        Ok(())
    }

    /// Gives back `bytes`.
    #[inline]
    pub fn shrink(&mut self, bytes: usize) {
        let bytes = bytes.min(self.bytes);
        self.budget.release(bytes);
        self.bytes -= bytes;
    }

    /// Charges or gives back, so that `bytes` are held.
    #[inline]
    pub fn resize(&mut self, bytes: usize) -> Result<(), Stop> {
        self.shrink(self.bytes.saturating_sub(bytes));
        self.grow(bytes - self.bytes)
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.budget.release(self.bytes);
    }
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;
    use crate::ManualClock;

    fn budget(limits: Limits) -> (Rc<Budget>, Arc<ManualClock>) {
        let clock = Arc::new(ManualClock::new(SystemTime::UNIX_EPOCH));
        (Budget::new(limits, clock.clone(), Cancel::new()), clock)
    }

    #[test]
    fn a_pause_does_not_count_as_time() {
        let (budget, clock) = budget(Limits::default());
        budget.paused(|| clock.advance(Duration::from_secs(600)));
        assert_eq!(budget.check(), Ok(()));
        clock.advance(Duration::from_secs(11));
        assert_eq!(budget.check().unwrap_err().kind(), StopKind::Time);
    }

    #[test]
    fn a_reservation_gives_its_memory_back() {
        let (budget, _) = budget(Limits { memory: 100, ..Limits::default() });
        budget.reservation().grow(80).unwrap();
        let mut held = budget.reservation();
        held.resize(90).unwrap();
        held.resize(30).unwrap();
        assert_eq!(budget.fits(70), Ok(()));
        assert!(budget.fits(71).is_err());
    }

    #[test]
    fn the_first_stop_is_final() {
        let (budget, _) = budget(Limits { commands: 0, memory: 0, ..Limits::default() });
        let first = budget.count_command().unwrap_err();
        assert_eq!(budget.charge(1), Err(first.clone()));
        assert_eq!(budget.check(), Err(first));
    }

    #[test]
    fn endless_recursion_ends_at_the_memory_limit() {
        fn recurse(budget: &Budget, depth: u64) -> Result<u64, Stop> {
            budget.deeper(|| Ok(recurse(budget, std::hint::black_box(depth + 1))? + 1))
        }
        let (budget, _) = budget(Limits { memory: 16 << 20, ..Limits::default() });
        assert!(recurse(&budget, 0).unwrap_err().message().contains("deep recursion"));
    }
}
