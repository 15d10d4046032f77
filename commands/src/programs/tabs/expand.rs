//! `expand`: turns tabs into spaces.

use super::{Scope, Stops};
use crate::common::characters::{advance, each_char};
use crate::common::charset::{Char, Class};
use crate::{Args, Context, Effects, Invocation, Options, Result, Spec, bytes, options};

pub(in crate::programs) const SPEC: Spec =
    Spec::new("expand", "[OPTION]... [FILE]...", "Turn tabs into spaces.", Flag::TABLE, prepare);

options! {
    enum Flag {
        Tabs "-t --tabs=LIST" "a stop every N columns, or at those listed; a last /N or +N goes on in steps of N";
        Initial "-i --initial" "convert only the indentation";
        Digits "-0[N] -1[N] -2[N] -3[N] -4[N] -5[N] -6[N] -7[N] -8[N] -9[N]" "a number is the same as -t";
    }
}

struct Expand {
    stops: Stops,
    scope: Scope,
    files: Vec<Vec<u8>>,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let (mut stops, mut scope) = (Stops::default(), Scope::WholeLine);
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::Tabs => stops.add(getopt.value(), args.charset)?,
            Flag::Digits => stops.add(&bytes![getopt.name()[1..], getopt.value()], args.charset)?,
            Flag::Initial => scope = Scope::Indent,
        }
    }
    Ok(Box::new(Expand { stops: stops.checked()?, scope, files: getopt.operands_or_stdin() }))
}

impl Invocation for Expand {
    fn effects(&self, effects: &mut Effects) {
        effects.read_operands(&self.files);
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let (mut column, mut converts) = (0usize, true);
        for name in &self.files {
            each_char(cx, name, |out, c| {
                match c {
                    Char::Valid('\n') => (column, converts) = (0, true),
                    _ if !converts => {}
                    Char::Valid('\t') => {
                        let spaces = self.stops.after(column).map_or(1, |stop| stop - column);
                        column += spaces;
                        return out.pad(b' ', spaces);
                    }
                    _ => {
                        column = if c == Char::Valid('\u{8}') { column.saturating_sub(1) } else { column + advance(c) };
                        converts = self.scope == Scope::WholeLine || c.is(Class::Blank);
                    }
                }
                out.append(|out| c.push_to(out))
            })?;
        }
        Ok(cx.status())
    }
}
