//! Writes headings and names, with their colours, links and offsets. The formats are in `long` and `columns`.

use std::ops::Range;

use wentle_runtime::Reservation;

use super::colors::Key;
use super::entry::{Alignment, Entry, Figure};
use super::hyperlink;
use super::name::Name;
use super::options::Format;
use super::settings::Settings;
use crate::common::quote::Style;
use crate::{Context, Result};

pub(super) struct Printer<'a> {
    pub settings: &'a Settings,
    /// What has not been handed to the output yet.
    pub text: Vec<u8>,
    /// How many bytes have.
    sent: usize,
    /// How many of all the bytes are escape sequences for colours, which the offsets for Emacs leave out.
    color_bytes: usize,
    has_colored: bool,
    has_heading: bool,
    name_offsets: Vec<Range<usize>>,
    heading_offsets: Vec<Range<usize>>,
    offsets_memory: Reservation,
}

/// A name in its place.
pub(super) struct Label<'a> {
    pub name: &'a Name,
    pub color: Option<&'a [u8]>,
    pub location: Option<&'a [u8]>,
    /// The column that it starts in.
    pub column: usize,
}

impl<'a> Printer<'a> {
    pub fn new(settings: &'a Settings, cx: &Context<'_>) -> Self {
        Self {
            settings,
            text: Vec::new(),
            sent: 0,
            color_bytes: 0,
            has_colored: false,
            has_heading: false,
            name_offsets: Vec::new(),
            heading_offsets: Vec::new(),
            offsets_memory: cx.reservation(),
        }
    }

    pub fn entries(&mut self, entries: &[Entry], alignment: &Alignment, cx: &mut Context<'_>) -> Result<()> {
        match self.settings.request.format {
            _ if entries.is_empty() => Ok(()),
            Format::Long => self.long(entries, alignment, cx),
            Format::Commas => self.separated(entries, b',', &Alignment::default(), cx),
            Format::Columns(_) if self.settings.width == 0 => self.separated(entries, b' ', alignment, cx),
            Format::Columns(fill) => self.columns(entries, fill, alignment, cx),
            Format::OnePerLine => entries.iter().try_for_each(|entry| {
                self.cell(entry, alignment, 0);
                self.end_line(cx)
            }),
        }
    }

    pub fn blank_line(&mut self, cx: &mut Context<'_>) -> Result<()> {
        self.text.push(b'\n');
        self.send(cx)
    }

    pub fn heading(&mut self, path: &[u8], location: Option<&[u8]>, cx: &mut Context<'_>) -> Result<()> {
        if std::mem::replace(&mut self.has_heading, true) {
            self.text.push(b'\n');
        }
        self.start_line();
        let offsets = self.linked(&self.settings.headings.name(path.into()), location, false);
        if self.settings.dired {
            self.heading_offsets.push(offsets);
        }
        self.text.extend_from_slice(b":\n");
        self.send(cx)
    }

    pub fn total(&mut self, entries: &[Entry], cx: &mut Context<'_>) -> Result<()> {
        let blocks = entries.iter().filter_map(|entry| entry.metadata).map(|metadata| metadata.blocks());
        self.start_line();
        self.text.extend_from_slice(b"total ");
        self.settings.block_unit.push(blocks.fold(0, u64::saturating_add).saturating_mul(512), &mut self.text);
        self.end_line(cx)
    }

    pub fn finish(&mut self, cx: &mut Context<'_>) -> Result<()> {
        let palette = self.settings.palette.as_ref().filter(|_| self.has_colored);
        if palette.is_some_and(|codes| codes.code(Key::Left) != Some(b"\x1b[") || codes.code(Key::Right) != Some(b"m"))
        {
            self.color(b"");
        }
        self.send(cx)?;
        if !self.settings.dired {
            return Ok(());
        }
        for (title, offsets) in [("//DIRED//", &self.name_offsets), ("//SUBDIRED//", &self.heading_offsets)] {
            if !offsets.is_empty() {
                cx.out.write(title)?;
                offsets.iter().try_for_each(|name| write!(cx.out, " {} {}", name.start, name.end))?;
                cx.out.write_byte(b'\n')?;
            }
        }
        let style = Style::NAMED.iter().find(|(_, style)| *style == self.settings.quoting).map_or("", |named| named.0);
        writeln!(cx.out, "//DIRED-OPTIONS// --quoting-style={style}")
    }

    pub fn start_line(&mut self) {
        if self.settings.dired {
            self.text.extend_from_slice(b"  ");
        }
    }

    pub fn end_line(&mut self, cx: &mut Context<'_>) -> Result<()> {
        self.text.push(self.settings.line_end);
        self.send(cx)
    }

    pub fn send(&mut self, cx: &mut Context<'_>) -> Result<()> {
        if self.settings.dired {
            let count = self.name_offsets.len() + self.heading_offsets.len();
            self.offsets_memory.resize(count * size_of::<Range<usize>>())?;
        }
        cx.out.write(&self.text)?;
        self.sent += self.text.len();
        self.text.clear();
        Ok(())
    }

