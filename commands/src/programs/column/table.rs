//! `column -t`: splits lines into cells and prints them lined up, or as JSON.

use bstr::ByteSlice;

use super::list;
use crate::common::charset::{Char, Charset};
use crate::{Context, Failure, Output, Result, bytes};

#[derive(Default)]
pub(super) struct Table {
    pub separators: Option<Vec<Char>>,
    pub gap: Option<Vec<u8>>,
    pub names: Vec<Vec<u8>>,
    pub limit: Option<usize>,
    pub hidden: Vec<u8>,
    pub order: Vec<u8>,
    pub right: Vec<u8>,
    pub hides_header: bool,
    pub is_json: bool,
    pub title: Option<Vec<u8>>,
}

/// A column that is printed.
struct Shown {
    index: usize,
    width: usize,
    is_right: bool,
}

type Row<'a> = Vec<&'a [u8]>;

fn cell<'a>(row: &Row<'a>, index: usize) -> &'a [u8] {
    row.get(index).copied().unwrap_or_default()
}

impl Table {
    pub fn print(&self, cx: &mut Context<'_>, lines: &[&[u8]], screen_width: usize) -> Result<()> {
        let (mut rows, mut memory) = (Vec::new(), cx.reservation());
        for line in lines {
            cx.task.tick()?;
            cx.budget().fits(line.len() * size_of::<&[u8]>())?;
            let row = self.split(line, cx.charset)?;
            memory.grow(size_of::<Row<'_>>() + row.capacity() * size_of::<&[u8]>())?;
            if self.is_json && row.len() > self.names.len() {
                let (line, column) = (rows.len() + 2, self.names.len() + 1);
                return Err(Failure::fatal(format!(
                    "line {line}: for JSON the name of the column {column} is required"
                )));
            }
            rows.push(row);
        }
        let count = rows.iter().map(Vec::len).max().unwrap_or(0).max(self.names.len());
        let mut shown = self.choose(count)?;
        if count == 0 {
            return Err(Failure::verbatim(""));
        }
        if self.is_json {
            return self.print_json(&mut cx.out, &rows, &shown);
        }
        let has_names = !self.names.is_empty();
        if has_names {
            rows.insert(0, self.names.iter().map(Vec::as_slice).collect());
        }
        for column in &mut shown {
            cx.task.tick_by(1 + rows.len() / 16)?;
            column.width = rows.iter().map(|row| width(cell(row, column.index), cx.charset)).max().unwrap_or(0);
        }
        let gap = self.gap.as_deref().unwrap_or(b"  ");
        let total: usize = shown.iter().map(|column| column.width + gap.len()).sum();
        if screen_width > 0 && total > screen_width + gap.len() && shown.last().is_some_and(|column| column.is_right) {
            return Err(Failure::unsupported(
                "column -R on the last column of a table that does not fit",
                "add -c 1000",
            ));
        }
        rows.iter()
            .skip(usize::from(has_names && self.hides_header))
            .try_for_each(|row| print_row(cx, row, &shown, gap))
    }

    fn split<'a>(&self, line: &'a [u8], charset: Charset) -> Result<Row<'a>> {
        if self.limit == Some(1) && !line.is_empty() {
            return Ok(vec![line]);
        }
        let (mut row, mut start, mut at, mut has_wide_gap) = (Vec::new(), 0, 0, false);
        for c in charset.chars(line).map(Some).chain([None]).take_while(|_| !line.is_empty()) {
            let cell = &line[start..at];
            at += c.map_or(0, Char::byte_len);
            if c.is_some_and(|c| !self.is_separator(c)) {
                continue;
            }
            start = at;
            if cell.is_empty() && self.separators.is_none() {
                has_wide_gap |= !row.is_empty();
                continue;
            }
            row.push(cell);
            if self.limit == Some(row.len() + 1) {
                // The real program takes each gap for one blank, and so starts the last column too early.
                if has_wide_gap {
                    let what = "column -l on fields with several blanks between them";
                    return Err(Failure::unsupported(what, "squeeze those first with `tr -s ' '`"));
                }
                row.extend(Some(&line[at..]).filter(|rest| !rest.is_empty()));
                break;
            }
        }
        Ok(row)
    }

    fn is_separator(&self, c: Char) -> bool {
        self.separators.as_ref().map_or(matches!(c, Char::Valid(' ' | '\t')), |separators| separators.contains(&c))
    }

    fn find(&self, name: &[u8], count: usize) -> Result<Option<usize>> {
        if name.iter().all(u8::is_ascii_digit) {
            return Ok(name
                .to_str_lossy()
                .parse::<usize>()
                .ok()
                .and_then(|number| number.checked_sub(1))
                .filter(|&index| index < count));
        }
        let index = self.names.iter().position(|known| known.eq_ignore_ascii_case(name));
        index.map(Some).ok_or_else(|| Failure::fatal(bytes!["undefined column name '", name, "'"]))
    }

    /// For each column, whether `names` include it.
    fn select(&self, names: &[u8], count: usize) -> Result<Vec<bool>> {
        let mut selected = vec![names == b"0"; count];
        for name in list(names) {
            if name == b"-" {
                selected[self.names.len()..].fill(true);
            } else if let Some(index) = self.find(name, count)? {
                selected[index] = true;
            }
        }
        Ok(selected)
    }

    fn choose(&self, count: usize) -> Result<Vec<Shown>> {
        list(&self.right).try_for_each(|name| self.find(name, count).map(drop))?;
        let (is_right, mut is_done) = (self.select(&self.right, count)?, self.select(&self.hidden, count)?);
        let first = list(&self.order).map(|name| self.find(name, count)).collect::<Result<Vec<_>>>()?;
        let order =
            first.into_iter().flatten().chain(0..count).filter(|&index| !std::mem::replace(&mut is_done[index], true));
        Ok(order.map(|index| Shown { index, width: 0, is_right: is_right[index] }).collect())
    }

    fn print_json(&self, out: &mut Output<'_>, rows: &[Row<'_>], shown: &[Shown]) -> Result<()> {
        let key = |name: &[u8]| json_string(&name.to_ascii_lowercase());
        out.write(bytes!["{\n   ", key(self.title.as_deref().unwrap_or(b"table")), ": [\n      "])?;
        for (number, row) in rows.iter().enumerate() {
            out.write(if number == 0 { "{" } else { ",{" })?;
            for (position, column) in shown.iter().enumerate() {
                let text = cell(row, column.index);
                let value = if text.is_empty() { b"null".to_vec() } else { json_string(text) };
                let comma = if position == 0 { "" } else { "," };
                out.write(bytes![comma, "\n         ", key(&self.names[column.index]), ": ", value])?;
            }
            out.write("\n      }")?;
        }
        out.write("\n   ]\n}\n")
    }
}

