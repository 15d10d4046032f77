//! What stands in for processes: a number that `kill` can name, and what is to be done about each signal.
//!
//! A task holds one process, or several inside one another, since `( … )` and `$(…)` run on their parent's task.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::{Rc, Weak};

use foldhash::HashMap;
use wentle_runtime::{Job, Signal, Stop, Task};

use super::signal::{self, Action, Signals};

/// The live processes of a call.
struct Table {
    last_pid: Cell<u32>,
    live: RefCell<HashMap<u32, Weak<Process>>>,
}

/// A shell, a subshell, or a program that runs beside them.
pub struct Process {
    pub pid: u32,
    table: Rc<Table>,
    job: OnceCell<Job>,
    caught: Cell<Signals>,
    ignored: Cell<Signals>,
    /// Those that have arrived and wait for the end of the running command.
    pending: Cell<Signals>,
    /// Whether `wait` is running, which a caught signal interrupts.
    is_waiting: Cell<bool>,
}

/// What a process does about a signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disposition {
    Default,
    Ignore,
    Catch,
}

impl Process {
    /// The shell of a call.
    pub fn first(pid: u32) -> Rc<Self> {
        Self::enter(Rc::new(Table { last_pid: Cell::new(pid), live: RefCell::default() }), pid, Signals::default())
    }

    /// A child, which ignores what this process ignores.
    pub fn child(&self) -> Rc<Self> {
        Self::enter(Rc::clone(&self.table), self.take_pid(), self.ignored.get())
    }

    fn enter(table: Rc<Table>, pid: u32, ignored: Signals) -> Rc<Self> {
        let process = Rc::new(Self {
            pid,
            table,
            job: OnceCell::new(),
            caught: Cell::default(),
            ignored: Cell::new(ignored),
            pending: Cell::default(),
            is_waiting: Cell::new(false),
        });
        process.table.live.borrow_mut().insert(pid, Rc::downgrade(&process));
        process
    }

    /// A number for a child that nothing can signal, because it is over before its number is known.
    pub fn take_pid(&self) -> u32 {
        self.table.last_pid.set(self.next_pid());
        self.table.last_pid.get()
    }

    pub fn next_pid(&self) -> u32 {
        self.table.last_pid.get().wrapping_add(1)
    }

    /// Says which task the process runs on.
    pub fn run_on(&self, job: &Job) {
        self.job.get_or_init(|| job.clone());
    }

    /// The live process of this call that has the number `pid`.
    pub fn find(&self, pid: u32) -> Option<Rc<Self>> {
        self.table.live.borrow().get(&pid)?.upgrade()
    }

    pub fn disposition(&self, signal: Signal) -> Disposition {
        if self.caught.get().contains(signal) {
            Disposition::Catch
        } else if self.ignored.get().contains(signal) {
            Disposition::Ignore
        } else {
            Disposition::Default
        }
    }

    pub fn set_disposition(&self, signal: Signal, disposition: Disposition) {
        let update = |set: &Cell<Signals>, member: Disposition| {
            let is_member = disposition == member && signal != Signal::KILL;
            set.update(|set| if is_member { set.with(signal) } else { set.without(signal) });
        };
        update(&self.caught, Disposition::Catch);
        update(&self.ignored, Disposition::Ignore);
    }

    pub fn ignored(&self) -> Signals {
        self.ignored.get()
    }

    /// Stops catching signals, as `execve` does.
    pub fn forget_handlers(&self) {
        self.caught.take();
    }

    #[inline]
    pub fn pending(&self) -> Signals {
        self.pending.get()
    }

    /// Takes the lowest of the pending signals.
    pub fn take_pending(&self) -> Option<Signal> {
        let signal = self.pending.get().lowest()?;
        self.pending.update(|pending| pending.without(signal));
        Some(signal)
    }

    /// Runs `wait` so that a caught signal ends it with [`Halt::Killed`](wentle_runtime::Halt::Killed).
    pub fn interruptibly<T>(&self, wait: impl FnOnce() -> T) -> T {
        self.is_waiting.set(true);
        let result = wait();
        self.is_waiting.set(false);
        result
    }

    /// Delivers a signal that the task `sender` sends.
    pub fn receive(&self, signal: Signal, sender: Task<'_>) -> Result<(), Stop> {
        let is_caught = match (self.disposition(signal), signal::default_action(signal)) {
            (Disposition::Ignore, _) | (Disposition::Default, Action::Nothing) => return Ok(()),
            (Disposition::Default, Action::Suspend) => return Err(Stop::unsupported("suspending a process", "")),
            (Disposition::Default, Action::Terminate) => false,
            (Disposition::Catch, _) => true,
        };
        self.pending.update(|pending| pending.with(signal));
        match self.job.get().filter(|job| job.id() != sender.job().id()) {
            Some(_) if is_caught && !self.is_waiting.get() => {}
            Some(job) if is_caught || sender.job().descends_from(job) => job.interrupt(signal),
            // Its children go with it: the call would otherwise last as long as the `sleep` of a killed subshell.
            Some(job) => job.kill(signal),
            None => {}
        }
        Ok(())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.table.live.borrow_mut().remove(&self.pid);
    }
}
