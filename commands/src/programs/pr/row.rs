//! One output line of `pr`: its cells cut to their columns, numbered and lined up.

use super::Fill;
use crate::{Failure, Output, Result};

/// A byte and a width: a tab and the distance of its stops, or what follows a line number and its digits.
#[derive(Clone, Copy)]
pub(super) struct Marker {
    pub byte: u8,
    pub width: usize,
}

impl Marker {
    /// The room that a line number takes.
    pub fn number_width(self) -> usize {
        if self.byte == b'\t' { next_stop(self.width, 8) } else { self.width + 1 }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Controls {
    Raw,
    Carets,
    Octal,
}

pub(super) struct Layout {
    pub columns: usize,
    pub page_width: usize,
    /// Without one, cells are neither cut nor lined up.
    pub column_width: Option<usize>,
    pub margin: usize,
    pub gap: Vec<u8>,
    pub input_tab: Option<Marker>,
    pub output_tab: Option<Marker>,
    pub number: Option<Marker>,
    pub fill: Fill,
    pub controls: Controls,
}

fn next_stop(position: usize, distance: usize) -> usize {
    (position / distance + 1) * distance
}

/// Prints a row. Spaces wait for what follows them, since they may become tabs.
pub(super) struct Row<'r, 'a> {
    layout: &'r Layout,
    out: &'r mut Output<'a>,
    position: usize,
    spaces: usize,
    cells: usize,
}

impl<'r, 'a> Row<'r, 'a> {
    /// Starts with the margin.
    pub fn start(layout: &'r Layout, out: &'r mut Output<'a>) -> Result<Self> {
        let mut row = Self { layout, out, position: 0, spaces: layout.margin, cells: 0 };
        row.flush_spaces()?;
        Ok(row)
    }

    pub fn cell(&mut self, text: &[u8], number: i64) -> Result<()> {
        let layout = self.layout;
        if self.cells > 0 {
            self.move_to_next_column()?;
        }
        let mut used = 0;
        if let Some(marker) = layout.number.filter(|_| self.cells == 0 || !layout.numbers_rows()) {
            self.number(number, marker)?;
            used = if layout.numbers_rows() || layout.column_width.is_none() { 0 } else { marker.number_width() };
        }
        self.cells += 1;
        let mut shown = Vec::new();
        let is_too_wide = |used| layout.column_width.is_some_and(|width| used > width);
        for (index, &byte) in text.iter().enumerate() {
            shown.clear();
            // The real program measures a line's first byte before its number.
            let end = layout.spell(byte, if index == 0 { 0 } else { used }, &mut shown);
            match (index, is_too_wide(end)) {
                (0, true) => {
                    return Err(Failure::unsupported(
                        "a first character wider than `pr`'s column",
                        "widen the page with -W",
                    ));
                }
                (0, false) => used += end,
                (_, true) => break,
                (_, false) => used = end,
            }
            shown.iter().try_for_each(|&byte| self.put(byte))?;
        }
        if layout.fill == Fill::Down && layout.column_width.is_none() && self.spaces == 0 {
            // The real program places later tabs as if this text had started the line.
            self.position = used + if self.cells == 1 { layout.margin } else { 0 };
        }
        Ok(())
    }

    fn move_to_next_column(&mut self) -> Result<()> {
        let layout = self.layout;
        if let Some(width) = layout.column_width {
            let row_number = layout.number.filter(|_| layout.numbers_rows()).map_or(0, Marker::number_width);
            let end = layout.margin + row_number + self.cells * (width + layout.gap.len()) - layout.gap.len();
            self.spaces = end.saturating_sub(self.position);
        }
        for &byte in &layout.gap {
            if byte == b' ' {
                self.spaces += 1;
            } else {
                self.flush_spaces()?;
                self.out.write_byte(byte)?;
                self.position += 1;
            }
        }
        self.flush_spaces()
    }

    fn number(&mut self, number: i64, marker: Marker) -> Result<()> {
        let digits = format!("{number:width$}", width = marker.width);
        digits.bytes().skip(digits.len() - marker.width).try_for_each(|byte| self.put(byte))?;
        if marker.byte == b'\t' && self.layout.columns > 1 {
            return (marker.width..marker.number_width()).try_for_each(|_| self.put(b' '));
        }
        self.put(marker.byte)?;
        if let (b'\t', Some(tab)) = (marker.byte, self.layout.output_tab) {
            self.position = next_stop(self.position, tab.width);
        }
        Ok(())
    }

    fn put(&mut self, byte: u8) -> Result<()> {
        if byte == b' ' && self.layout.output_tab.is_some() {
            self.spaces += 1;
            return Ok(());
        }
        self.flush_spaces()?;
        match byte {
            b' '..=b'~' => self.position += 1,
            b'\x08' => self.position = self.position.saturating_sub(1),
            _ => {}
        }
        self.out.write_byte(byte)
    }

    fn flush_spaces(&mut self) -> Result<()> {
        let goal = self.position + std::mem::take(&mut self.spaces);
        if let Some(tab) = self.layout.output_tab {
            while goal - self.position > 1 && next_stop(self.position, tab.width) <= goal {
                self.out.write_byte(tab.byte)?;
                self.position = next_stop(self.position, tab.width);
            }
        }
        self.out.pad(b' ', goal - std::mem::replace(&mut self.position, goal))
    }
}

impl Layout {
    /// Whether a row has one number, outside its columns, or each cell has its own.
    fn numbers_rows(&self) -> bool {
        self.fill == Fill::Merge
    }

    /// Adds what stands for `byte` at `position` in its cell to `shown`, and gives the position after it.
    fn spell(&self, byte: u8, position: usize, shown: &mut Vec<u8>) -> usize {
        match (byte, self.input_tab) {
            (_, Some(tab)) if byte == tab.byte || byte == b'\t' => {
                shown.resize(next_stop(position, if byte == tab.byte { tab.width } else { 8 }) - position, b' ');
            }
            (b'\t', _) => {
                shown.push(byte);
                return next_stop(position, 8);
            }
            (b' '..=b'~', _) => shown.push(byte),
            (..0x80, _) if self.controls == Controls::Carets => shown.extend([b'^', byte ^ 0x40]),
            _ if self.controls != Controls::Raw => shown.extend(format!("\\{byte:03o}").bytes()),
            (b'\x08', _) => {
                shown.extend((position > 0).then_some(byte));
                return position.saturating_sub(1);
            }
            _ => {
                shown.push(byte);
                return position;
            }
        }
        position + shown.len()
    }
}
