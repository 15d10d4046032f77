//! Runs a call's tasks (pipeline stages, background jobs) in turns on the calling thread, in a fixed order.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::time::Duration;

use crate::stack::{self, Coroutine, Suspender};
use crate::{Budget, Exit, Halt, Signal, Stop, StopKind};

/// The ticks in a turn. Turns are counted, not timed, so that a call's output does not depend on the machine.
const TURN: usize = 2048;
/// The tasks that may be alive at once.
const MOST_TASKS: usize = 1024;
/// How many tasks get their stacks free of charge, so that a pipeline runs under any limit of memory.
const FREE_TASKS: usize = 16;
/// The longest sleep between two looks at the cancel flag.
const NAP: Duration = Duration::from_millis(10);

/// Runs `root` as a task, and returns its result once it and every task that it started have ended.
///
/// A stop is left in the budget. This fails only if `root` could not be started.
pub fn run<T: 'static>(budget: &Rc<Budget>, root: impl FnOnce(Task<'_>) -> T + 'static) -> Result<T, Stop> {
    let scheduler = Rc::new(Scheduler {
        budget: Rc::clone(budget),
        live: RefCell::default(),
        ready: RefCell::default(),
        timers: RefCell::default(),
        last_id: Cell::new(0),
        ticks_left: Cell::new(TURN),
    });
    let result = Rc::new(Cell::new(None));
    let slot = Rc::clone(&result);
    let _cleanup = Cleanup(&scheduler);
    scheduler.spawn(Vec::new(), move |task| {
        slot.set(Some(root(task)));
        Ok(Exit::Code(0))
    })?;
    scheduler.drive();
    Ok(result.take().expect("the root task has ended"))
}

/// Runs the host's code, and makes a stop of a panic. A binding to another language unwinds with a stop of its own.
pub fn contain<T>(callback: impl FnOnce() -> T) -> Result<T, Stop> {
    catch_unwind(AssertUnwindSafe(callback)).map_err(|panic| {
        panic.downcast_ref::<Stop>().cloned().unwrap_or_else(|| {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Stop::new(StopKind::Host, format!("the host's code panicked: {}", text.unwrap_or("no message")))
        })
    })
}

struct Scheduler {
    budget: Rc<Budget>,
    live: RefCell<BTreeMap<u32, Job>>,
    ready: RefCell<VecDeque<Job>>,
    /// Sleeping tasks, by the call's elapsed time at which they wake and their id.
    timers: RefCell<BTreeMap<(Duration, u32), Job>>,
    last_id: Cell<u32>,
    ticks_left: Cell<usize>,
}

/// Frees the suspended tasks after a panic: they and the scheduler refer to each other.
struct Cleanup<'a>(&'a Scheduler);

impl Drop for Cleanup<'_> {
    fn drop(&mut self) {
        let coroutines: Vec<_> = self.0.live.take().values().map(|job| job.0.coroutine.take()).collect();
        stack::discard(coroutines);
        self.0.ready.take();
        self.0.timers.take();
    }
}

