//! `pr`: lays text out in pages and columns.

mod arguments;
mod row;

use bstr::ByteSlice;
use wentle_runtime::Reservation;

use self::arguments::{Flag, prepare};
use self::row::{Layout, Row};
use crate::common::time::Dialect;
use crate::{Context, Effects, Failure, Input, Invocation, Options, Recover, Result, Spec, bytes};

pub(super) const SPEC: Spec = Spec::new(
    "pr",
    "[OPTION]... [FILE]...",
    "Lay files out in pages, or with -t in columns alone.",
    Flag::TABLE,
    prepare,
);

/// Where the cells of a row come from.
#[derive(Clone, Copy, PartialEq)]
enum Fill {
    Down,
    Across,
    Merge,
}

/// Whether pages have a header, and what ends them if so.
#[derive(Clone, Copy, PartialEq)]
enum Frame {
    None,
    Lines,
    FormFeed,
}

/// When the real program meets the end of its input, which decides the last empty line under `-d`.
#[derive(Clone, Copy, PartialEq)]
enum End {
    NotYet,
    InLastRow,
    AfterLastRow,
}

const TRAILER_LINES: usize = 5;

struct Pr {
    layout: Layout,
    frame: Frame,
    /// The rows of a page, and the lines that each takes.
    rows: usize,
    spacing: usize,
    pages: (u64, u64),
    first_number: Option<i64>,
    date_format: Vec<u8>,
    title: Option<Vec<u8>>,
    is_quiet: bool,
    files: Vec<Vec<u8>>,
}

struct Source<'n, 'a> {
    name: &'n [u8],
    input: Input<'a>,
    has_ended: bool,
}

impl Source<'_, '_> {
    fn line(&mut self, cx: &Context<'_>, memory: &mut Reservation) -> Result<Option<Vec<u8>>> {
        if self.has_ended {
            return Ok(None);
        }
        let name = if self.name == b"-" { b"standard input" } else { self.name };
        let unreadable = |errno| Failure::fatal(bytes![cx.charset.quote_name(name), ": ", errno]);
        let line = self.input.line(b'\n').read_error()?.map_err(unreadable)?;
        self.has_ended = line.is_none_or(|line| !line.ends_with(b"\n"));
        let Some(line) = line else { return Ok(None) };
        if line.contains(&b'\x0c') {
            return Err(Failure::unsupported("`pr` of text with form feeds", "remove them with `tr -d '\\f'`"));
        }
        memory.grow(line.len())?;
        Ok(Some(line.strip_suffix(b"\n").unwrap_or(line).to_vec()))
    }
}

impl Invocation for Pr {
    fn effects(&self, effects: &mut Effects) {
        effects.read_operands(&self.files);
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let mut has_failed = false;
        for names in self.files.chunks(if self.layout.fill == Fill::Merge { self.files.len() } else { 1 }) {
            let mut sources = Vec::new();
            for name in names {
                match cx.open_operand(name)? {
                    Ok(input) => sources.push(Source { name, input, has_ended: false }),
                    Err(_) if self.is_quiet => {}
                    Err(errno) => cx.file_error(name, errno)?,
                }
            }
            has_failed |= sources.len() < names.len();
            if !sources.is_empty() {
                self.print(cx, &mut sources)?;
            }
        }
        Ok(has_failed.into())
    }
}

impl Pr {
    fn print(&self, cx: &mut Context<'_>, sources: &mut [Source<'_, '_>]) -> Result<()> {
        let (first, last) = self.pages;
        let mut number = 1;
        for page in 1..=last {
            let mut memory = cx.reservation();
            let (cells, end) = self.read_page(cx, sources, &mut memory)?;
            if page == first {
                number = self.first_number.unwrap_or(number);
            }
            if page < first && end != End::NotYet {
                return cx.warn(format!("starting page number {first} exceeds page count {page}"));
            } else if cells.is_empty() {
                break;
            } else if page >= first {
                self.print_header(cx, sources, page)?;
                self.print_body(cx, &cells, number, sources.len(), end)?;
            }
            number += (cells.len() / sources.len()) as i64;
        }
        Ok(())
    }

