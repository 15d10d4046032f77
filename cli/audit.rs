//! `--audit FILE`: appends a line of JSON for each call, each command and each commit.
//!
//! A call is recorded before it runs, and its changes before they are committed. Once a line is lost, the rest of
//! that call is refused, so nothing is kept that the audit does not show.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use chrono::{DateTime, SecondsFormat, Utc};
use serde_json::{Value, json};
use wentle::{Access, Durability, Effect, Hook, Outcome, Proposal, Reach, Record, Request, StoreError, Verdict};

use crate::error::{Error, Result};
use crate::json::{self, text};

pub struct Audit {
    file: File,
    /// Whether it is no pipe or terminal, so that it can be locked, cut and synced.
    is_regular: bool,
    durability: Durability,
    actor: String,
    /// Tells this process's calls from those of the others that append to the file.
    process: String,
    call: Mutex<Call>,
}

/// The call that is running.
#[derive(Default)]
struct Call {
    number: u64,
    attempt: u32,
    failure: Option<io::Error>,
}

impl Audit {
    pub fn open(path: &Path, actor: &str, durability: Durability) -> Result<Self> {
        let refuse = |error| Error::OpenAudit { path: path.to_owned(), error };
        let file = File::options().append(true).create(true).mode(0o600).open(path).map_err(refuse)?;
        let is_regular = file.metadata().map_err(refuse)?.is_file();
        let process = format!("{:x}-{}", now().timestamp_micros(), std::process::id());
        Ok(Self { file, is_regular, durability, actor: actor.to_owned(), process, call: Mutex::default() })
    }

    /// Records a call that is about to run. After an error it must not.
    pub fn begin(&self, call: &[u8], is_dry_run: bool) -> Result<()> {
        let number = self.call().number + 1;
        *self.call() = Call { number, attempt: 1, failure: None };
        self.record("call", None, json!({ "text": text(call), "dry_run": is_dry_run }));
        self.verify(None)
    }

    /// Records how the call ended, and fails if any of its lines was lost.
    pub fn end(&self, result: &Result<Outcome, StoreError>) -> Result<()> {
        let fields = match result {
            Ok(outcome) => json!({
                "status": outcome.status(),
                "stopped": json::stopped(outcome.stopped()),
                "commit": outcome.commit(),
                "changes": json::changes(outcome.changes()),
                "notices": outcome.notices(),
            }),
            Err(error) => json!({ "error": error.to_string() }),
        };
        self.record("end", None, fields);
        self.verify(result.as_ref().ok().and_then(Outcome::commit))
    }

    fn verify(&self, commit: Option<u64>) -> Result<()> {
        self.call().failure.take().map_or(Ok(()), |error| Err(Error::WriteAudit { error, commit }))
    }

    fn verdict(&self) -> Verdict {
        self.call().failure.as_ref().map_or(Verdict::Allow, |_| Verdict::deny("the audit cannot be written"))
    }

    fn record(&self, event: &str, attempt: Option<u32>, fields: Value) {
        let mut call = self.call();
        call.attempt = attempt.unwrap_or(call.attempt);
        let mut line = json!({
            "event": event,
            "time": now().to_rfc3339_opts(SecondsFormat::Millis, true),
            "actor": self.actor,
            "call": format!("{}-{}", self.process, call.number),
            "attempt": call.attempt,
        });
        if let (Value::Object(line), Value::Object(fields)) = (&mut line, fields) {
            line.extend(fields);
        }
        if let Err(error) = self.append(format!("{line}\n").as_bytes()) {
            call.failure.get_or_insert(error);
        }
    }

    /// Appends all of `line` or none of it, with no other process's bytes inside it.
    fn append(&self, line: &[u8]) -> io::Result<()> {
        if !self.is_regular {
            return (&self.file).write_all(line);
        }
        self.file.lock()?;
        let written = self.file.metadata().and_then(|before| {
            // The write's error is the one to tell.
            (&self.file).write_all(line).inspect_err(|_| drop(self.file.set_len(before.len())))
        });
        written.and(self.file.unlock())
    }

    fn call(&self) -> MutexGuard<'_, Call> {
        self.call.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Hook for Audit {
    fn before(&self, _: &Request) -> Verdict {
        self.verdict()
    }

    fn after(&self, record: &Record) {
        let request = record.request();
        let fields = json!({
            "command": request.name(),
            "args": request.args().iter().map(|arg| text(arg)).collect::<Value>(),
            "line": request.line(),
            "cwd": text(request.cwd()),
            "status": record.status(),
            "stopped": json::stopped(record.stopped()),
            "denial": record.denial(),
            "effects": request.effects().iter().map(effect).collect::<Value>(),
            "reads": json::reads(record.reads()),
            "output": record.output(),
        });
        self.record("command", Some(request.attempt()), fields);
    }

    fn before_commit(&self, proposal: &Proposal) -> Verdict {
        self.record("proposal", Some(proposal.attempt()), json!({ "changes": json::changes(proposal.changes()) }));
        // A commit that survives a power cut must not outlive its record.
        if self.is_regular
            && self.durability == Durability::Power
            && let Err(error) = self.file.sync_data()
        {
            self.call().failure.get_or_insert(error);
        }
        self.verdict()
    }
}

fn effect(effect: &Effect) -> Value {
    let access = match effect.access() {
        Access::Read => "read",
        Access::List => "list",
        Access::Write => "write",
    };
    json!({ "path": text(effect.path()), "access": access, "subtree": effect.reach() == Reach::Subtree })
}

/// The machine's time, whatever `--now` tells the call.
fn now() -> DateTime<Utc> {
    SystemTime::now().into()
}
