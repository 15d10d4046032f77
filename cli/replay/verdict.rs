//! Decides whether a case passes, and explains why not.

use std::fmt::Write;

use imara_diff::{Algorithm, Diff, InternedInput};
use regex_automata::meta::Regex;
use wentle::StopKind;

use super::cases::{Case, Expected, PinKind};
use super::fixture::Fixture;
use super::recording;
use super::stage::Played;

/// The most lines that one side of one difference shows, and the most differences that one case shows.
const MOST_LINES: usize = 8;
const MOST_HUNKS: usize = 4;

pub enum Verdict {
    Exact,
    /// It differs, as its pin says.
    Pinned,
    /// With lines that say why.
    Failed(String),
}

pub fn judge(case: &Case, played: &Played, fixture: &Fixture) -> Verdict {
    let results = recording::render(played, fixture);
    let difference = match &case.expected {
        Expected::Recording(recording) => {
            match recording.as_deref().and_then(|recording| recording::results_of(recording, &case.call)) {
                Some(expected) => (expected != results).then(|| diff(expected, &results)),
                None => return Verdict::Failed("this call has no recording: run record.py\n".to_owned()),
            }
        }
        Expected::Shape(patterns) => match has_shape(played, patterns) {
            Ok(true) => None,
            Ok(false) => Some(diff(&patterns.iter().map(|line| format!("#~ {line}\n")).collect::<String>(), &results)),
            Err(mistake) => return Verdict::Failed(format!("{mistake}\n")),
        },
    };
    let notices: String = played.outcome.notices().iter().map(|notice| format!("wentle: {notice}\n")).collect();
    let stopped_as_unsupported = played.outcome.stopped().is_some_and(|stop| stop.kind() == StopKind::Unsupported);
    match (difference, case.pin.as_ref().map(|pin| pin.kind)) {
        (None, None) => Verdict::Exact,
        (None, Some(_)) => Verdict::Failed("this case matches now: remove its pin\n".to_owned()),
        (Some(difference), None) => Verdict::Failed(difference + &notices),
        (Some(difference), Some(PinKind::Unsupported)) if !stopped_as_unsupported => {
            Verdict::Failed(format!("pinned as unsupported, but not stopped as such\n{difference}{notices}"))
        }
        (Some(_), Some(_)) => Verdict::Pinned,
    }
}

fn has_shape(played: &Played, patterns: &[String]) -> Result<bool, String> {
    if patterns.is_empty() {
        return Err("a shape ends with at least one line `#~ PATTERN`".to_owned());
    }
    let lines: String = patterns.iter().map(|line| format!("(?:{line})\n")).collect();
    let whole = Regex::new(&format!(r"\A{lines}\z"))
        .map_err(|error| error.syntax_error().map_or_else(|| error.to_string(), ToString::to_string))?;
    let outcome = &played.outcome;
    Ok(outcome.status() == 0
        && outcome.stderr().is_empty()
        && whole.is_match(&*String::from_utf8_lossy(outcome.stdout())))
}

/// The lines that only the real tools give, after `-`, and those that only wentle gives, after `+`.
pub fn diff(expected: &str, actual: &str) -> String {
    let input = InternedInput::new(expected, actual);
    let mut text = String::new();
    for hunk in Diff::compute(Algorithm::Myers, &input).hunks().take(MOST_HUNKS) {
        for (sign, tokens, range) in [('-', &input.before, hunk.before), ('+', &input.after, hunk.after)] {
            let tokens = &tokens[range.start as usize..range.end as usize];
            for &token in tokens.iter().take(MOST_LINES) {
                let _ = write!(text, "{sign} {}", input.interner[token]);
            }
            if tokens.len() > MOST_LINES {
                let _ = writeln!(text, "{sign} ({} more lines)", tokens.len() - MOST_LINES);
            }
        }
    }
    text
}
