//! Reads a folder of cases, shapes and recordings. `recordings/README.md` describes its files.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::{fs, io};

use crate::error::{Error, Result};

/// One command or one area of the language.
pub struct Topic {
    pub name: String,
    pub cases: Vec<Case>,
    /// The names of recordings whose case is gone.
    pub orphans: Vec<String>,
}

pub struct Case {
    pub name: String,
    pub call: String,
    pub pin: Option<Pin>,
    pub expected: Expected,
}

pub enum Expected {
    /// The text of its recording, if it has one.
    Recording(Option<String>),
    /// A regular expression for each line of stdout.
    Shape(Vec<String>),
}

/// A known difference from the real tools.
pub struct Pin {
    pub kind: PinKind,
    pub reason: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PinKind {
    Unsupported,
    ByDesign,
    Fault,
}

impl PinKind {
    pub const ALL: [Self; 3] = [Self::Unsupported, Self::ByDesign, Self::Fault];

    pub fn name(self) -> &'static str {
        match self {
            Self::Unsupported => "unsupported",
            Self::ByDesign => "by design",
            Self::Fault => "fault",
        }
    }
}

/// Reads the topics named, or all if none is.
pub fn read_topics(folder: &Path, names: &[String]) -> Result<Vec<Topic>> {
    let mut known = topics_in(&folder.join("cases"), "cases")?;
    known.extend(topics_in(&folder.join("shapes"), "shapes")?);
    known.extend(topics_in(&folder.join("recorded"), "txt")?);
    if known.is_empty() {
        return Err(Error::content(folder, "there are no cases here"));
    }
    if let Some(unknown) = names.iter().find(|name| !known.contains(*name)) {
        return Err(Error::content(folder, format!("there is no topic named '{unknown}'")));
    }
    let wanted = known.into_iter().filter(|name| names.is_empty() || names.contains(name));
    wanted.map(|name| read_topic(folder, name)).collect()
}

fn topics_in(folder: &Path, extension: &str) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for entry in optional(folder, fs::read_dir(folder))?.into_iter().flatten() {
        let path = entry.map_err(|error| Error::io(folder, error))?.path();
        if path.extension().is_some_and(|own| own == extension) {
            names.extend(path.file_stem().map(|stem| stem.to_string_lossy().into_owned()));
        }
    }
    Ok(names)
}

fn read_topic(folder: &Path, name: String) -> Result<Topic> {
    let recorded = read_optional(&folder.join(format!("recorded/{name}.txt")))?;
    let mut recordings: HashMap<_, _> = blocks(&recorded).collect();
    let mut cases = read_cases(&folder.join(format!("cases/{name}.cases")), |name, call| {
        (call, Expected::Recording(recordings.remove(name).map(|text| format!("{text}\n"))))
    })?;
    cases.extend(read_cases(&folder.join(format!("shapes/{name}.shapes")), |_, body| {
        let mut parts = body.split("\n#~ ");
        (parts.next().unwrap_or_default(), Expected::Shape(parts.map(str::to_owned).collect()))
    })?);
    let mut orphans: Vec<_> = recordings.into_keys().map(str::to_owned).collect();
    orphans.sort();
    Ok(Topic { name, cases, orphans })
}

/// `interpret` gets a case's name and body, and gives its call and what is expected of it.
fn read_cases(
    path: &Path,
    mut interpret: impl for<'a> FnMut(&str, &'a str) -> (&'a str, Expected),
) -> Result<Vec<Case>> {
    let text = read_optional(path)?;
    let mut names = HashSet::new();
    let mut cases = Vec::new();
    for (header, body) in blocks(&text) {
        let (name, pin) = parse_header(header).ok_or_else(|| {
            let form = "one word, which `[pinned: KIND: reason]` may follow";
            let kinds = PinKind::ALL.map(PinKind::name).join(", ");
            Error::content(path, format!("`### {header}`: expected {form}, where KIND is one of: {kinds}"))
        })?;
        if !names.insert(name) {
            return Err(Error::content(path, format!("two cases are named {name}")));
        }
        let (call, expected) = interpret(name, body);
        cases.push(Case { name: name.to_owned(), call: call.to_owned(), pin, expected });
    }
    Ok(cases)
}

fn parse_header(header: &str) -> Option<(&str, Option<Pin>)> {
    let Some((name, pin)) = header.split_once(' ') else {
        return (!header.is_empty()).then_some((header, None));
    };
    let (kind, reason) = pin.strip_prefix("[pinned: ")?.strip_suffix(']')?.split_once(": ")?;
    let kind = PinKind::ALL.into_iter().find(|known| known.name() == kind)?;
    (!reason.trim().is_empty()).then(|| (name, Some(Pin { kind, reason: reason.to_owned() })))
}

/// Splits a text at its `### ` lines, into headers and what stands under each.
fn blocks(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let from_first = text.strip_prefix("### ").or_else(|| Some(text.split_once("\n### ")?.1));
    from_first.into_iter().flat_map(|text| text.split("\n### ")).map(|block| {
        let (header, body) = block.split_once('\n').unwrap_or((block, ""));
        (header.trim(), body.trim_end_matches('\n'))
    })
}

fn read_optional(path: &Path) -> Result<String> {
    Ok(optional(path, fs::read_to_string(path))?.unwrap_or_default())
}

fn optional<T>(path: &Path, result: io::Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some).map_err(|error| Error::io(path, error)),
    }
}
