//! A PostgreSQL server that dies, restarts or falls silent, and a network that fails at the worst moment.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use wentle::{Shell, Store, StoreError};

use crate::Db;
use crate::proxy::{Fault, Proxy};
use crate::server::Server;

fn shell(url: &str) -> Shell {
    Shell::builder(Store::open(url).unwrap()).build().unwrap()
}

#[track_caller]
fn output(shell: &mut Shell, call: &str) -> String {
    let outcome = shell.run(call).unwrap();
    assert_eq!(outcome.status(), 0, "{}", outcome.text());
    String::from_utf8(outcome.stdout().to_vec()).unwrap()
}

/// A store with an empty file `log`, behind a proxy.
fn proxied() -> (Db, Proxy) {
    let db = Db::on_server();
    db.call(": > log");
    let proxy = Proxy::to(&db.location);
    (db, proxy)
}

#[test]
#[ignore = "needs PostgreSQL; tests/run starts one"]
fn a_commit_whose_connection_is_cut_lands_once() {
    for fault in [Fault::BeforeCommit, Fault::AfterCommit] {
        let (db, proxy) = proxied();
        let mut shell = shell(&proxy.url);
        proxy.set(Some(fault));
        let outcome = shell.run("echo once >> log").unwrap();
        assert_eq!(proxy.set(None), None, "the connection was not cut");
        assert_eq!((outcome.commit(), &*db.call("cat log")), (Some(shell.store().head().unwrap()), "once\n"));
        db.ok(&["verify"]);
    }
}

#[test]
#[ignore = "needs PostgreSQL; tests/run starts one"]
fn a_commit_that_nobody_can_be_asked_about_is_in_doubt() {
    let (_db, proxy) = proxied();
    let store = Store::options().lock_timeout(Duration::from_millis(300)).open(&proxy.url).unwrap();
    let mut shell = Shell::builder(store).build().unwrap();
    proxy.set(Some(Fault::AfterCommitForGood));
    assert!(matches!(shell.run("echo once >> log"), Err(StoreError::InDoubt { .. })));
    assert!(matches!(shell.run("ls"), Err(StoreError::Unreachable { .. })));
    proxy.set(None);
    assert_eq!(output(&mut shell, "echo again >> log"), "");
    assert_eq!(output(&mut shell, "cat log"), "once\nagain\n");
}

#[test]
#[ignore = "needs PostgreSQL; tests/run starts one"]
fn a_silent_server_is_given_up_on() {
    let (_db, proxy) = proxied();
    let mut shell = shell(&format!("{}&response_timeout=2&connect_timeout=2", proxy.url));
    proxy.set(Some(Fault::Silence));
    let error = shell.run("ls").unwrap_err().to_string();
    assert!(error.ends_with("cannot reach the server: the server has not answered for 2 s"), "{error}");
    proxy.set(None);
    assert_eq!(output(&mut shell, "ls"), "log\n");
}

#[test]
#[ignore = "needs PostgreSQL; tests/run starts one"]
fn a_small_commit_adds_three_round_trips_to_its_call() {
    let (_db, proxy) = proxied();
    let mut shell = shell(&proxy.url);
    let mut cost = |call: &str, options: wentle::CallOptions| {
        let before = proxy.round_trips();
        shell.run_with(call, options).unwrap();
        proxy.round_trips() - before
    };
    cost("echo 1 > f", wentle::CallOptions::new());
    let rehearsed = cost("echo 2 > f", wentle::CallOptions::new().dry_run(true));
    assert_eq!(cost("echo 2 > f", wentle::CallOptions::new()), rehearsed + 3);
}

#[test]
#[ignore = "needs PostgreSQL; tests/run starts one"]
fn the_store_works_inside_an_async_runtime() {
    let db = Db::on_server();
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        assert_eq!(output(&mut shell(&db.location), "echo hi > f; ls /tmp | cat - f"), "hi\n");
    });
}

#[test]
#[ignore = "needs PostgreSQL; tests/run starts one"]
fn a_restart_between_calls_goes_unnoticed_and_a_dead_server_is_named() {
    let server = Server::start();
    let mut shell = shell(&server.url());
    output(&mut shell, "echo 1 > f; cd /tmp");
    server.restart("", "");
    output(&mut shell, "echo 2 >> ~/f");
    server.kill();
    assert!(matches!(shell.run("cd /; echo 3 >> ~/f"), Err(StoreError::Unreachable { .. })));
    Db::at(server.url()).fails(&["-c", ":"], "cannot reach the server: Connection refused");
    server.revive();
    assert_eq!(output(&mut shell, "pwd; cat ~/f"), "/tmp\n1\n2\n");
}

#[test]
#[ignore = "needs PostgreSQL; tests/run starts one"]
fn a_server_that_is_killed_keeps_whole_calls_and_every_acknowledged_one() {
    let server = Server::start();
    let db = Db::at(server.url());
    db.call(": > first; : > last");
    let (next, landed, is_over) = (AtomicUsize::new(0), AtomicUsize::new(0), AtomicBool::new(false));
    // Gives the calls that are known to have landed, and those that may have.
    let write = |mut shell: Shell| {
        let (mut known, mut doubtful) = (Vec::new(), Vec::new());
        while !is_over.load(Ordering::Relaxed) {
            let n = next.fetch_add(1, Ordering::Relaxed);
            match shell.run(format!("echo {n} >> first; printf '%70000d' {n} > n{n}; echo {n} >> last")) {
                Ok(outcome) if outcome.commit().is_some() => {
                    known.push(n);
                    landed.fetch_add(1, Ordering::Relaxed);
                }
                Err(StoreError::InDoubt { .. }) => doubtful.push(n),
                Err(StoreError::Unreachable { .. } | StoreError::Locked { .. }) => {
                    thread::sleep(Duration::from_millis(20))
                }
                other => panic!("{other:?}"),
            }
        }
        (known, doubtful)
    };
    let (known, doubtful): (Vec<_>, Vec<_>) = thread::scope(|scope| {
        let writers = [(); 3].map(|()| shell(&server.url())).map(|shell| scope.spawn(|| write(shell)));
        for round in 1..=6 {
            while landed.load(Ordering::Relaxed) < 15 * round && !writers.iter().any(|writer| writer.is_finished()) {
                thread::sleep(Duration::from_millis(3));
            }
            if round < 6 {
                server.kill();
                server.revive();
            }
        }
        is_over.store(true, Ordering::Relaxed);
        writers.into_iter().map(|writer| writer.join().unwrap()).unzip()
    });
    let present = crate::numbers(&db.call("cat first"));
    assert_eq!(crate::numbers(&db.call("cat last")), present);
    assert_eq!(crate::numbers(&db.call("ls n* | tr -d n")), present);
    let (mut known, doubtful) = (known.concat(), doubtful.concat());
    known.sort_unstable();
    assert_eq!(Vec::from_iter(present.into_iter().filter(|n| !doubtful.contains(n))), known);
    db.ok(&["verify"]);
}
