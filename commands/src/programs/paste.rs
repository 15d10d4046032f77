//! `paste`: puts the lines of several files side by side.

use crate::common::charset::{Char, Charset};
use crate::{Args, Context, Effects, Failure, Input, Invocation, Options, Recover, Result, Spec, bytes, options};

pub(super) const SPEC: Spec =
    Spec::new("paste", "[OPTION]... [FILE]...", "Print the files' lines side by side.", Flag::TABLE, prepare);

options! {
    enum Flag {
        Serial "-s --serial" "make one line of each file";
        Separators "-d --delimiters=LIST" "separate with these characters in turn, not tabs; \\0 is nothing";
        Zero "-z --zero-terminated" "lines end with NUL";
    }
}

struct Paste {
    is_serial: bool,
    separators: Vec<Vec<u8>>,
    delimiter: u8,
    files: Vec<Vec<u8>>,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let (mut is_serial, mut list, mut delimiter) = (false, &b"\t"[..], b'\n');
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::Serial => is_serial = true,
            Flag::Separators => list = getopt.value(),
            Flag::Zero => delimiter = 0,
        }
    }
    let separators = separators(if list.is_empty() { b"\\0" } else { list }, args.charset)?;
    Ok(Box::new(Paste { is_serial, separators, delimiter, files: getopt.operands_or_stdin() }))
}

fn separators(list: &[u8], charset: Charset) -> Result<Vec<Vec<u8>>> {
    let (mut separators, mut chars) = (Vec::new(), charset.chars(list));
    while let Some(c) = chars.next() {
        let mut separator = Vec::new();
        match if c == Char::Valid('\\') { (true, chars.next()) } else { (false, Some(c)) } {
            (_, None) => return Err(Failure::fatal(bytes!["delimiter list ends with an unescaped backslash: ", list])),
            (true, Some(Char::Valid('0'))) => {}
            (true, Some(Char::Valid(letter))) if "btnvfr".contains(letter) => {
                // These six are the codes from 8 on.
                separator.extend("btnvfr".find(letter).map(|position| 8 + position as u8));
            }
            (_, Some(c)) => c.push_to(&mut separator),
        }
        separators.push(separator);
    }
    Ok(separators)
}

impl Invocation for Paste {
    fn effects(&self, effects: &mut Effects) {
        effects.read_operands(&self.files);
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        if !self.is_serial {
            return self.parallel(cx).map(|()| cx.status());
        }
        for name in &self.files {
            let read = match cx.open_operand(name)? {
                Ok(input) => {
                    let read = self.serial(cx, input).read_error()?;
                    cx.out.write_byte(self.delimiter).map(|()| read)?
                }
                Err(errno) => Err(errno),
            };
            read.or_else(|errno| cx.file_error(name, errno))?;
        }
        Ok(cx.status())
    }
}

impl Paste {
    fn separator(&self, position: usize) -> &[u8] {
        &self.separators[position % self.separators.len()]
    }

    fn serial(&self, cx: &mut Context<'_>, mut input: Input<'_>) -> Result<()> {
        let mut position = None;
        while let Some(line) = input.line(self.delimiter)? {
            if let Some(position) = position {
                cx.out.write(self.separator(position))?;
            }
            position = Some(position.map_or(0, |position| position + 1));
            cx.out.write(line.strip_suffix(&[self.delimiter]).unwrap_or(line))?;
        }
        Ok(())
    }

    fn parallel(&self, cx: &mut Context<'_>) -> Result<()> {
        // Every `-` reads the first input.
        let (mut inputs, mut columns) = (vec![cx.stdin()], Vec::new());
        for name in &self.files {
            if name != b"-" {
                let fail = |errno| Failure::fatal(bytes![cx.charset.quote_name(name), ": ", errno]);
                inputs.push(cx.open(name)?.map_err(fail)?);
            }
            columns.push(Some(if name == b"-" { 0 } else { inputs.len() - 1 }));
        }
        while self.row(cx, &mut inputs, &mut columns)? {}
        Ok(())
    }

    /// Prints a row, unless every column has ended.
    fn row(&self, cx: &mut Context<'_>, inputs: &mut [Input<'_>], columns: &mut [Option<usize>]) -> Result<bool> {
        let (mut has_begun, mut separated) = (false, 0);
        for (position, column) in columns.iter_mut().enumerate() {
            let read = column.map_or(Ok(None), |input| inputs[input].line(self.delimiter)).read_error()?;
            match read {
                Ok(Some(_)) => has_begun = true,
                Ok(None) | Err(_) => *column = None,
            }
            if has_begun {
                (separated..position).try_for_each(|position| cx.out.write(self.separator(position)))?;
                separated = position;
            }
            match read {
                Ok(Some(line)) => cx.out.write(line.strip_suffix(&[self.delimiter]).unwrap_or(line))?,
                Ok(None) => {}
                Err(errno) => cx.file_error(&self.files[position], errno)?,
            }
        }
        if has_begun {
            cx.out.write_byte(self.delimiter)?;
        }
        Ok(has_begun)
    }
}
