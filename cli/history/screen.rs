//! Prints commits and diffs, in colour on a terminal.

use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};
use std::time::SystemTime;

use bstr::ByteSlice;
use chrono::{DateTime, SecondsFormat, Utc};
use clap::builder::styling::{AnsiColor, Style};
use wentle::{Change, ChangeKind, Commit, Diff, Kind};
use wentle_vfs::diff::quote;

use crate::error::{Error, Result};

const PLAIN: Style = Style::new();
const RED: Style = AnsiColor::Red.on_default();
const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();
const CYAN: Style = AnsiColor::Cyan.on_default();

#[derive(Clone, Copy, PartialEq)]
enum Target {
    Program,
    Terminal,
    ColourTerminal,
}

pub struct Screen {
    out: BufWriter<StdoutLock<'static>>,
    target: Target,
}

impl Screen {
    pub fn new() -> Self {
        let variable = |name| std::env::var_os(name).unwrap_or_default();
        let target = match io::stdout().is_terminal() {
            false => Target::Program,
            true if !variable("NO_COLOR").is_empty() || variable("TERM") == "dumb" => Target::Terminal,
            true => Target::ColourTerminal,
        };
        Self { out: BufWriter::new(io::stdout().lock()), target }
    }

    pub fn finish(mut self) -> Result<()> {
        self.out.flush().map_err(Error::Output)
    }

    pub fn line(&mut self, text: &str) -> Result<()> {
        self.styled(PLAIN, text.as_bytes())
    }

    pub fn commit(&mut self, commit: &Commit) -> Result<()> {
        let header = format!("commit {}  {}  {}", commit.number(), moment(commit.time()), commit.actor());
        self.styled(YELLOW, header.trim_end().as_bytes())?;
        for (index, line) in commit.call().lines().enumerate() {
            self.styled(PLAIN, &[if index == 0 { b"  $ " } else { b"  > " }, line].concat())?;
        }
        commit.changes().iter().try_for_each(|change| self.change("  ", change))
    }

    pub fn change(&mut self, indent: &str, change: &Change) -> Result<()> {
        let style = match change.kind() {
            ChangeKind::Created => GREEN,
            ChangeKind::Removed => RED,
            _ => CYAN,
        };
        let name = |path: &[u8]| {
            let is_marked = change.file_kind() == Kind::Directory && path != b"/";
            quote(&[path, if is_marked { b"/" } else { b"" }].concat())
        };
        let from = change.renamed_from().map(|from| name(from) + " -> ").unwrap_or_default();
        self.styled(style, format!("{indent}{:8} {from}{}", change.kind().name(), name(change.path())).as_bytes())
    }

    pub fn diff(&mut self, diff: &Diff) -> Result<()> {
        diff.write_unified(|section| {
            let mut is_in_hunks = false;
            for line in section.lines_with_terminator() {
                is_in_hunks = line.starts_with(b"@@") || (is_in_hunks && b" +-\\".contains(&line[0]));
                let style = match line[0] {
                    _ if !is_in_hunks => PLAIN.bold(),
                    b'@' => CYAN,
                    b'+' => GREEN,
                    b'-' => RED,
                    _ => PLAIN,
                };
                self.styled(style, line.strip_suffix(b"\n").unwrap_or(line))?;
            }
            Ok(())
        })
    }

    fn styled(&mut self, style: Style, line: &[u8]) -> Result<()> {
        let style = if self.target == Target::ColourTerminal { style } else { PLAIN };
        let written = match self.target {
            Target::Program => self.out.write_all(line).and_then(|()| self.out.write_all(b"\n")),
            _ => writeln!(self.out, "{style}{}{style:#}", visible(line)),
        };
        written.map_err(Error::Output)
    }
}

/// An agent wrote the text, and a control character in it could hide a change from the person who reviews it.
pub fn visible(line: &[u8]) -> String {
    let mut text = String::new();
    for character in line.chars() {
        match character {
            _ if character.is_control() && character != '\t' => text.extend(character.escape_debug()),
            _ => text.push(character),
        }
    }
    text
}

pub fn moment(time: SystemTime) -> String {
    DateTime::<Utc>::from(time).to_rfc3339_opts(SecondsFormat::Secs, true)
}
