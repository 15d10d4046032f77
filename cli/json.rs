//! An outcome and its parts as JSON, for `--json` and the audit.

use std::borrow::Cow;

use serde_json::{Value, json};
use wentle::{Change, Exposure, Outcome, Read, Stop};

pub fn outcome(outcome: &Outcome, diff: Option<&[u8]>) -> Value {
    let mut object = json!({
        "stdout": text(outcome.stdout()),
        "stderr": text(outcome.stderr()),
        "status": outcome.status(),
        "notices": outcome.text_notices(),
        "stopped": stopped(outcome.stopped()),
        "reads": reads(outcome.reads()),
        "changes": changes(outcome.changes()),
        "commit": outcome.commit(),
    });
    if let Some(diff) = diff {
        object["diff"] = text(diff).into();
    }
    object
}

pub fn stopped(stop: Option<&Stop>) -> Value {
    stop.map(|stop| stop.kind().name()).into()
}

pub fn reads(reads: &[Read]) -> Value {
    reads.iter().map(read).collect()
}

pub fn changes(changes: &[Change]) -> Value {
    changes.iter().map(change).collect()
}

fn read(read: &Read) -> Value {
    let exposure = match read.exposure() {
        Exposure::Listed => "listed",
        Exposure::Scanned => "scanned",
        Exposure::Shown => "shown",
    };
    json!({ "path": text(read.path()), "exposure": exposure, "version": read.version().map(|it| it.to_string()) })
}

fn change(change: &Change) -> Value {
    let mut object = json!({ "path": text(change.path()), "kind": change.kind().name() });
    if let Some(from) = change.renamed_from() {
        object["from"] = text(from).into();
    }
    object
}

pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(bytes)
}
