//! The messages of `--json`, one a line.

use std::time::Duration;

use super::report::{Buffers, Hit, Totals};
use crate::common::search::Role;

pub(super) fn begin(name: &[u8]) -> String {
    message("begin", name, "")
}

pub(super) fn hit(name: &[u8], hit: &Hit<'_>, has_number: bool, buffers: &Buffers) -> String {
    let submatches = buffers.matches.iter().enumerate().map(|(index, found)| {
        let replacement = buffers.replacements.get(index).map(|range| data(&buffers.replaced[range.clone()]));
        let replacement = replacement.map(|data| format!(r#","replacement":{data}"#)).unwrap_or_default();
        let text = data(&hit.bytes()[found.clone()]);
        format!(r#"{{"match":{text}{replacement},"start":{},"end":{}}}"#, found.start, found.end)
    });
    let fields = format!(
        r#","lines":{},"line_number":{},"absolute_offset":{},"submatches":[{}]"#,
        data(hit.bytes()),
        or_null(has_number.then_some(hit.number)),
        hit.offset,
        submatches.collect::<Vec<_>>().join(",")
    );
    message(if hit.role == Role::Selected { "match" } else { "context" }, name, &fields)
}

pub(super) fn end(name: &[u8], first_nul: Option<u64>, totals: &Totals) -> String {
    let stats = object(&mut stats(totals, false), false);
    message("end", name, &format!(r#","binary_offset":{},"stats":{stats}"#, or_null(first_nul)))
}

/// The last message, whose keys ripgrep sorts.
pub(super) fn summary(totals: &Totals, elapsed: Duration) -> String {
    let (elapsed, stats) = (duration(elapsed, true), object(&mut stats(totals, true), true));
    format!(r#"{{"data":{{"elapsed_total":{elapsed},"stats":{stats}}},"type":"summary"}}"#) + "\n"
}

fn message(kind: &str, name: &[u8], fields: &str) -> String {
    format!(r#"{{"type":"{kind}","data":{{"path":{}{fields}}}}}"#, data(name)) + "\n"
}

fn stats(totals: &Totals, is_sorted: bool) -> [(&'static str, String); 7] {
    [
        ("elapsed", duration(totals.elapsed, is_sorted)),
        ("searches", totals.files.to_string()),
        ("searches_with_match", totals.files_with_match.to_string()),
        ("bytes_searched", totals.searched.to_string()),
        ("bytes_printed", totals.printed.to_string()),
        ("matched_lines", totals.lines.to_string()),
        ("matches", totals.matches.to_string()),
    ]
}

fn duration(time: Duration, is_sorted: bool) -> String {
    let human = format!(r#""{:.6}s""#, time.as_secs_f64());
    object(
        &mut [("secs", time.as_secs().to_string()), ("nanos", time.subsec_nanos().to_string()), ("human", human)],
        is_sorted,
    )
}

fn object(members: &mut [(&str, String)], is_sorted: bool) -> String {
    if is_sorted {
        members.sort();
    }
    format!("{{{}}}", members.iter().map(|(key, value)| format!(r#""{key}":{value}"#)).collect::<Vec<_>>().join(","))
}

fn or_null(number: Option<u64>) -> String {
    number.map_or("null".into(), |number| number.to_string())
}

/// Text if the bytes are UTF-8, and otherwise Base64.
fn data(bytes: &[u8]) -> String {
    let Ok(text) = str::from_utf8(bytes) else { return format!(r#"{{"bytes":"{}"}}"#, base64(bytes)) };
    let mut out = String::from(r#"{"text":""#);
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\u{8}' => out += r"\b",
            '\t' => out += r"\t",
            '\n' => out += r"\n",
            '\u{c}' => out += r"\f",
            '\r' => out += r"\r",
            '\0'..' ' => out += &format!(r"\u{:04x}", u32::from(c)),
            _ => out.push(c),
        }
    }
    out + r#""}"#
}

fn base64(bytes: &[u8]) -> String {
    const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let digits = bytes.chunks(3).flat_map(|group| {
        let bits = group.iter().zip([16, 8, 0]).fold(0, |bits, (&byte, shift)| bits | usize::from(byte) << shift);
        (0..4).map(move |place| if place > group.len() { '=' } else { DIGITS[bits >> (18 - 6 * place) & 63].into() })
    });
    digits.collect()
}