impl Scheduler {
    fn spawn(
        self: &Rc<Self>,
        ancestors: Vec<u32>,
        body: impl FnOnce(Task<'_>) -> Result<Exit, Halt> + 'static,
    ) -> Result<Job, Stop> {
        let alive = self.live.borrow().len();
        let stack_size = if alive < FREE_TASKS { 0 } else { stack::SIZE };
        if alive >= MOST_TASKS || stack_size > 0 && !self.budget.has_room(stack_size) {
            return Err(self.budget.over(format_args!("{alive} jobs at once; `wait` for some before starting more")));
        }
        let mut stack_charge = self.budget.reservation();
        if stack_size > 0 {
            stack_charge.grow(stack_size)?;
        }
        self.last_id.set(self.last_id.get().wrapping_add(1));
        let job = Job(Rc::new(JobState {
            id: self.last_id.get(),
            ancestors,
            scheduler: Rc::clone(self),
            coroutine: Cell::new(None),
            queued: Cell::new(false),
            signal: Cell::new(None),
            exit: Cell::new(None),
            waiters: Waiters::default(),
        }));
        let own = job.clone();
        let coroutine = Coroutine::new(move |suspender| {
            let _stack_charge = stack_charge;
            let task = Task { suspender, job: &own };
            own.finish(task.take_signal().and_then(|()| body(task)));
        });
        let coroutine = coroutine.map_err(|_| self.budget.over(format_args!("memory for more jobs")))?;
        job.0.coroutine.set(Some(coroutine));
        self.live.borrow_mut().insert(job.id(), job.clone());
        job.wake();
        Ok(job)
    }

    fn drive(&self) {
        loop {
            let next = self.ready.borrow_mut().pop_front();
            match next {
                Some(job) => {
                    job.0.queued.set(false);
                    job.0.coroutine.set(job.0.coroutine.take().and_then(Coroutine::resume));
                }
                None if self.live.borrow().is_empty() => return,
                None => self.idle(),
            }
        }
    }

    /// Waits for the next timer. After a stop it wakes every task instead, so that each unwinds.
    fn idle(&self) {
        if let Some(Err(stop)) = self.budget.cancel.poller().map(contain) {
            self.budget.stop(stop);
        }
        let next = self.timers.borrow().first_key_value().map(|((at, _), _)| *at);
        match (self.budget.check(), next) {
            (Ok(()), Some(at)) => {
                self.budget.clock().sleep(at.saturating_sub(self.budget.elapsed()).min(NAP));
                self.wake_sleepers();
            }
            (Ok(()), None) => {
                self.budget.stop(Stop::limit("the call would never end: its commands all wait for each other"));
            }
            (Err(_), _) => self.live.borrow().values().for_each(Job::wake),
        }
    }

    fn wake_sleepers(&self) {
        let timers = self.timers.borrow();
        if !timers.is_empty() {
            timers.range(..=(self.budget.elapsed(), u32::MAX)).for_each(|(_, job)| job.wake());
        }
    }
}

/// A task as other tasks see it.
#[derive(Clone)]
pub struct Job(Rc<JobState>);

struct JobState {
    id: u32,
    ancestors: Vec<u32>,
    scheduler: Rc<Scheduler>,
    coroutine: Cell<Option<Coroutine>>,
    queued: Cell<bool>,
    signal: Cell<Option<Signal>>,
    exit: Cell<Option<Exit>>,
    waiters: Waiters,
}

impl Job {
    /// A number that no other task of this call has. The root task is 1.
    pub fn id(&self) -> u32 {
        self.0.id
    }

    /// How the task ended, if it has.
    pub fn exit(&self) -> Option<Exit> {
        self.0.exit.get()
    }

    /// Sends a signal to the task and to all that it started. Each gets [`Halt::Killed`] once, when it next runs.
    pub fn kill(&self, signal: Signal) {
        let live = self.0.scheduler.live.borrow();
        for job in live.values().filter(|job| job.id() == self.id() || job.descends_from(self)) {
            job.interrupt(signal);
        }
    }

    /// Like [`kill`](Self::kill), for this task alone.
    pub fn interrupt(&self, signal: Signal) {
        self.0.signal.set(Some(signal));
        self.wake();
    }

    /// Whether `other` started this task, or started one that did.
    pub fn descends_from(&self, other: &Job) -> bool {
        self.0.ancestors.contains(&other.id())
    }

    fn wake(&self) {
        if self.exit().is_none() && !self.0.queued.replace(true) {
            self.0.scheduler.ready.borrow_mut().push_back(self.clone());
        }
    }

    fn finish(&self, result: Result<Exit, Halt>) {
        let scheduler = &self.0.scheduler;
        self.0.exit.set(Some(match result {
            Ok(exit) => exit,
            Err(Halt::Killed(signal)) => Exit::Signal(signal),
            Err(Halt::Stop(stop)) => Exit::Code(scheduler.budget.stop(stop).kind().status()),
        }));
        scheduler.live.borrow_mut().remove(&self.id());
        self.0.waiters.wake_all();
    }
}

/// The tasks that wait for one thing. A task may be woken for another reason, so it waits in a loop.
#[derive(Default)]
pub(crate) struct Waiters(RefCell<Vec<Job>>);

impl Waiters {
    pub(crate) fn add(&self, task: Task<'_>) {
        let mut waiters = self.0.borrow_mut();
        if waiters.iter().all(|job| job.id() != task.job.id()) {
            waiters.push(task.job.clone());
        }
    }

    pub(crate) fn wake_all(&self) {
        self.0.borrow_mut().drain(..).for_each(|job| job.wake());
    }
}

/// The running task. A method that returns [`Halt`] may let others run: hold no borrow of shared state across it.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    suspender: Suspender<'a>,
    job: &'a Job,
}

