//! `wentle report`: writes the two pages of the docs that follow from the cases, their pins and the option tables.
//!
//! It replays nothing. The pages are true as long as the replay passes, since each case then matches unless pinned.

mod compatibility;
mod differences;

use std::fs;

use crate::args::ReportArgs;
use crate::error::{Error, Result};
use crate::replay::cases;

pub fn run(args: &ReportArgs) -> Result<u8> {
    let topics = cases::read_topics(&args.recordings, &[])?;
    let pages = [("compatibility.md", compatibility::page(&topics)), ("differences.md", differences::page(&topics))];
    fs::create_dir_all(&args.docs).map_err(|error| Error::io(&args.docs, error))?;
    for (name, page) in pages {
        let path = args.docs.join(name);
        fs::write(&path, page).map_err(|error| Error::io(&path, error))?;
    }
    Ok(0)
}

/// A Markdown table, after an empty line.
fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let line = |cells: [String; N]| format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|")).join(" | "));
    let rows: String = rows.into_iter().map(line).collect();
    format!("\n{}|{}\n{rows}", line(header.map(str::to_owned)), "---|".repeat(N))
}
