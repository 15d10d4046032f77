//! `column`: arranges lines in columns, or their fields in a table.

mod table;

use std::borrow::Cow;

use bstr::ByteSlice;
use wentle_runtime::Reservation;

use self::table::Table;
use crate::common::charset::{Char, Charset, Class};
use crate::common::count::CountSyntax;
use crate::common::lines::split_lines;
use crate::{Args, Context, Effects, Failure, Input, Invocation, Options, Recover, Result, Spec, bytes, options};

pub(super) const SPEC: Spec = Spec::new(
    "column",
    "[OPTION]... [FILE]...",
    "Arrange lines in columns, or with -t in a table.",
    Flag::TABLE,
    prepare,
)
.details("COLUMNS are names or numbers, separated by commas.");

options! {
    enum Flag {
        Width "-c --columns --output-width=WIDTH" "fill WIDTH columns, not $COLUMNS or 80";
        FillRows "-x --fillrows" "fill each row before the next";
        "-h" "use --help";
        Json "-J --json" "print the table as JSON; needs -N";
        KeepEmpty "-L --keep-empty-lines --table-empty-lines" "keep blank lines";
        Gap "-o --output-separator=TEXT" "put TEXT between a table's columns, not two spaces";
        Separators "-s --separator=CHARS" "each of CHARS ends a field, not runs of blanks";
        Table "-t --table" "line up the fields of each line";
        Names "-N --table-columns=NAMES" "name the columns, and print a header";
        Limit "-l --table-columns-limit=COUNT" "put the rest of each line in column COUNT";
        Hide "-H --table-hide=COLUMNS" "leave these out; - stands for those without a name";
        Title "-n --table-name=NAME" "the table's name in JSON";
        "-E --table-noextreme=COLUMNS" "leave it out, or shorten the lines with `cut -c`";
        NoHeader "-d --table-noheadings" "print no header";
        Order "-O --table-order=COLUMNS" "print these first";
        Right "-R --table-right=COLUMNS" "align these to the right";
        "-T --table-truncate=COLUMNS" "shorten the fields first, as with awk's substr";
        "-W --table-wrap=COLUMNS" "leave it out, or wrap the lines with `fold`";
        "-e --table-header-repeat" "leave it out: there are no pages";
        "-r --tree=COLUMN" "use -t alone";
        "-i --tree-id=COLUMN" "use -t alone";
        "-p --tree-parent=COLUMN" "use -t alone";
        "-V --version" "this is wentle's column, which behaves as that of util-linux 2.38";
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Layout {
    #[default]
    Down,
    Across,
    Table,
}

#[derive(Default)]
struct Column {
    layout: Layout,
    width: Option<usize>,
    keeps_empty: bool,
    table: Table,
    files: Vec<Vec<u8>>,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let (mut column, mut seen) = (Column::default(), Vec::new());
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        seen.push(flag);
        for (other, name) in [(Flag::Json, "--json"), (Flag::Table, "--table")] {
            if seen.contains(&other) && seen.contains(&Flag::FillRows) {
                return Err(Failure::fatal(bytes!["mutually exclusive arguments: ", name, " --fillrows"]));
            }
        }
        let (table, value) = (&mut column.table, getopt.value());
        match flag {
            Flag::Width => column.width = Some(number(value, "columns")?),
            Flag::FillRows => column.layout = Layout::Across,
            Flag::Table => column.layout = Layout::Table,
            Flag::Json => (column.layout, table.is_json) = (Layout::Table, true),
            Flag::KeepEmpty => column.keeps_empty = true,
            Flag::Gap => table.gap = Some(value.to_vec()),
            Flag::Separators => table.separators = Some(args.charset.chars(value).collect()),
            Flag::Names => table.names = list(value).map(<[u8]>::to_vec).collect(),
            Flag::Limit => match number(value, "columns limit")? {
                0 => return Err(Failure::fatal("columns limit must be greater than zero")),
                limit => table.limit = Some(limit),
            },
            Flag::Hide => table.hidden = value.to_vec(),
            Flag::Title => table.title = Some(value.to_vec()),
            Flag::NoHeader => table.hides_header = true,
            Flag::Order => table.order = value.to_vec(),
            Flag::Right => table.right = value.to_vec(),
        }
    }
    let needs_table = |flag: &Flag| matches!(flag, Flag::Names | Flag::Hide | Flag::Title | Flag::Order | Flag::Right);
    if column.layout != Layout::Table && seen.iter().any(needs_table) {
        return Err(Failure::fatal("option --table required for all --table-*"));
    }
    if column.table.is_json && column.table.names.is_empty() {
        return Err(Failure::fatal("option --table-columns required for --json"));
    }
    column.files = getopt.operands();
    Ok(Box::new(column))
}

fn list(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_str(",").filter(|item| !item.is_empty())
}

fn number(text: &[u8], what: &str) -> Result<usize> {
    let message = bytes!["invalid ", what, " argument: '", text, "'"];
    match CountSyntax::PLAIN.parse_saturating(text.strip_prefix(b"-").unwrap_or(text)) {
        Ok(number) if number <= u32::MAX.into() && !text.starts_with(b"-") => Ok(number as usize),
        Ok(_) => Err(Failure::fatal(bytes![message, ": Numerical result out of range"])),
        Err(_) => Err(Failure::fatal(message)),
    }
}

impl Invocation for Column {
    fn effects(&self, effects: &mut Effects) {
        self.files.iter().for_each(|name| effects.read(name));
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let (mut text, mut memory) = (Vec::new(), cx.reservation());
        if self.files.is_empty() {
            self.read(cx.charset, cx.stdin(), &mut text, &mut memory)?;
        }
        let mut failures = 0u8;
        for name in &self.files {
            match cx.open(name)? {
                Ok(input) => self.read(cx.charset, input, &mut text, &mut memory)?,
                Err(errno) => {
                    cx.warn(bytes![name, ": ", errno])?;
                    failures = 1;
                }
            }
        }
        let lines: Vec<_> = split_lines(&text, b'\n').collect();
        let from_environment = || cx.var("COLUMNS").and_then(|text| number(&text, "").ok()).filter(|&width| width > 0);
        let width = self.width.or_else(from_environment).unwrap_or(80);
        if self.layout != Layout::Table {
            self.print_list(cx, &lines, width)?;
        } else if !lines.is_empty() {
            return self.table.print(cx, &lines, width).map(|()| 0);
        }
        Ok(failures)
    }
}

impl Column {
    /// Adds the lines that count to `text`, each with a newline.
    fn read(&self, charset: Charset, mut input: Input<'_>, text: &mut Vec<u8>, memory: &mut Reservation) -> Result<()> {
        let fail = |errno| Failure::fatal(bytes!["read failed: ", errno]);
        while let Some(line) = input.line(b'\n').read_error()?.map_err(fail)? {
            let line = &line[..line.find_byteset(b"\0\n").unwrap_or(line.len())];
            let is_blank = line.iter().all(|&byte| Class::Space.contains_byte(byte));
            if !is_blank || self.keeps_empty {
                let line = legible(if is_blank { b"" } else { line }, charset);
                memory.grow(line.len() + 1 + size_of::<&[u8]>())?;
                text.extend_from_slice(&line);
                text.push(b'\n');
            }
        }
        Ok(())
    }

    fn print_list(&self, cx: &mut Context<'_>, lines: &[&[u8]], width: usize) -> Result<()> {
        let charset = cx.charset;
        let columns_of = |line: &[u8]| charset.chars(line).filter_map(Char::width).sum::<usize>();
        let widest = lines.iter().map(|line| columns_of(line)).max().unwrap_or(0);
        let tabs_per_cell = widest / 8 + 1;
        let per_row = match width / (tabs_per_cell * 8) {
            // Where the text fits and its padding does not, the real program never finds a row full.
            0 if self.layout == Layout::Across && widest < width => lines.len().max(1),
            fitting => fitting.max(1),
        };
        let rows = lines.len().div_ceil(per_row);
        for row in 0..rows {
            let (first, step) = if self.layout == Layout::Across { (row * per_row, 1) } else { (row, rows) };
            let mut tabs = 0;
            for line in lines[first..].iter().step_by(step).take(per_row) {
                cx.out.pad(b'\t', tabs)?;
                cx.out.write(line)?;
                tabs = tabs_per_cell - columns_of(line) / 8;
            }
            let is_lone_last = self.layout == Layout::Across && widest < width && first + 1 == lines.len();
            if !is_lone_last || columns_of(lines[first]) > 0 {
                cx.out.write_byte(b'\n')?;
            }
        }
        Ok(())
    }
}

/// In a line that is not text, bytes are spelled `\xff`, and so is a backslash that could be taken for that.
fn legible(line: &[u8], charset: Charset) -> Cow<'_, [u8]> {
    if line.is_ascii() || charset.chars(line).all(|c| matches!(c, Char::Valid(_))) {
        return Cow::Borrowed(line);
    }
    let (mut spelled, mut chars) = (Vec::new(), charset.chars(line));
    while let Some(c) = chars.next() {
        match c {
            Char::Invalid(byte) => spelled.extend(format!("\\x{byte:02x}").bytes()),
            Char::Valid('\\') if chars.as_bytes().starts_with(b"x") => spelled.extend(b"\\x5c"),
            Char::Valid(_) => c.push_to(&mut spelled),
        }
    }
    Cow::Owned(spelled)
}
