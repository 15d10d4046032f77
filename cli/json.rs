//! Prints an outcome as one line of JSON, for `--json`.

use std::borrow::Cow;
use std::io::{self, Write};

use serde_json::{Value, json};
use wentle::{Change, Exposure, Outcome, Read};

pub fn print(outcome: &Outcome, diff: Option<&[u8]>) -> io::Result<()> {
    let mut object = json!({
        "stdout": text(outcome.stdout()),
        "stderr": text(outcome.stderr()),
        "status": outcome.status(),
        "notices": outcome.text_notices(),
        "stopped": outcome.stopped().map(|stop| stop.kind().name()),
        "reads": outcome.reads().iter().map(read).collect::<Value>(),
        "changes": outcome.changes().iter().map(change).collect::<Value>(),
        "commit": outcome.commit(),
    });
    if let Some(diff) = diff {
        object["diff"] = text(diff).into();
    }
    io::stdout().write_all(format!("{object}\n").as_bytes())
}

fn read(read: &Read) -> Value {
    let exposure = match read.exposure() {
        Exposure::Listed => "listed",
        Exposure::Scanned => "scanned",
        Exposure::Shown => "shown",
    };
    json!({ "path": text(read.path()), "exposure": exposure, "version": read.version().map(|it| it.to_string()) })
}

pub fn change(change: &Change) -> Value {
    let mut object = json!({ "path": text(change.path()), "kind": change.kind().name() });
    if let Some(from) = change.renamed_from() {
        object["from"] = text(from).into();
    }
    object
}

fn text(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(bytes)
}
