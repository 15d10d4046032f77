//! Tasks, pipes and stacks, working together.

use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use wentle_runtime::{
    BrokenPipe, Budget, Cancel, Exit, Halt, Limits, ManualClock, Signal, StopKind, Task, grow_stack, pipe, run,
};

fn budget() -> Rc<Budget> {
    Budget::new(Limits::default(), Arc::new(ManualClock::new(SystemTime::UNIX_EPOCH)), Cancel::new())
}

fn stop_of(root: impl FnOnce(Task<'_>) -> Result<(), Halt> + 'static) -> StopKind {
    let budget = budget();
    assert!(run(&budget, root).unwrap().is_err());
    budget.stopped().unwrap().kind()
}

#[test]
fn a_pipe_carries_more_than_it_holds() {
    let sent: Vec<u8> = (0..300_000u32).map(|n| (n % 251) as u8).collect();
    let copy = sent.clone();
    let received = run(&budget(), |task| {
        let (reader, writer) = pipe();
        task.spawn(move |task| writer.write(task, &copy).map(|_| Exit::Code(0))).unwrap();
        let mut received = Vec::new();
        while reader.read(task, &mut received, 7001).unwrap() > 0 {}
        received
    });
    assert_eq!(received.unwrap(), sent);
}

#[test]
fn a_writer_learns_that_its_reader_is_gone() {
    let result = run(&budget(), |task| {
        let (reader, writer) = pipe();
        task.spawn(move |task| reader.read(task, &mut Vec::new(), 1).map(|_| Exit::Code(0))).unwrap();
        writer.write(task, &[0; 200_000])
    });
    assert_eq!(result, Ok(Ok(Err(BrokenPipe))));
}

#[test]
fn a_signal_ends_a_busy_task_and_those_it_started() {
    fn spin(task: Task<'_>) -> Result<Exit, Halt> {
        loop {
            task.tick()?;
        }
    }
    let exit = run(&budget(), |task| {
        let job = task.spawn(|task| task.spawn(spin).map_err(Halt::from).and_then(|_| spin(task))).unwrap();
        task.end_turn().unwrap();
        job.kill(Signal::TERM);
        task.join(&job)
    });
    assert_eq!(exit, Ok(Ok(Exit::Signal(Signal::TERM))));
}

#[test]
fn the_shorter_sleep_ends_first() {
    let first = run(&budget(), |task| {
        let sleeper =
            |seconds| task.spawn(move |task| task.sleep(Duration::from_secs(seconds)).map(|()| Exit::Code(0)));
        task.join_any(&[sleeper(2).unwrap(), sleeper(1).unwrap()], None)
    });
    assert_eq!(first, Ok(Ok(Some(1))));
}

#[test]
fn a_sleep_ends_at_the_time_limit() {
    assert_eq!(stop_of(|task| task.sleep(Duration::MAX)), StopKind::Time);
}

#[test]
fn a_deadlock_is_a_stop() {
    let stop = stop_of(|task| {
        let (reader, _writer) = pipe();
        reader.read(task, &mut Vec::new(), 1).map(drop)
    });
    assert_eq!(stop, StopKind::Limit);
}

#[test]
fn a_panic_in_the_hosts_code_is_a_stop() {
    assert_eq!(stop_of(|task| Ok(task.on_host(|| panic!("broken hook"))?)), StopKind::Host);
}

#[test]
fn a_task_can_wait_and_call_the_host_from_deep_in_a_recursion() {
    fn descend(task: Task<'_>, depth: u32) -> u32 {
        let ballast = std::hint::black_box([1u8; 4096]);
        if depth == 0 {
            task.sleep(Duration::from_secs(1)).unwrap();
            return task.on_host(|| 7).unwrap();
        }
        grow_stack(|| descend(task, depth - 1)) + u32::from(ballast[0])
    }
    assert_eq!(run(&budget(), |task| descend(task, 3000)), Ok(3007));
}