    /// Writes an entry as every format but the long one does.
    pub fn cell(&mut self, entry: &Entry, alignment: &Alignment, column: usize) {
        self.normal_color();
        self.leading_figures(entry, alignment);
        if self.settings.request.context {
            self.text.extend_from_slice(b"? ");
        }
        self.entry_name(entry, alignment, column);
        self.text.extend(entry.mark(self.settings.request.marks));
    }

    /// The columns that [`cell`](Self::cell) fills. A width of -1 wraps around, as it does in GNU's sums.
    pub fn cell_width(&mut self, entry: &Entry, alignment: &Alignment) -> usize {
        let start = self.text.len();
        self.leading_figures(entry, alignment);
        let figures = self.text.drain(start..).len();
        let request = &self.settings.request;
        let marks = 2 * usize::from(request.context) + usize::from(entry.mark(request.marks).is_some());
        (figures + marks + alignment.indent(&entry.name))
            .wrapping_add_signed(entry.name.width(self.settings.names.charset))
    }

    pub fn leading_figures(&mut self, entry: &Entry, alignment: &Alignment) {
        if self.settings.request.inode {
            self.figure(Figure::Inode, entry, alignment);
        }
        if self.settings.request.blocks {
            self.figure(Figure::Blocks, entry, alignment);
        }
    }

    /// Writes a figure, aligned to the right, and a space.
    pub fn figure(&mut self, figure: Figure, entry: &Entry, alignment: &Alignment) {
        let start = self.text.len();
        figure.push(entry, self.settings, &mut self.text);
        let missing = alignment.width(figure).saturating_sub(self.text.len() - start);
        self.text.resize(self.text.len() + missing + 1, b' ');
        self.text[start..].rotate_right(missing);
    }

    /// Writes an entry's name, and gives its length.
    pub fn entry_name(&mut self, entry: &Entry, alignment: &Alignment, column: usize) -> usize {
        let color = self.settings.palette.as_ref().and_then(|palette| palette.for_name(entry));
        let label = Label { name: &entry.name, color, location: entry.location.as_deref(), column };
        let indent = alignment.indent(&entry.name);
        self.text.resize(self.text.len() + indent, b' ');
        let offsets = self.label(&label, alignment);
        if self.settings.dired {
            self.name_offsets.push(offsets);
        }
        indent + entry.name.written().len()
    }

    /// Writes a name in its colour, and gives its offsets.
    pub fn label(&mut self, label: &Label<'_>, alignment: &Alignment) -> Range<usize> {
        let has_normal_color = self.settings.colors(&[Key::Normal]);
        if let Some(code) = label.color {
            if has_normal_color {
                self.color(b"");
            }
            self.color(code);
        }
        let offsets = self.linked(label.name, label.location, alignment.has_quotes && label.name.is_quoted);
        if label.color.is_some() || has_normal_color {
            self.end_color();
            // A colour that wraps would fill the rest of the terminal's next line.
            let length = alignment.indent(label.name) + label.name.written().len();
            let line_of = |column: usize| column.checked_div(self.settings.width);
            if line_of(label.column) != line_of(label.column.wrapping_add(length.saturating_sub(1))) {
                self.escape(self.code(Key::ClearLine));
            }
        }
        offsets
    }

    /// Where names line up, their quotes stay outside their links, so that the links line up too.
    fn linked(&mut self, name: &Name, location: Option<&[u8]>, quotes_outside: bool) -> Range<usize> {
        let start = self.offset();
        let written = name.written();
        match location {
            None => self.text.extend_from_slice(written),
            Some(location) => {
                let (opening, rest) = written.split_at(usize::from(quotes_outside));
                let (inner, closing) = rest.split_at(rest.len().saturating_sub(opening.len()));
                self.text.extend([opening, &hyperlink::open(location), inner, hyperlink::CLOSE, closing].concat());
            }
        }
        start..self.offset()
    }

    fn offset(&self) -> usize {
        self.sent + self.text.len() - self.color_bytes
    }

    /// Starts the colour of whatever is not a name, if there is one.
    pub fn normal_color(&mut self) {
        if self.settings.colors(&[Key::Normal]) {
            self.color(self.code(Key::Normal));
        }
    }

    fn color(&mut self, code: &[u8]) {
        for piece in [self.code(Key::Left), code, self.code(Key::Right)] {
            self.escape(piece);
        }
    }

    fn end_color(&mut self) {
        match self.settings.palette.as_ref().and_then(|palette| palette.code(Key::End)) {
            Some(end) => self.escape(end),
            None => self.color(self.code(Key::Reset)),
        }
    }

    /// The first sequence of all is preceded by a reset.
    fn escape(&mut self, sequence: &[u8]) {
        if !std::mem::replace(&mut self.has_colored, true) {
            self.end_color();
        }
        self.text.extend_from_slice(sequence);
        self.color_bytes += sequence.len();
    }

    fn code(&self, key: Key) -> &'a [u8] {
        self.settings.palette.as_ref().and_then(|palette| palette.code(key)).unwrap_or_default()
    }
}
