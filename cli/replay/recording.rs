//! Writes what a call did as the text of a recording, as `reference/recording.py` does for the real tools.

use std::fmt::Write;

use bstr::ByteSlice;
use sha2::{Digest, Sha256};

use super::fixture::{Fixture, Node};
use super::lines;
use super::stage::Played;

const MOST_BYTES: usize = 8192;
const MOST_LINES: usize = 200;
const SAMPLE_BYTES: usize = 400;
const SAMPLE_LINES: usize = 5;

/// What a recording holds after its call, or `None` if it is the recording of another call.
pub fn results_of<'a>(recording: &'a str, call: &str) -> Option<&'a str> {
    let mut head = String::new();
    push_lines(&mut head, "call", format!("{call}\n").as_bytes(), usize::MAX);
    recording.strip_prefix(&head).filter(|results| !results.starts_with("call"))
}

/// What a recording of `played` would hold after its call.
pub fn render(played: &Played, fixture: &Fixture) -> String {
    let mut text = String::new();
    push_content(&mut text, "out", played.outcome.stdout());
    push_content(&mut text, "err", played.outcome.stderr());
    let _ = writeln!(text, "status {}", played.outcome.status());
    for (path, node) in &played.changes {
        push_change(&mut text, path, node.as_ref(), fixture);
    }
    text
}

fn push_change(text: &mut String, path: &[u8], node: Option<&Node>, fixture: &Fixture) {
    let path = lines::escape(path);
    let Some(node) = node else {
        let _ = writeln!(text, "removed {path}");
        return;
    };
    let _ = writeln!(text, "{} {:o} {path}", node.kind.name(), node.mode);
    match fixture.path_of(&node.content) {
        Some(original) if !node.content.is_empty() => _ = writeln!(text, "  = {}", lines::escape(original)),
        _ => push_content(text, "  ", &node.content),
    }
}

fn push_content(text: &mut String, tag: &str, data: &[u8]) {
    if data.len() <= MOST_BYTES && data.find_iter("\n").count() <= MOST_LINES {
        return push_lines(text, tag, data, usize::MAX);
    }
    push_lines(text, tag, &data[..data.len().min(SAMPLE_BYTES)], SAMPLE_LINES);
    let hash: String = Sha256::digest(data).iter().map(|byte| format!("{byte:02x}")).collect();
    let _ = writeln!(text, "{tag}# {} bytes in all, sha256 {hash}", data.len());
}

fn push_lines(text: &mut String, tag: &str, data: &[u8], most: usize) {
    for line in data.lines_with_terminator().take(most) {
        let _ = writeln!(text, "{tag}{}", lines::encode(line));
    }
}
