//! Calls as futures.

use std::time::Duration;

use tokio::sync::mpsc;
use wentle::{AsyncShell, CallOptions, Cancel, StopKind};

use crate::support::after;

fn shell() -> AsyncShell {
    // Longer than any test may take, so that only a cancel can end an endless call.
    AsyncShell::new(after("").timeout(Duration::from_secs(3600)).max_commands(u64::MAX).build().unwrap())
}

#[tokio::test]
async fn dropping_the_future_cancels_the_call_and_no_other() {
    let (shell, shared) = (shell(), Cancel::new());
    for endless in ["while :; do :; done", "sleep 3000"] {
        let (tell, mut told) = mpsc::unbounded_channel();
        let options = CallOptions::new().cancel(shared.clone()).on_output(move |_, _| {
            tell.send(()).unwrap();
            Ok(())
        });
        tokio::select! {
            outcome = shell.run_with(format!("x=1; touch file; echo started; {endless}"), options) => panic!("{outcome:?}"),
            started = told.recv() => assert!(started.is_some()),
        }
        let next = shell.run_with("echo \"[$x]\"; ls", CallOptions::new().cancel(shared.clone()));
        assert_eq!(next.await.unwrap().text(), "[]\n");
    }
}

#[tokio::test]
async fn the_hosts_own_handle_still_cancels() {
    let cancel = Cancel::new();
    let options = CallOptions::new().cancel(cancel.clone()).on_output(move |_, _| {
        cancel.cancel();
        Ok(())
    });
    let outcome = shell().run_with("echo started; sleep 3000", options).await.unwrap();
    assert_eq!(outcome.stopped().unwrap().kind(), StopKind::Cancelled);
}

#[tokio::test]
async fn calls_from_many_tasks_run_in_turn() {
    let shell = shell();
    let spawn = |n| {
        let shell = shell.clone();
        tokio::spawn(async move { shell.run(format!("all+={n}")).await })
    };
    for task in (1..=5).map(spawn).collect::<Vec<_>>() {
        assert_eq!(task.await.unwrap().unwrap().status(), 0);
    }
    assert_eq!(shell.lock().await.variable("all").unwrap(), b"12345");
}
