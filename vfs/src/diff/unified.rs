//! One change as a section of a patch, with git's headers for modes, links and renames.

use bstr::ByteSlice;

use super::{Result, hunks};
use crate::Change;
use crate::content::Content;
use crate::store::{Body, Entry};

/// The largest file whose lines are compared. Both sides are held in memory for that.
pub(super) const LARGEST: u64 = 64 << 20;
/// The most lines on one side. Comparing takes dozens of bytes for each, however short.
const MOST_LINES: usize = 2_000_000;

/// Git's name for an empty file. `patch` removes one only if it is told that this was there.
const EMPTY_BLOB: &str = "e69de29";

/// `has_children` says that other sections are about paths in this directory, so that they imply it.
pub(super) fn render(change: &Change, has_children: bool) -> Result<Vec<u8>> {
    let mut section = Section { out: Vec::new(), path: change.path(), has_children };
    match (change.renamed_from(), change.before(), change.after()) {
        (Some(from), Some(before), Some(after)) => section.rename(from, before, after),
        (_, Some(before), Some(after)) if before.is_dir() && after.is_dir() => {
            let name = section.name("b");
            section.line(&format!("Directory {name} changes mode from {:o} to {:o}", before.mode, after.mode));
        }
        (_, Some(before), Some(after)) if before.content().is_some() && after.content().is_some() => {
            section.file(Some(before), Some(after))?;
        }
        (_, before, after) => {
            before.map_or(Ok(()), |before| section.one_side(before, "removed", (Some(before), None)))?;
            after.map_or(Ok(()), |after| section.one_side(after, "created", (None, Some(after))))?;
        }
    }
    Ok(section.out)
}

/// The contents that [`render`] reads.
pub(super) fn contents(change: &Change) -> impl Iterator<Item = &Content> + Clone {
    let sides = [change.before(), change.after()].map(|entry| entry.and_then(Entry::content));
    let is_read = sides[0] != sides[1] && sides.iter().flatten().all(|content| content.len() <= LARGEST);
    sides.into_iter().flatten().filter(move |_| is_read)
}

struct Section<'a> {
    out: Vec<u8>,
    path: &'a [u8],
    has_children: bool,
}

impl Section<'_> {
    fn line(&mut self, text: &str) {
        self.out.extend(text.bytes().chain([b'\n']));
    }

    fn name(&self, side: &str) -> String {
        quote(&[side.as_bytes(), self.path].concat())
    }

    fn one_side(&mut self, entry: &Entry, verb: &str, sides: (Option<&Entry>, Option<&Entry>)) -> Result<()> {
        if entry.body == Body::Whiteout {
            let side = if sides.0.is_some() { "a" } else { "b" };
            self.line(&format!("Host file {} is {verb}, and was not read", self.name(side)));
            return Ok(());
        }
        if !entry.is_dir() {
            return self.file(sides.0, sides.1);
        }
        if !self.has_children {
            self.line(&format!("Directory {} is {verb}", self.name(if sides.0.is_some() { "a" } else { "b" })));
        }
        Ok(())
    }

    fn rename(&mut self, from: &[u8], before: &Entry, after: &Entry) {
        self.line(&format!("diff --git {} {}", quote(&[b"a", from].concat()), self.name("b")));
        self.modes(Some(before), Some(after));
        self.line("similarity index 100%");
        self.line(&format!("rename from {}", quote(&from[1..])));
        self.line(&format!("rename to {}", quote(&self.path[1..])));
    }

    fn modes(&mut self, before: Option<&Entry>, after: Option<&Entry>) {
        match (before.map(mode), after.map(mode)) {
            (None, Some(new)) => self.line(&format!("new file mode {new:o}")),
            (Some(old), None) => self.line(&format!("deleted file mode {old:o}")),
            (Some(old), Some(new)) if old != new => self.line(&format!("old mode {old:o}\nnew mode {new:o}")),
            _ => {}
        }
    }

    fn file(&mut self, before: Option<&Entry>, after: Option<&Entry>) -> Result<()> {
        let name = |entry: Option<&Entry>, side| entry.map_or("/dev/null".into(), |_| self.name(side));
        let (old_name, new_name) = (name(before, "a"), name(after, "b"));
        let header = format!("diff --git {} {}", self.name("a"), self.name("b"));
        let has_same_body = before.map(|entry| &entry.body) == after.map(|entry| &entry.body);
        let texts = if has_same_body { Ok(Default::default()) } else { texts(before, after)? };
        // Under a header, `patch` would create or remove a file whose content it was not given.
        if texts.is_ok() || before.zip(after).is_some_and(|(before, after)| before.mode != after.mode) {
            self.line(&header);
            self.modes(before, after);
        }
        match texts {
            Err(kind) => self.line(&format!("{kind} files {old_name} and {new_name} differ")),
            Ok((old, new)) if old != new => {
                self.line(&format!("--- {old_name}\n+++ {new_name}"));
                hunks::write(&mut self.out, &old, &new);
            }
            Ok(_) if before.is_none() => self.line(&format!("index 0000000..{EMPTY_BLOB}")),
            Ok(_) if after.is_none() => self.line(&format!("index {EMPTY_BLOB}..0000000")),
            Ok(_) => {}
        }
        Ok(())
    }
}

/// The two texts, or the word for files that have none.
type Texts = std::result::Result<(Vec<u8>, Vec<u8>), &'static str>;

fn texts(before: Option<&Entry>, after: Option<&Entry>) -> Result<Texts> {
    if [before, after].into_iter().flatten().filter_map(Entry::content).any(|content| content.len() > LARGEST) {
        return Ok(Err("Large"));
    }
    let text = |entry: Option<&Entry>| match entry.map(|entry| &entry.body) {
        Some(Body::File(content)) => content.to_vec(),
        Some(Body::Symlink(target)) => Ok(target.to_vec()),
        _ => Ok(Vec::new()),
    };
    let (old, new) = (text(before)?, text(after)?);
    if old.contains(&0) || new.contains(&0) {
        return Ok(Err("Binary"));
    }
    let is_long = |text: &[u8]| memchr::memchr_iter(b'\n', text).count() > MOST_LINES;
    Ok(if is_long(&old) || is_long(&new) { Err("Large") } else { Ok((old, new)) })
}

fn mode(entry: &Entry) -> u32 {
    if matches!(entry.body, Body::Symlink(_)) { 0o120_000 } else { 0o100_000 | entry.mode }
}

/// A name as `patch` reads it: as it is if that is safe, and otherwise as a string of C.
pub fn quote(name: &[u8]) -> String {
    let is_plain = |character: char| !character.is_control() && !matches!(character, '"' | '\\' | '\u{fffd}');
    if name.chars().all(|character| is_plain(character) && character != ' ') {
        return name.to_str_lossy().into_owned();
    }
    let mut quoted = String::from('"');
    for (start, end, character) in name.char_indices() {
        match character {
            '"' | '\\' | '\n' | '\t' => quoted.extend(character.escape_default()),
            _ if is_plain(character) => quoted.push(character),
            _ => quoted.extend(name[start..end].iter().map(|byte| format!("\\{byte:03o}"))),
        }
    }
    quoted + "\""
}
