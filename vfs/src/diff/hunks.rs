//! The `@@` hunks between two texts.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, Hunk, InternedInput, Token};

/// The unchanged lines shown on each side of a change.
const CONTEXT: u32 = 3;

/// Appends the hunks that turn `before` into `after`.
pub fn write(out: &mut Vec<u8>, before: &[u8], after: &[u8]) {
    let input = InternedInput::new(before, after);
    let mut diff = Diff::compute(Algorithm::Histogram, &input);
    diff.postprocess_lines(&input);
    let lines = |out: &mut Vec<u8>, sign: u8, side: &[Token], range: Range<u32>| {
        for &token in &side[range.start as usize..range.end as usize] {
            let line = input.interner[token];
            out.push(sign);
            out.extend_from_slice(line);
            if !line.ends_with(b"\n") {
                out.extend_from_slice(b"\n\\ No newline at end of file\n");
            }
        }
    };
    let edits: Vec<Hunk> = diff.hunks().collect();
    for group in edits.chunk_by(|one, next| next.before.start - one.before.end <= 2 * CONTEXT) {
        let (first, last) = (&group[0], &group[group.len() - 1]);
        let lead = first.before.start.min(CONTEXT);
        let trail = (input.before.len() as u32 - last.before.end).min(CONTEXT);
        let old = first.before.start - lead..last.before.end + trail;
        let new = first.after.start - lead..last.after.end + trail;
        out.extend(format!("@@ -{} +{} @@\n", span(&old), span(&new)).bytes());
        let mut shown = old.start;
        for edit in group {
            lines(out, b' ', &input.before, shown..edit.before.start);
            lines(out, b'-', &input.before, edit.before.clone());
            lines(out, b'+', &input.after, edit.after.clone());
            shown = edit.before.end;
        }
        lines(out, b' ', &input.before, shown..old.end);
    }
}

fn span(lines: &Range<u32>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => lines.end.to_string(),
        count => format!("{},{count}", lines.start + 1),
    }
}
