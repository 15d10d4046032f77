//! The side-by-side format.

use super::{COLORS, Printer};
use crate::Result;
use crate::common::charset::Char;
use crate::programs::diff::options::Settings;
use crate::programs::diff::script::{columns, without_newline};

/// The least room between the two halves.
const GUTTER: usize = 3;

#[derive(Clone, Copy)]
struct Layout {
    half: usize,
    /// Where the right half starts: at a tab stop, so that its tabs line up.
    right: usize,
}

impl Layout {
    fn new(settings: &Settings) -> Self {
        let unit = if settings.expands_tabs { 1 } else { settings.tab_size };
        let right = (settings.width + unit + GUTTER) / (2 * unit) * unit;
        let half = right.saturating_sub(GUTTER).min(settings.width.saturating_sub(right));
        Self { half, right: if half == 0 { settings.width } else { right } }
    }
}

impl Printer<'_, '_> {
    pub(super) fn side_by_side(&mut self) -> Result<()> {
        let layout = Layout::new(self.settings);
        for (common, change) in self.stretches() {
            if !self.settings.suppresses_common {
                let right = if self.settings.left_column { &[] } else { self.lines(1, &common[1]) };
                self.rows(layout, self.lines(0, &common[0]), right, *b"( )")?;
            }
            self.rows(layout, self.lines(0, &change[0]), self.lines(1, &change[1]), *b"<|>")?;
        }
        Ok(())
    }

    fn rows(&mut self, layout: Layout, left: &[&[u8]], right: &[&[u8]], marks: [u8; 3]) -> Result<()> {
        for row in 0..left.len().max(right.len()) {
            let (left, right) = (left.get(row).copied(), right.get(row).copied());
            let mark = match (left.map(|line| line.ends_with(b"\n")), right.map(|line| line.ends_with(b"\n"))) {
                (_, None) => marks[0],
                (None, _) => marks[2],
                (Some(true), Some(false)) if marks[1] == b'|' => b'/',
                (Some(false), Some(true)) if marks[1] == b'|' => b'\\',
                _ => marks[1],
            };
            let color = b"<>".iter().position(|&lone| lone == mark).map_or("", |side| COLORS[side]);
            self.paint(color, |printer| {
                printer.row(layout, left.unwrap_or_default(), mark, right.unwrap_or_default())
            })?;
        }
        Ok(())
    }

    fn row(&mut self, layout: Layout, left: &[u8], mark: u8, right: &[u8]) -> Result<()> {
        let mut column = self.half(without_newline(left), 0, layout.half)?;
        if mark != b' ' {
            let middle = (layout.half + layout.right - 1) / 2;
            self.advance(column, middle)?;
            self.out.write_byte(mark)?;
            column = middle + 1;
        }
        if !without_newline(right).is_empty() {
            self.advance(column, layout.right)?;
            self.half(without_newline(right), layout.right, layout.half)?;
        }
        if left.ends_with(b"\n") || right.ends_with(b"\n") { self.out.write_byte(b'\n') } else { Ok(()) }
    }

    fn advance(&mut self, from: usize, to: usize) -> Result<()> {
        let size = self.settings.tab_size;
        let tabs = if self.settings.expands_tabs { 0 } else { (to / size).saturating_sub(from / size) };
        self.out.pad(b'\t', tabs)?;
        self.out.pad(b' ', if tabs == 0 { to.saturating_sub(from) } else { to % size })
    }

    /// Prints as much of a line as fits in `width`, and gives the columns that it filled.
    fn half(&mut self, text: &[u8], indent: usize, width: usize) -> Result<usize> {
        // Where the line would have got to, and where the output has.
        let (mut wanted, mut filled) = (0usize, 0);
        for c in self.charset.chars(text) {
            match c {
                Char::Valid('\t') => {
                    let mut stop = wanted.saturating_add(self.settings.tab_size - wanted % self.settings.tab_size);
                    if wanted == filled && self.settings.expands_tabs {
                        stop = stop.min(width);
                        filled = stop;
                        self.out.pad(b' ', filled - wanted)?;
                    } else if wanted == filled && stop < width {
                        filled = stop;
                        self.out.write_byte(b'\t')?;
                    }
                    wanted = stop;
                }
                Char::Valid('\r') => {
                    self.out.write_byte(b'\r')?;
                    self.advance(0, indent)?;
                    (wanted, filled) = (0, 0);
                }
                Char::Valid('\u{8}') if wanted == 0 => {}
                Char::Valid('\u{8}') => {
                    wanted -= 1;
                    if wanted < width {
                        if filled > wanted { self.out.write_byte(8) } else { self.out.pad(b' ', wanted - filled) }?;
                        filled = wanted;
                    }
                }
                _ => {
                    wanted = wanted.saturating_add(columns(c));
                    if wanted <= width {
                        filled = wanted;
                        self.out.append(|out| c.push_to(out))?;
                    }
                }
            }
        }
        Ok(filled)
    }
}
