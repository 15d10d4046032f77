//! `unexpand`: turns blanks into tabs.

use wentle_runtime::Reservation;

use super::{Scope, Stops};
use crate::common::characters::{advance, each_char};
use crate::common::charset::{Char, Class};
use crate::{Args, Context, Effects, Invocation, Options, Output, Result, Spec, options};

pub(in crate::programs) const SPEC: Spec = Spec::new(
    "unexpand",
    "[OPTION]... [FILE]...",
    "Turn the spaces that indent lines into tabs.",
    Flag::TABLE,
    prepare,
);

options! {
    enum Flag {
        Tabs "-t --tabs=LIST" "set the tab stops as for expand; implies -a";
        All "-a --all" "convert the blanks within lines too";
        FirstOnly "--first-only" "convert only the indentation, despite -a or -t";
        Digit "-0 -1 -2 -3 -4 -5 -6 -7 -8 -9 -," "a list of numbers is the same as -t, without implying -a";
    }
}

struct Unexpand {
    stops: Stops,
    scope: Scope,
    files: Vec<Vec<u8>>,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let (mut stops, mut digits, mut wants_all, mut first_only) = (Stops::default(), Vec::new(), false, false);
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::Tabs => stops.add(getopt.value(), args.charset)?,
            Flag::All => {}
            Flag::FirstOnly => first_only = true,
            Flag::Digit => digits.push(getopt.name().as_bytes()[1]),
        }
        wants_all |= matches!(flag, Flag::Tabs | Flag::All);
    }
    stops.add(&digits, args.charset)?;
    let scope = if wants_all && !first_only { Scope::WholeLine } else { Scope::Indent };
    Ok(Box::new(Unexpand { stops: stops.checked()?, scope, files: getopt.operands_or_stdin() }))
}

impl Invocation for Unexpand {
    fn effects(&self, effects: &mut Effects) {
        effects.read_operands(&self.files);
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let blanks = Blanks { held: Vec::new(), first_reaches_stop: false, memory: cx.reservation() };
        let mut line = Line { unexpand: &self, blanks, column: 0, converts: true, follows_blank: true };
        for name in &self.files {
            each_char(cx, name, |out, c| line.add(out, c))?;
        }
        line.blanks.release(&mut cx.out)?;
        Ok(cx.status())
    }
}

/// Blanks that may yet become a tab.
struct Blanks {
    /// In bytes, as in the real program, where a tab replaces only the first byte of a wide blank.
    held: Vec<u8>,
    /// A single blank before a stop becomes a tab only if more blanks follow it.
    first_reaches_stop: bool,
    memory: Reservation,
}

impl Blanks {
    fn hold(&mut self, c: Char) -> Result<()> {
        if self.held.len() + c.byte_len() > self.held.capacity() {
            self.memory.grow(self.held.capacity())?;
        }
        c.push_to(&mut self.held);
        Ok(())
    }

    fn release(&mut self, out: &mut Output<'_>) -> Result<()> {
        if std::mem::take(&mut self.first_reaches_stop) && self.held.len() > 1 {
            self.held[0] = b'\t';
        }
        out.append(|out| out.append(&mut self.held))
    }

    /// Prints tabs for them and for the blank that has reached a stop.
    fn convert(&mut self, out: &mut Output<'_>) -> Result<()> {
        self.held.clear();
        out.write(if std::mem::take(&mut self.first_reaches_stop) { "\t\t" } else { "\t" })
    }
}

struct Line<'a> {
    unexpand: &'a Unexpand,
    blanks: Blanks,
    column: usize,
    converts: bool,
    /// The start of a line counts as a blank.
    follows_blank: bool,
}

impl Line<'_> {
    fn add(&mut self, out: &mut Output<'_>, c: Char) -> Result<()> {
        let is_blank = c.is(Class::Blank);
        let follows_blank = std::mem::replace(&mut self.follows_blank, is_blank);
        if self.converts && is_blank {
            if let Some(stop) = self.unexpand.stops.after(self.column) {
                self.column = if c == Char::Valid('\t') { stop } else { self.column.saturating_add(advance(c)) };
                if c == Char::Valid('\t') || follows_blank && self.column == stop {
                    return self.blanks.convert(out);
                }
                self.blanks.first_reaches_stop |= self.column == stop;
                return self.blanks.hold(c);
            }
            self.converts = false;
        }
        self.converts &= self.unexpand.scope == Scope::WholeLine;
        match c {
            Char::Valid('\n') => (self.column, self.converts, self.follows_blank) = (0, true, true),
            Char::Valid('\u{8}') => self.column = self.column.saturating_sub(1),
            _ => self.column = self.column.saturating_add(advance(c)),
        }
        self.blanks.release(out)?;
        out.append(|out| c.push_to(out))
    }
}