fn print_row(cx: &mut Context<'_>, row: &Row<'_>, shown: &[Shown], gap: &[u8]) -> Result<()> {
    cx.task.tick_by(1 + shown.len() / 16)?;
    for (position, column) in shown.iter().enumerate() {
        let (text, is_last) = (cell(row, column.index), position + 1 == shown.len());
        let padding = column.width - width(text, cx.charset);
        let before = if column.is_right && !text.is_empty() { padding } else { 0 };
        cx.out.pad(b' ', before)?;
        cx.out.write(text)?;
        if !is_last {
            cx.out.pad(b' ', padding - before)?;
            cx.out.write(gap)?;
        }
    }
    cx.out.write_byte(b'\n')
}

/// The columns that a cell fills. Control characters and the sequences that set colours fill none.
fn width(mut text: &[u8], charset: Charset) -> usize {
    let mut width = 0;
    let last_m = text.rfind_byte(b'm').map_or(usize::MAX, |at| text.len() - at);
    while let Some(c) = charset.first(text) {
        let is_control = text[0].is_ascii_control();
        text = &text[c.byte_len()..];
        if !is_control {
            width += c.width().unwrap_or(0);
        } else if text.starts_with(b"[") && text.len() >= last_m {
            text = text.split_once_str("m").map_or(text, |(_, rest)| rest);
        }
    }
    width
}

fn json_string(text: &[u8]) -> Vec<u8> {
    let mut quoted = vec![b'"'];
    for &byte in text {
        match byte {
            b'"' | b'\\' => quoted.extend([b'\\', byte]),
            8 | 9 | 10 | 12 | 13 => quoted.extend([b'\\', b"btn_fr"[usize::from(byte - 8)]]),
            ..b' ' => quoted.extend(format!("\\u{byte:04x}").bytes()),
            _ => quoted.push(byte),
        }
    }
    quoted.push(b'"');
    quoted
}
