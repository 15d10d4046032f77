//! Finds a file's front matter, and tells it from a horizontal rule on the first line.

use std::ops::Range;

pub enum FrontMatter {
    None,
    /// It starts as YAML front matter and has no end.
    Unclosed,
    Yaml {
        content: Range<usize>,
        end: usize,
    },
    Toml {
        end: usize,
    },
}

impl FrontMatter {
    pub fn find(text: &str) -> Self {
        let Some((first, rest)) = text.split_once('\n') else { return Self::None };
        let start = first.len() + 1;
        match first.trim_end() {
            "---" => match find_line(text, start, &["---", "..."]) {
                Some(closer) if is_yaml(&text[start..closer.start]) => {
                    Self::Yaml { content: start..closer.start, end: closer.end }
                }
                None if first_statement(rest).is_some_and(is_key) && is_key_next(rest) => Self::Unclosed,
                _ => Self::None,
            },
            "+++" => find_line(text, start, &["+++"]).map_or(Self::None, |closer| Self::Toml { end: closer.end }),
            _ => Self::None,
        }
    }

    /// Where the Markdown starts.
    pub fn end(&self) -> usize {
        match self {
            Self::None | Self::Unclosed => 0,
            Self::Yaml { end, .. } | Self::Toml { end } => *end,
        }
    }
}

fn find_line(text: &str, mut start: usize, wanted: &[&str]) -> Option<Range<usize>> {
    text[start..].split_inclusive('\n').find_map(|line| {
        start += line.len();
        wanted.contains(&line.trim_end()).then(|| start - line.len()..start)
    })
}

/// Whether what lies between two rules is meant as YAML. It goes by looks, so that faulty YAML is reported.
fn is_yaml(block: &str) -> bool {
    match block.lines().next().map(str::trim) {
        // Prose after a rule usually starts so, and a `#` there is a heading.
        Some("") => block.lines().find(|line| !line.trim().is_empty()).is_none_or(is_key),
        Some(first) if first.starts_with("- ") || first.starts_with(['{', '?']) => true,
        _ => is_key_next(block) || first_statement(block).is_none_or(is_key),
    }
}

/// Whether there is a key before the first empty line.
fn is_key_next(block: &str) -> bool {
    block.lines().take_while(|line| !line.trim().is_empty()).any(is_key)
}

/// The first line that is neither empty nor a comment.
fn first_statement(block: &str) -> Option<&str> {
    block.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'))
}

fn is_key(line: &str) -> bool {
    let line = line.trim();
    !line.starts_with(['#', '*', '>', '!', '[']) && (line.ends_with(':') || line.contains(": ") || line.contains(":\t"))
}
