//! `wentle replay --formatted`: shows that formatting a call changes neither its stdout, its status nor its tree.

use std::sync::LazyLock;

use regex_automata::meta::Regex;
use wentle::FormatErrorKind;

use super::cases::Case;
use super::fixture::Fixture;
use super::recording;
use super::stage::{Played, Stage};
use super::verdict::{self, Verdict};
use crate::error::Result;

/// What a call may use to print a line's number in a form of its own.
const LINE_READERS: [&str; 3] = ["LINENO", "caller", "extdebug"];

/// The variable that holds the text of the call, which no formatter can keep.
const OWN_TEXT: &str = "BASH_EXECUTION_STRING=";

static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern("[0-9]+"));
static LINE_IN_MESSAGE: LazyLock<Regex> = LazyLock::new(|| pattern("line [0-9]+"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

pub fn judge(case: &Case, stage: &mut Stage<'_>, fixture: &Fixture) -> Result<Verdict> {
    let formatted = match wentle::format(&case.call) {
        Ok(formatted) => String::from_utf8_lossy(&formatted).into_owned(),
        Err(error) => {
            let is_refused_by_the_shell_too =
                error.kind() != FormatErrorKind::Changed && stage.play(&case.call)?.outcome.stopped().is_some();
            return Ok(if is_refused_by_the_shell_too {
                Verdict::Exact
            } else {
                Verdict::Failed(format!("{error}\n"))
            });
        }
    };
    if !wentle::format(&formatted).is_ok_and(|again| again == formatted.as_bytes()) {
        return Ok(Verdict::Failed(format!("formatting this again changes it:\n{formatted}")));
    }
    let played = stage.play(&formatted)?;
    if let Verdict::Exact = verdict::judge(case, &played, fixture) {
        return Ok(Verdict::Exact);
    }
    let reads_lines = LINE_READERS.iter().any(|name| case.call.contains(name));
    let lines = if reads_lines { &NUMBER } else { &LINE_IN_MESSAGE };
    let [expected, actual] = [stage.play(&case.call)?, played].map(|played| results(&played, fixture, lines));
    Ok(if expected == actual {
        Verdict::Exact
    } else {
        Verdict::Failed(formatted + &verdict::diff(&expected, &actual))
    })
}

/// What a recording would hold, without stderr, and without the line numbers in stdout and in files.
fn results(played: &Played, fixture: &Fixture, line_numbers: &Regex) -> String {
    let counts = |line: &&str| !line.starts_with("err") && !line.contains(OWN_TEXT);
    let mut results = String::new();
    for line in recording::render(played, fixture).split_inclusive('\n').filter(counts) {
        if line.starts_with("out") || line.starts_with("  ") {
            results += &line_numbers.split(line).map(|kept| &line[kept.range()]).collect::<Vec<_>>().join("N");
        } else {
            results += line;
        }
    }
    results
}
