//! The usual output of `tree`: a line for each file, with branches drawn before it.

use wentle_vfs::{Kind, Metadata};

use super::cells::{Cell, Cells};
use super::forest::{Node, Problem};
use super::options::{Flag, Settings};
use super::{Layout, Line, Totals};
use crate::common::charset::Charset;
use crate::{Context, Failure, Output, Result, bytes};

/// What passes a branch, what starts one, and what starts the last.
type Branches = [&'static str; 3];

const UNICODE: Branches = ["│\u{a0}\u{a0} ", "├── ", "└── "];
const ASCII: Branches = ["|   ", "|-- ", "`-- "];

pub(super) struct Drawing<'s> {
    cells: Cells<'s>,
    branches: Branches,
}

impl<'s> Drawing<'s> {
    pub fn new(cx: &Context<'_>, settings: &'s Settings) -> Result<Self> {
        let is_colored =
            settings.has(Flag::Color) || cx.var("CLICOLOR_FORCE").is_some() && cx.var("NO_COLOR").is_none();
        if is_colored && cx.var("TERM").is_some() {
            return Err(Failure::unsupported("`tree` in colour", "use -F to tell the types of files"));
        }
        let charset = settings.charset.clone().or_else(|| cx.var("TREE_CHARSET"));
        let branches = match charset.map(|name| name.to_ascii_lowercase()).as_deref() {
            None if cx.charset == Charset::Utf8 => UNICODE,
            Some(b"utf-8" | b"utf8") => UNICODE,
            None | Some(b"ascii" | b"us-ascii" | b"unicode" | b"nwildner" | b"x" | b"c") => ASCII,
            Some(_) => return Err(Failure::unsupported("that charset of `tree`", "use utf-8 or ascii")),
        };
        Ok(Self { cells: Cells::new(cx, settings), branches })
    }

    fn attributes(&self, node: &Node) -> Result<Vec<u8>> {
        let cells = node.metadata.iter().map(|file| self.cells.of(file)).next().transpose()?.unwrap_or_default();
        let texts = cells.into_iter().map(|cell| match cell {
            Cell::Inode(number) => format!("{number:7}").into(),
            Cell::Device(number) => format!("{number:3}").into(),
            Cell::Mode(_, letters) => letters.into(),
            Cell::Owner(_, name) => format!("{name:8}").into(),
            Cell::Size(size) => self.cells.size(size).into(),
            Cell::Time(text) => text,
        });
        let texts: Vec<Vec<u8>> = texts.collect();
        Ok(if texts.is_empty() { Vec::new() } else { bytes!["[", texts.join(&b' '), "]  "] })
    }

    fn mark(&self, file: &Metadata) -> &'static str {
        match file.kind {
            _ if !self.cells.settings.has(Flag::Classify) => "",
            Kind::Directory if !self.cells.settings.has(Flag::Directories) => "/",
            Kind::Link => "@",
            Kind::Pipe => "|",
            Kind::File if file.mode & 0o111 != 0 => "*",
            _ => "",
        }
    }
}

impl Layout for Drawing<'_> {
    fn open(&self, out: &mut Output<'_>, line: &Line<'_>) -> Result<()> {
        let (settings, node) = (self.cells.settings, line.node);
        let mut parts = [Vec::new(), self.attributes(node)?];
        if let Some((is_last, above)) = line.lasts[1..].split_last().filter(|_| !settings.has(Flag::Flat)) {
            above.iter().for_each(|&is_last| parts[0].extend(if is_last { "    " } else { self.branches[0] }.bytes()));
            parts[0].extend(self.branches[1 + usize::from(*is_last)].bytes());
        }
        if settings.has(Flag::MetaFirst) {
            parts.reverse();
        }
        parts.iter().try_for_each(|part| out.write(part))?;
        out.write(self.cells.name(line.name))?;
        if let Some((target, _)) = &node.link {
            out.write(bytes![" -> ", self.cells.name(target)])?;
        }
        out.write(node.target().map_or("", |file| self.mark(file)))?;
        match node.problem {
            None => writeln!(out),
            Some(Problem::Unreadable) => writeln!(out, "  [error opening dir]"),
            Some(Problem::Repeated) => writeln!(out, "  [recursive, not followed]"),
            Some(Problem::TooMany(count)) => writeln!(out, "  [{count} entries exceeds filelimit, not opening dir]"),
        }
    }

    fn report(&self, out: &mut Output<'_>, totals: Totals) -> Result<()> {
        let settings = self.cells.settings;
        writeln!(out)?;
        if settings.has(Flag::Totals) {
            let unit = if settings.base().is_some() { "" } else { " bytes" };
            write!(out, " {}{unit} used in ", self.cells.size(totals.size))?;
        }
        write!(out, "{} director{}", totals.directories, if totals.directories == 1 { "y" } else { "ies" })?;
        if !settings.has(Flag::Directories) {
            write!(out, ", {} file{}", totals.files, if totals.files == 1 { "" } else { "s" })?;
        }
        writeln!(out)
    }
}
