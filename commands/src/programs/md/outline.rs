//! A document's headings, each with the lines of its section.

use std::fmt;
use std::ops::RangeInclusive;

use pulldown_cmark::{Event, Tag, TagEnd};

use super::Checked;
use super::document::{Document, one_line, visible_text};
use crate::{Context, bytes};

pub struct Heading {
    pub level: usize,
    /// Its text without markup.
    pub title: String,
    /// The anchor that it sets with `{#id}`.
    pub id: Option<String>,
    /// From the heading to the line before the next one that is no deeper.
    pub lines: RangeInclusive<usize>,
    /// The index of the heading whose section holds this one.
    pub parent: Option<usize>,
}

pub fn print(cx: &mut Context<'_>, document: &Document<'_>, deepest: usize, prefix: &[u8]) -> Checked {
    let headings = match headings(document)? {
        Ok(headings) => headings,
        Err(problem) => return Ok(Err(problem)),
    };
    for heading in headings.iter().filter(|heading| heading.level <= deepest) {
        cx.out.write(bytes![prefix, heading.range(), "\t", heading.to_string(), "\n"])?;
    }
    Ok(Ok(()))
}

/// The document's own headings: one in a quote or a list item starts no section.
pub fn headings(document: &Document<'_>) -> Checked<Vec<Heading>> {
    let (mut headings, mut depth, mut title) = (Vec::new(), 0_usize, String::new());
    let walked = document.walk(|event, place| match event {
        Event::Start(tag) => {
            depth += 1;
            if matches!(tag, Tag::Heading { .. }) {
                title.clear();
            }
        }
        Event::End(tag) => {
            depth -= 1;
            if let (TagEnd::Heading(level), 0) = (tag, depth)
                && !is_table(&document.body()[place.clone()])
            {
                let lines = document.line_at(place.start)..=document.last_line();
                add(&mut headings, Heading::new(level as usize, &title, lines));
            }
        }
        _ => title += visible_text(&event),
    })?;
    Ok(walked.map(|()| headings))
}

/// Ends the sections that `heading` ends, and hangs it under the one that it leaves open.
fn add(headings: &mut Vec<Heading>, mut heading: Heading) {
    heading.parent = headings.len().checked_sub(1);
    while let Some(open) = heading.parent.map(|index| &mut headings[index]).filter(|open| open.level >= heading.level) {
        open.lines = *open.lines.start()..=heading.lines.start() - 1;
        heading.parent = open.parent;
    }
    headings.push(heading);
}

/// To a parser that knows no tables, one with a rule right under it is an underlined heading.
fn is_table(source: &str) -> bool {
    let is_filler = |byte| b"|-: \t".contains(&byte);
    source.lines().any(|line| line.contains('|') && line.contains('-') && line.bytes().all(is_filler))
}

impl Heading {
    fn new(level: usize, text: &str, lines: RangeInclusive<usize>) -> Self {
        let text = one_line(text);
        let with_id =
            text.strip_suffix('}').and_then(|rest| rest.rsplit_once(" {#")).filter(|(_, id)| !id.contains(' '));
        let (title, id) = with_id.map_or((text.as_str(), None), |(title, id)| (title, Some(id.to_owned())));
        Self { level, title: title.to_owned(), id, lines, parent: None }
    }

    /// Its lines as sed takes them.
    pub fn range(&self) -> String {
        format!("{},{}", self.lines.start(), self.lines.end())
    }
}

impl fmt::Display for Heading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let gap = if self.title.is_empty() { "" } else { " " };
        write!(f, "{}{gap}{}", "#".repeat(self.level), self.title)
    }
}