    /// The lines of the next page in the order of reading, where a merged file that has ended gives empty ones.
    fn read_page(
        &self,
        cx: &Context<'_>,
        sources: &mut [Source<'_, '_>],
        memory: &mut Reservation,
    ) -> Result<(Vec<Vec<u8>>, End)> {
        let mut cells = Vec::new();
        let turns =
            if self.layout.fill == Fill::Merge { self.rows } else { self.rows.saturating_mul(self.layout.columns) };
        for _ in 0..turns {
            memory.grow(2 * sources.len() * size_of::<Vec<u8>>())?;
            let lines = sources.iter_mut().map(|source| source.line(cx, memory)).collect::<Result<Vec<_>>>()?;
            if lines.iter().all(Option::is_none) {
                let is_row_full = self.layout.fill == Fill::Merge || cells.len().is_multiple_of(self.layout.columns);
                return Ok((
                    cells,
                    if is_row_full && self.layout.fill != Fill::Down { End::AfterLastRow } else { End::InLastRow },
                ));
            }
            cells.extend(lines.into_iter().map(Option::unwrap_or_default));
            if sources.iter().all(|source| source.has_ended) {
                return Ok((cells, End::InLastRow));
            }
        }
        Ok((cells, End::NotYet))
    }

    fn print_header(&self, cx: &mut Context<'_>, sources: &[Source<'_, '_>], page: u64) -> Result<()> {
        if self.frame == Frame::None {
            return Ok(());
        }
        let named = sources.first().filter(|source| self.layout.fill != Fill::Merge && source.name != b"-");
        let time = named.and_then(|source| source.input.file()).map_or(cx.now(), |file| file.metadata().modified);
        let date = cx.zone().local(time.seconds(), time.nanos()).format(&self.date_format, Dialect::Coreutils)?;
        let title = self.title.as_deref().or(named.map(|source| source.name)).unwrap_or_default();
        let page = format!("Page {page}");
        let room =
            self.layout.page_width.saturating_sub(cx.charset.width(&date) + cx.charset.width(title) + page.len());
        Row::start(&self.layout, &mut cx.out)?;
        cx.out.write("\n\n")?;
        for (indent, text) in [(self.layout.margin, date.as_bytes()), ((room / 2).max(1), title)] {
            cx.out.pad(b' ', indent)?;
            cx.out.write(text)?;
        }
        cx.out.pad(b' ', room.div_ceil(2).max(1))?;
        writeln!(cx.out, "{page}\n\n")
    }

    fn print_body(&self, cx: &mut Context<'_>, cells: &[Vec<u8>], number: i64, files: usize, end: End) -> Result<()> {
        let columns = if self.layout.fill == Fill::Merge { files } else { self.layout.columns };
        let (rows, full_rows, rest) = (cells.len().div_ceil(columns), cells.len() / columns, cells.len() % columns);
        for index in 0..rows {
            let mut row = Row::start(&self.layout, &mut cx.out)?;
            for column in 0..if index < full_rows { columns } else { rest } {
                let at = match self.layout.fill {
                    Fill::Down => column * full_rows + column.min(rest) + index,
                    Fill::Across | Fill::Merge => index * columns + column,
                };
                row.cell(&cells[at], number + (at / files) as i64)?;
            }
            let knows_end = end == End::InLastRow && index + 1 == rows;
            cx.out.pad(b'\n', if knows_end && self.frame == Frame::None { 1 } else { self.spacing })?;
        }
        match self.frame {
            Frame::None => Ok(()),
            Frame::Lines => cx.out.pad(b'\n', (self.rows - rows) * self.spacing + TRAILER_LINES),
            Frame::FormFeed if end == End::AfterLastRow && self.spacing > 1 => cx.out.write("\n\x0c"),
            Frame::FormFeed => cx.out.write_byte(b'\x0c'),
        }
    }
}