impl<'a> Task<'a> {
    /// The call's budget.
    #[inline]
    pub fn budget(self) -> &'a Rc<Budget> {
        &self.job.0.scheduler.budget
    }

    /// This task as others see it.
    pub fn job(self) -> &'a Job {
        self.job
    }

    /// Counts one step of a loop. Now and then it checks the budget and lets other tasks run.
    #[inline]
    pub fn tick(self) -> Result<(), Halt> {
        self.tick_by(1)
    }

    /// Counts `steps` steps at once. A step is up to a microsecond of work.
    #[inline]
    pub fn tick_by(self, steps: usize) -> Result<(), Halt> {
        let ticks_left = &self.job.0.scheduler.ticks_left;
        match ticks_left.get().checked_sub(steps) {
            Some(left) => {
                ticks_left.set(left);
                Ok(())
            }
            None => self.end_turn(),
        }
    }

    /// Checks the budget and lets every other task that can run have a turn.
    #[cold]
    pub fn end_turn(self) -> Result<(), Halt> {
        let scheduler = &self.job.0.scheduler;
        scheduler.ticks_left.set(TURN);
        scheduler.budget.cancel.poller().map(|poll| self.on_host(poll)).transpose()?;
        scheduler.budget.check()?;
        scheduler.wake_sleepers();
        if scheduler.ready.borrow().is_empty() {
            return Ok(());
        }
        self.job.wake();
        self.park(None)
    }

    /// Starts a task, which first runs when this one waits or ends its turn.
    pub fn spawn(self, body: impl FnOnce(Task<'_>) -> Result<Exit, Halt> + 'static) -> Result<Job, Stop> {
        let ancestors = self.job.0.ancestors.iter().copied().chain([self.job.id()]).collect();
        self.job.0.scheduler.spawn(ancestors, |task| task.unless_stopped().and_then(|()| body(task)))
    }

    /// Waits for a task to end.
    pub fn join(self, job: &Job) -> Result<Exit, Halt> {
        loop {
            if let Some(exit) = job.exit() {
                return self.unless_stopped().map(|()| exit);
            }
            job.0.waiters.add(self);
            self.park(None)?;
        }
    }

    /// Waits until one of `jobs` has ended and gives its index, or gives `None` after `timeout`.
    pub fn join_any(self, jobs: &[Job], timeout: Option<Duration>) -> Result<Option<usize>, Halt> {
        let deadline = self.deadline(timeout);
        loop {
            let ended = jobs.iter().position(|job| job.exit().is_some());
            if ended.is_some() || self.is_past(deadline) {
                return self.unless_stopped().map(|()| ended);
            }
            jobs.iter().for_each(|job| job.0.waiters.add(self));
            self.park(deadline)?;
        }
    }

    /// Lets `duration` pass.
    pub fn sleep(self, duration: Duration) -> Result<(), Halt> {
        self.join_any(&[], Some(duration)).map(drop)
    }

    /// Runs the host's code on the host's own stack, as a foreign runtime expects. A panic in it stops the call.
    pub fn on_host<T>(self, callback: impl FnOnce() -> T + Send) -> Result<T, Stop> {
        self.suspender.on_parent_stack(|| contain(callback)).map_err(|stop| self.budget().stop(stop))
    }

    pub(crate) fn deadline(self, timeout: Option<Duration>) -> Option<Duration> {
        timeout.map(|timeout| self.budget().elapsed().saturating_add(timeout))
    }

    pub(crate) fn is_past(self, deadline: Option<Duration>) -> bool {
        deadline.is_some_and(|deadline| self.budget().elapsed() >= deadline)
    }

    /// Suspends this task until it is woken, at `deadline` at the latest.
    pub(crate) fn park(self, deadline: Option<Duration>) -> Result<(), Halt> {
        let timers = &self.job.0.scheduler.timers;
        let timer = deadline.map(|at| (at, self.job.id()));
        timers.borrow_mut().extend(timer.map(|timer| (timer, self.job.clone())));
        self.suspender.suspend();
        if let Some(timer) = timer {
            timers.borrow_mut().remove(&timer);
        }
        self.unless_stopped()?;
        self.take_signal()
    }

    fn unless_stopped(self) -> Result<(), Halt> {
        self.budget().stopped().map_or(Ok(()), |stop| Err(stop.clone().into()))
    }

    fn take_signal(self) -> Result<(), Halt> {
        self.job.0.signal.take().map_or(Ok(()), |signal| Err(Halt::Killed(signal)))
    }
}
