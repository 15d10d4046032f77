//! Runs the calls one after another on a thread of their own, so that the server can still hear a cancellation.

use std::sync::mpsc;

use tokio::sync::oneshot;
use wentle::{CallOptions, Cancel};

use crate::error::Result;
use crate::json;
use crate::session::Session;

pub enum Reply {
    Success(String),
    Failure(String),
}

struct Job {
    command: String,
    cancel: Cancel,
    reply: oneshot::Sender<Reply>,
}

pub struct Queue(mpsc::Sender<Job>);

/// A queue, and the work that serves it until it is dropped.
pub fn queue(mut session: Session, as_json: bool) -> (Queue, impl FnOnce() + Send) {
    let (sender, jobs) = mpsc::channel::<Job>();
    let work = move || {
        for job in jobs.iter().filter(|job| !job.cancel.is_cancelled()) {
            let reply = run(&mut session, &job, as_json);
            // Nobody waits for a call that was cancelled.
            drop(job.reply.send(reply.unwrap_or_else(|error| Reply::Failure(format!("wentle: {error}\n")))));
        }
    };
    (Queue(sender), work)
}

impl Queue {
    /// Runs `command` after those before it. Dropping the future cancels the call, whether it runs or waits.
    pub async fn run(&self, command: String) -> Option<Reply> {
        let (reply, replied) = oneshot::channel();
        let on_drop = CancelOnDrop(Cancel::new());
        self.0.send(Job { command, cancel: on_drop.0.clone(), reply }).ok()?;
        replied.await.ok()
    }
}

struct CancelOnDrop(Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

fn run(session: &mut Session, job: &Job, as_json: bool) -> Result<Reply> {
    let outcome = session.run(job.command.as_bytes(), CallOptions::new().cancel(job.cancel.clone()))?;
    let diff = session.is_dry_run().then(|| outcome.diff().unified()).transpose()?;
    let text = match (as_json, diff.as_deref()) {
        (true, diff) => json::outcome(&outcome, diff).to_string(),
        (false, None | Some([])) => outcome.text(),
        (false, Some(diff)) => {
            let text = outcome.text();
            let new_line = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
            format!("{text}{new_line}wentle: this is a dry run, so these changes were not kept\n{}", json::text(diff))
        }
    };
    Ok(if outcome.status() == 0 { Reply::Success(text) } else { Reply::Failure(text) })
}
