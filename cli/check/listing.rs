//! Shows each finding under the line of the call that it is about.

use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use bstr::ByteSlice;
use wentle::check::{Finding, Report};
use wentle_commands::common::charset::{Char, Charset};

const TAB: usize = 8;
/// A longer line is shown in stretches of about this many bytes, each with the findings that start in it.
const STRETCH: usize = 400;

pub fn write(out: &mut impl Write, file: Option<&Path>, text: &[u8], report: &Report) -> io::Result<()> {
    let name = file.map(|file| visible(file.as_os_str().as_encoded_bytes()).0 + ": ").unwrap_or_default();
    let gutter = report.findings().last().map_or(0, |last| last.line().to_string().len());
    let mut shown: Option<Range<usize>> = None;
    for finding in report.findings() {
        let start = finding.span().start;
        let stretch = match shown.take().filter(|stretch| start < stretch.end || start == stretch.start) {
            Some(stretch) => stretch,
            None => {
                let stretch = stretch_at(text, start);
                writeln!(out, "{:gutter$} | {}", finding.line(), excerpt(text, &stretch))?;
                stretch
            }
        };
        let (indent, width) = columns(text, &stretch, finding);
        let fact = visible(finding.fact().to_string().as_bytes()).0;
        writeln!(out, "{:gutter$} | {:indent$}{} {fact}", "", "", "^".repeat(width))?;
        shown = Some(stretch);
    }
    writeln!(out, "{name}{}", report.verdict().name())
}

/// The line that has the byte `at`, or as much of it as is shown at once.
fn stretch_at(text: &[u8], at: usize) -> Range<usize> {
    let earliest = at.saturating_sub(STRETCH);
    let start = match text[earliest..at].rfind_byte(b'\n') {
        Some(newline) => earliest + newline + 1,
        None if earliest == 0 => 0,
        None => at,
    };
    let line = &text[at..text.len().min(at + STRETCH)];
    let mut end = at + line.find_byte(b'\n').unwrap_or(line.len());
    // A character stays whole.
    end += text[end..].iter().take(3).take_while(|&&byte| byte & 0xc0 == 0x80).count();
    start..end
}

fn starts_line(text: &[u8], at: usize) -> bool {
    at == 0 || text[at - 1] == b'\n'
}

fn excerpt(text: &[u8], stretch: &Range<usize>) -> String {
    let before = if starts_line(text, stretch.start) { "" } else { "…" };
    let after = if text.get(stretch.end).is_none_or(|&byte| byte == b'\n') { "" } else { "…" };
    format!("{before}{}{after}", visible(&text[stretch.clone()]).0)
}

/// The column at which a finding starts, and how many it takes on this line.
fn columns(text: &[u8], stretch: &Range<usize>, finding: &Finding) -> (usize, usize) {
    let column = |at: usize| visible(&text[stretch.start..at.min(stretch.end)]).1;
    let (start, end) = (column(finding.span().start), column(finding.span().end));
    (start + usize::from(!starts_line(text, stretch.start)), end.saturating_sub(start).max(1))
}

/// The text as it is shown, and its width. What could steer a terminal, or reorder what a person reads, is escaped.
fn visible(text: &[u8]) -> (String, usize) {
    let (mut shown, mut width) = (String::new(), 0);
    for character in Charset::Utf8.chars(text) {
        let escape = match (character, character.width()) {
            (Char::Valid('\t'), _) => " ".repeat(TAB - width % TAB),
            (Char::Valid(c), Some(columns)) if !is_directional(c) => {
                shown.push(c);
                width += columns;
                continue;
            }
            (Char::Valid(c), _) => c.escape_default().to_string(),
            (Char::Invalid(byte), _) => format!("\\x{byte:02x}"),
        };
        width += escape.len();
        shown += &escape;
    }
    (shown, width)
}

fn is_directional(c: char) -> bool {
    matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
