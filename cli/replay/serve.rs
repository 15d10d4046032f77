//! What `generate.py` asks of wentle: the option tables, and the recording of each call that it sends.

use std::io::{self, BufRead, Write};
use std::path::Path;

use serde_json::{Map, Value, json};

use super::fixture::Fixture;
use super::stage::{Stage, Watch};
use super::{options, recording};
use crate::error::{Error, Result};

/// Prints one object that gives each program the rows of its option table.
pub fn option_tables() -> Result<u8> {
    let tables = options::programs().into_iter().map(|spec| {
        let rows = spec.options.iter().map(|row| json!({"spelling": row.spelling(), "supported": row.is_supported()}));
        (spec.name.to_owned(), rows.collect())
    });
    print(&Value::Object(tables.collect::<Map<_, _>>()))?;
    Ok(0)
}

/// Runs each call of stdin, which a NUL ends, on the fixture, and answers with one line of JSON.
///
/// A panic ends the process, as an abort would, so that no later call meets what it left behind.
pub fn play(manifest: &Path) -> Result<u8> {
    let fixture = Fixture::read(manifest)?;
    let mut stage = Stage::new(&fixture, Watch::Nothing)?;
    for call in io::stdin().lock().split(0) {
        let call = call.map_err(|error| Error::io("stdin", error))?;
        let call = String::from_utf8(call).map_err(|_| Error::content(Path::new("stdin"), "a call is not UTF-8"))?;
        let played = stage.play(&call)?;
        print(&json!({"results": recording::render(&played, &fixture), "notices": played.outcome.notices()}))?;
    }
    Ok(0)
}

fn print(value: &Value) -> Result<()> {
    io::stdout().write_all(format!("{value}\n").as_bytes()).map_err(Error::Output)
}
