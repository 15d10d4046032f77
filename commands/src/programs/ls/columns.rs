//! The formats that put several names on a line: `-C`, `-x` and `-m`.
//!
//! Sums of widths wrap, because a name that cannot be printed has the width -1.

use wentle_runtime::Task;

use super::entry::{Alignment, Entry};
use super::options::Fill;
use super::printer::Printer;
use crate::{Context, Result};

/// The space between two names.
const GAP: usize = 2;
/// One character and the gap. Even the last column counts as this wide.
const NARROWEST: usize = 1 + GAP;

impl Printer<'_> {
    /// Writes as many names on each line as fit, with `separator` and a space between them.
    pub fn separated(
        &mut self,
        entries: &[Entry],
        separator: u8,
        alignment: &Alignment,
        cx: &mut Context<'_>,
    ) -> Result<()> {
        let limit = self.settings.width;
        let mut column = 0_usize;
        for (index, entry) in entries.iter().enumerate() {
            let width = self.cell_width(entry, alignment);
            if index > 0 {
                let fits = limit == 0 || column.checked_add(width.wrapping_add(GAP)).is_some_and(|end| end < limit);
                self.text.extend([separator, if fits { b' ' } else { self.settings.line_end }]);
                column = if fits { column.wrapping_add(GAP) } else { 0 };
            }
            self.cell(entry, alignment, column);
            column = column.wrapping_add(width);
            self.send(cx)?;
        }
        self.end_line(cx)
    }

    pub fn columns(
        &mut self,
        entries: &[Entry],
        fill: Fill,
        alignment: &Alignment,
        cx: &mut Context<'_>,
    ) -> Result<()> {
        let widths: Vec<_> = entries.iter().map(|entry| self.cell_width(entry, alignment)).collect();
        let columns = widest_layout(&widths, fill, self.settings.width, cx.task)?;
        let rows = entries.len().div_ceil(columns.len());
        for row in 0..rows {
            let (first, step) = if fill == Fill::Down { (row, rows) } else { (row * columns.len(), 1) };
            let (mut start, mut reached) = (0, 0);
            for (index, column) in (first..entries.len()).step_by(step).zip(&columns) {
                self.advance(reached, start);
                self.cell(&entries[index], alignment, start);
                (start, reached) = (start.wrapping_add(*column), start.wrapping_add(widths[index]));
                self.send(cx)?;
            }
            self.end_line(cx)?;
        }
        Ok(())
    }

    /// Moves from one column to another, with a tab wherever that saves a character.
    fn advance(&mut self, mut from: usize, to: usize) {
        let tab = self.settings.tab_size;
        while from < to {
            let jumps = tab > 0 && to / tab > (from + 1) / tab;
            self.text.push(if jumps { b'\t' } else { b' ' });
            from += if jumps { tab - from % tab } else { 1 };
        }
    }
}

/// The widths of the most columns that fit in `limit`, gaps included.
fn widest_layout(widths: &[usize], fill: Fill, limit: usize, task: Task<'_>) -> Result<Vec<usize>> {
    for count in (2..=widths.len().min(limit.div_ceil(NARROWEST))).rev() {
        task.tick_by(1 + widths.len() / 256)?;
        if let Some(columns) = layout(widths, fill, limit, count) {
            return Ok(columns);
        }
    }
    Ok(vec![NARROWEST])
}

fn layout(widths: &[usize], fill: Fill, limit: usize, count: usize) -> Option<Vec<usize>> {
    let rows = widths.len().div_ceil(count);
    let mut columns = vec![NARROWEST; count];
    let mut total = NARROWEST * count;
    for (index, &width) in widths.iter().enumerate() {
        let column = if fill == Fill::Down { index / rows } else { index % count };
        let needed = if column + 1 == count { width } else { width.wrapping_add(GAP) };
        if needed > columns[column] {
            total = total.wrapping_add(needed - std::mem::replace(&mut columns[column], needed));
            if total >= limit {
                return None;
            }
        }
    }
    Some(columns)
}
