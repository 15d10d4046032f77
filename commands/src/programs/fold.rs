//! `fold`: breaks lines that are too long.

use wentle_runtime::Reservation;

use crate::common::characters::{advance, each_char};
use crate::common::charset::{Char, Charset, Class};
use crate::common::count::{CountError, CountSyntax};
use crate::{Args, Context, Effects, Failure, Invocation, Options, Output, Result, Spec, bytes, options};

pub(super) const SPEC: Spec =
    Spec::new("fold", "[OPTION]... [FILE]...", "Break lines that are wider than 80 columns.", Flag::TABLE, prepare);

options! {
    enum Flag {
        Bytes "-b --bytes" "count bytes, not columns";
        Characters "-c --characters" "count characters, not columns";
        Spaces "-s --spaces" "break after the last blank that fits";
        Width "-w --width=WIDTH" "break at WIDTH";
        Digits "-0[N] -1[N] -2[N] -3[N] -4[N] -5[N] -6[N] -7[N] -8[N] -9[N]" "a number is the same as -w";
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Unit {
    Columns,
    Bytes,
    Characters,
}

struct Fold {
    unit: Unit,
    keeps_words: bool,
    width: usize,
    files: Vec<Vec<u8>>,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let (mut unit, mut keeps_words, mut width) = (Unit::Columns, false, 80);
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::Bytes => unit = Unit::Bytes,
            Flag::Characters => unit = Unit::Characters,
            Flag::Spaces => keeps_words = true,
            Flag::Width => width = parse_width(getopt.value(), args.charset)?,
            Flag::Digits => width = parse_width(&bytes![getopt.name()[1..], getopt.value()], args.charset)?,
        }
    }
    Ok(Box::new(Fold { unit, keeps_words, width, files: getopt.operands_or_stdin() }))
}

fn parse_width(text: &[u8], charset: Charset) -> Result<usize> {
    let reason = match CountSyntax::PLAIN.parse(text) {
        Ok(width @ 1..) => return Ok(usize::try_from(width).unwrap_or(usize::MAX)),
        Ok(0) | Err(CountError::Overflow) => ": Numerical result out of range",
        Err(_) => "",
    };
    Err(Failure::fatal(bytes!["invalid number of columns: ", charset.quote(text), reason]))
}

impl Invocation for Fold {
    fn effects(&self, effects: &mut Effects) {
        effects.read_operands(&self.files);
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        for name in &self.files {
            let (held, memory) = (Vec::new(), cx.reservation());
            let mut line =
                Line { fold: &self, held, memory, has_blank: false, is_empty: true, column: 0, last_width: 0 };
            each_char(cx, name, |out, c| line.add(out, c))?;
            line.release(&mut cx.out)?;
        }
        Ok(cx.status())
    }
}

/// The output line that is being filled.
struct Line<'a> {
    fold: &'a Fold,
    /// Under `-s`, what follows its last blank and may yet move to the next line.
    held: Vec<Char>,
    memory: Reservation,
    has_blank: bool,
    is_empty: bool,
    column: usize,
    last_width: usize,
}

impl Line<'_> {
    fn add(&mut self, out: &mut Output<'_>, c: Char) -> Result<()> {
        if c == Char::Valid('\n') {
            self.release(out)?;
            return self.end(out);
        }
        self.step(c);
        while self.column > self.fold.width && !self.is_empty {
            self.end(out)?;
            for at in 0..self.held.len() {
                // When the real program measures the moved text again, a byte that is no character counts as a NUL.
                self.step(if matches!(self.held[at], Char::Invalid(_)) { Char::Valid('\0') } else { self.held[at] });
                self.is_empty = false;
            }
            self.release(out)?;
            self.step(c);
        }
        self.is_empty = false;
        if self.fold.keeps_words && c.is(Class::Blank) {
            self.release(out)?;
            self.has_blank = true;
        } else if self.has_blank {
            if self.held.len() == self.held.capacity() {
                self.memory.grow(size_of::<Char>() * self.held.len())?;
            }
            self.held.push(c);
            return Ok(());
        }
        out.append(|out| c.push_to(out))
    }

    fn end(&mut self, out: &mut Output<'_>) -> Result<()> {
        (self.has_blank, self.is_empty, self.column) = (false, true, 0);
        out.write_byte(b'\n')
    }

    fn release(&mut self, out: &mut Output<'_>) -> Result<()> {
        out.append(|out| self.held.drain(..).for_each(|c| c.push_to(out)))
    }

    fn step(&mut self, c: Char) {
        self.column = match (self.fold.unit, c) {
            (Unit::Bytes, _) => self.column + c.byte_len(),
            (_, Char::Valid('\u{8}')) => self.column.saturating_sub(self.last_width),
            (_, Char::Valid('\r')) => 0,
            (_, Char::Valid('\t')) => self.column / 8 * 8 + 8,
            (unit, _) => {
                self.last_width = if unit == Unit::Columns { advance(c) } else { 1 };
                self.column + self.last_width
            }
        };
    }
}
