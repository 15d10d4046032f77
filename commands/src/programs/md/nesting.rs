//! Caps how deep quotes and lists nest, before the parser sees them.
//!
//! The parser can spend time on every open level for each line, and cannot be interrupted.

/// Each level takes at least one column of the line that opens it.
pub const MOST_COLUMNS: usize = 256;
const TAB_COLUMNS: usize = 4;

/// The offset of the first line that opens a quote, a list item or a footnote beyond [`MOST_COLUMNS`].
pub fn too_deep(text: &str) -> Option<usize> {
    let mut end = 0;
    text.split_inclusive('\n').find_map(|line| {
        end += line.len();
        is_too_deep(line).then(|| end - line.len())
    })
}

fn is_too_deep(mut line: &str) -> bool {
    let mut columns = 0;
    while columns <= MOST_COLUMNS {
        let (indent, rest) = line.split_at(line.len() - line.trim_start_matches([' ', '\t']).len());
        let Some(after) = after_marker(rest) else { return false };
        columns += 1 + indent.bytes().map(|byte| if byte == b'\t' { TAB_COLUMNS } else { 1 }).sum::<usize>();
        line = after;
    }
    true
}

fn after_marker(text: &str) -> Option<&str> {
    if let Some(label) = text.strip_prefix("[^") {
        return label.split_once("]:").map(|(_, after)| after);
    }
    let after_number = || text.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(['.', ')']);
    let after_bullet = || text.strip_prefix(['-', '+', '*']).or_else(after_number);
    text.strip_prefix('>').or_else(|| after_bullet().filter(|after| after.starts_with([' ', '\t', '\n'])))
}
