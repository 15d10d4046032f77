//! The output of `tree` for programs: JSON and XML.

use wentle_vfs::Kind;

use super::cells::{Cell, Cells};
use super::options::Flag;
use super::{Layout, Line, Totals};
use crate::{Failure, Output, Result, bytes};

pub(super) struct Json<'s>(pub Cells<'s>);
/// With the name of its encoding.
pub(super) struct Xml<'s>(pub Cells<'s>, pub Option<Vec<u8>>);

enum Value {
    Text(Vec<u8>),
    Number(u64),
}

impl Cells<'_> {
    fn indent(&self, depth: usize) -> String {
        if self.settings.has(Flag::Flat) { String::new() } else { "    ".repeat(depth) }
    }

    fn newline(&self) -> &'static str {
        if self.settings.has(Flag::Flat) { "" } else { "\n" }
    }

    /// What both formats say of a file, after its type. `size` has the last word on a size.
    fn properties(&self, line: &Line<'_>, size: impl Fn(u64) -> Value) -> Result<Vec<(&'static str, Value)>> {
        let Some(file) = line.node.metadata.filter(|_| line.node.problem.is_none()) else {
            // The real tool's output is malformed there.
            let what = "JSON or XML from `tree` with a directory that cannot be listed";
            return Err(Failure::unsupported(what, "run it without -J or -X to see which, and leave that out with -I"));
        };
        let mut all = vec![("name", Value::Text(line.name.to_vec()))];
        all.extend(line.node.link.iter().map(|(target, _)| ("target", Value::Text(target.clone()))));
        for cell in self.of(&file)? {
            match cell {
                Cell::Inode(number) => all.push(("inode", Value::Number(number))),
                Cell::Device(number) => all.push(("dev", Value::Number(number.into()))),
                Cell::Mode(bits, letters) => {
                    all.push(("mode", Value::Text(format!("{bits:04o}").into())));
                    all.push(("prot", Value::Text(letters.into())));
                }
                Cell::Owner(key, name) => all.push((key, Value::Text(name.into()))),
                Cell::Size(bytes) => all.push(("size", size(bytes))),
                Cell::Time(text) => all.push(("time", Value::Text(text))),
            }
        }
        Ok(all)
    }

    fn counts(&self, totals: Totals) -> impl Iterator<Item = (&'static str, u64)> {
        let size = self.settings.has(Flag::Totals).then_some(("size", totals.size));
        let files = (!self.settings.has(Flag::Directories)).then_some(("files", totals.files));
        [size, Some(("directories", totals.directories)), files].into_iter().flatten()
    }
}

fn type_name(line: &Line<'_>) -> &'static str {
    match line.node.metadata.map(|file| file.kind) {
        Some(Kind::Directory) => "directory",
        Some(Kind::Link) => "link",
        _ => "file",
    }
}

impl Layout for Json<'_> {
    fn begin(&self, out: &mut Output<'_>) -> Result<()> {
        write!(out, "[{}", self.0.newline())
    }

    fn open(&self, out: &mut Output<'_>, line: &Line<'_>) -> Result<()> {
        let cells = &self.0;
        let size = |size| match cells.settings.base() {
            Some(_) => Value::Text(cells.size(size).trim_start().into()),
            None => Value::Number(size),
        };
        let properties = cells.properties(line, size)?;
        write!(out, "{}{{\"type\":\"{}\"", cells.indent(line.lasts.len()), type_name(line))?;
        for (key, value) in properties {
            match value {
                Value::Number(number) => write!(out, ",\"{key}\":{number}")?,
                Value::Text(text) => out.write(bytes![",\"", key, "\":\"", escape_json(&text), "\""])?,
            }
        }
        if line.node.children.is_empty() { Ok(()) } else { write!(out, ",\"contents\":[{}", cells.newline()) }
    }

    fn close(&self, out: &mut Output<'_>, line: &Line<'_>) -> Result<()> {
        if !line.node.children.is_empty() {
            write!(out, "{}]", self.0.indent(line.lasts.len()))?;
        }
        // The real tool forgets the comma after an empty root.
        let is_bare_root = line.lasts.len() == 1 && line.node.children.is_empty();
        write!(out, "}}{}{}", if line.lasts.ends_with(&[true]) || is_bare_root { "" } else { "," }, self.0.newline())
    }

    fn report(&self, out: &mut Output<'_>, totals: Totals) -> Result<()> {
        write!(out, ",{}{{\"type\":\"report\"", self.0.indent(1))?;
        self.0.counts(totals).try_for_each(|(key, count)| write!(out, ",\"{key}\":{count}"))?;
        out.write("}")
    }

    fn end(&self, out: &mut Output<'_>) -> Result<()> {
        writeln!(out, "{}]", self.0.newline())
    }
}

impl Layout for Xml<'_> {
    fn begin(&self, out: &mut Output<'_>) -> Result<()> {
        let encoding = self.1.as_ref().map(|name| bytes![" encoding=\"", name, "\""]).unwrap_or_default();
        out.write(bytes!["<?xml version=\"1.0\"", encoding, "?>", self.0.newline(), "<tree>", self.0.newline()])
    }

    fn open(&self, out: &mut Output<'_>, line: &Line<'_>) -> Result<()> {
        let properties = self.0.properties(line, Value::Number)?;
        write!(out, "{}<{}", self.0.indent(line.lasts.len()), type_name(line))?;
        for (key, value) in properties {
            match value {
                Value::Number(number) => write!(out, " {key}=\"{number}\"")?,
                Value::Text(text) => out.write(bytes![" ", key, "=\"", escape_xml(&text), "\""])?,
            }
        }
        write!(out, ">{}", if spans_lines(line) { self.0.newline() } else { "" })
    }

    fn close(&self, out: &mut Output<'_>, line: &Line<'_>) -> Result<()> {
        let indent = self.0.indent(if spans_lines(line) { line.lasts.len() } else { 0 });
        write!(out, "{indent}</{}>{}", type_name(line), self.0.newline())
    }

    fn report(&self, out: &mut Output<'_>, totals: Totals) -> Result<()> {
        let (outer, inner, newline) = (self.0.indent(1), self.0.indent(2), self.0.newline());
        write!(out, "{outer}<report>{newline}")?;
        self.0.counts(totals).try_for_each(|(key, count)| write!(out, "{inner}<{key}>{count}</{key}>{newline}"))?;
        write!(out, "{outer}</report>{newline}")
    }

    fn end(&self, out: &mut Output<'_>) -> Result<()> {
        write!(out, "</tree>{}", self.0.newline())
    }
}

fn spans_lines(line: &Line<'_>) -> bool {
    line.lasts.len() == 1 || !line.node.children.is_empty()
}

fn escape_json(text: &[u8]) -> Vec<u8> {
    let escape = |&byte: &u8| match byte {
        b'"' | b'\\' => vec![b'\\', byte],
        8..=10 | 12 | 13 => vec![b'\\', b"btn-fr"[usize::from(byte - 8)]],
        ..32 => format!("\\u{byte:04x}").into(),
        _ => vec![byte],
    };
    text.iter().flat_map(escape).collect()
}

fn escape_xml(text: &[u8]) -> Vec<u8> {
    let pieces = text.chunks(1).map(|byte| match byte {
        b"<" => b"&lt;",
        b">" => b"&gt;",
        b"&" => b"&amp;".as_slice(),
        b"\"" => b"&quot;",
        _ => byte,
    });
    pieces.flatten().copied().collect()
}
