//! `tail`: prints the end of files, without reading what comes before it.

mod arguments;
mod follow;

use self::arguments::{Flag, prepare};
use self::follow::{Follow, Followed};
use crate::common::excerpt::{self, Amount, Printer, Unit};
use crate::{Context, Effects, Input, Invocation, Options, Result, Shows, Spec, bytes};

pub(super) const SPEC: Spec =
    Spec::new("tail", "[OPTION]... [FILE]...", "Print the last 10 lines of each file.", Flag::TABLE, prepare)
        .details(
            "NUM may end in b (512), kB (1000), K (1024), MB, M, GB, G and so on.\n\
             -f sees what the other jobs of the same call write. Run it under timeout.",
        )
        .shows(Shows::Marked);

#[derive(Default)]
struct Tail {
    amount: Amount,
    /// The amount numbers the first line or byte to print, as in `-n +2`.
    from_start: bool,
    headers: Option<bool>,
    follow: Option<Follow>,
    warnings: Vec<&'static str>,
    files: Vec<Vec<u8>>,
}

impl Invocation for Tail {
    fn effects(&self, effects: &mut Effects) {
        effects.read_operands(&self.files);
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        for warning in &self.warnings {
            cx.warn(bytes!["warning: ", warning])?;
        }
        if self.amount.count == 0 && !self.from_start && self.follow.is_none() {
            return Ok(0);
        }
        let mut printer = Printer::new(self.headers, &self.files);
        let result = self.print_files(cx, &mut printer);
        printer.finish(cx, result)
    }
}

impl Tail {
    fn print_files(&self, cx: &mut Context<'_>, printer: &mut Printer) -> Result<()> {
        if let Some(follow) = self.follow {
            follow.check(&self.files)?;
        }
        let mut followed = Vec::new();
        for name in &self.files {
            let input = self.print_file(cx, name, printer)?;
            if let Some(follow) = self.follow {
                followed.push(Followed::new(cx, name, input, follow)?);
            }
        }
        if let Some(follow) = self.follow {
            follow.run(cx, followed, printer)?;
        }
        excerpt::close_stdin(cx, &self.files)
    }

    /// Prints the end of one file, and returns it if it could be opened.
    fn print_file<'a>(&self, cx: &mut Context<'a>, name: &[u8], printer: &mut Printer) -> Result<Option<Input<'a>>> {
        let mut input = match cx.open_operand(name)? {
            Ok(input) => input,
            Err(errno) => return excerpt::cannot_open(cx, name, errno).map(|()| None),
        };
        printer.header(cx, name)?;
        if let Err(errno) = input.stream().metadata() {
            cx.error(bytes!["cannot fstat ", cx.charset.quote_always(excerpt::label(name)), ": ", errno])?;
            return Ok(None);
        }
        let result = if self.from_start {
            self.skip_start(&mut input).and_then(|()| printer.copy(cx, &mut input, u64::MAX))
        } else {
            self.print_last(cx, &mut input, printer)
        };
        input.give_back();
        excerpt::check_read(cx, name, result)?;
        Ok(Some(input))
    }

    fn skip_start(&self, input: &mut Input<'_>) -> Result<()> {
        let mut left = self.amount.count.saturating_sub(1);
        if self.amount.unit == Unit::Lines {
            return input.skip_lines(left, self.amount.delimiter).map(drop);
        }
        if let Some(file) = excerpt::sized_file(input) {
            file.seek(file.position().saturating_add(left).min(i64::MAX.unsigned_abs()));
            return Ok(());
        }
        while left > 0 && !input.fill()?.is_empty() {
            left -= input.consume(left.min(input.buffered().len() as u64) as usize).len() as u64;
        }
        Ok(())
    }

    fn print_last(&self, cx: &mut Context<'_>, input: &mut Input<'_>, printer: &mut Printer) -> Result<()> {
        if let Some(file) = excerpt::sized_file(input) {
            let start = self.amount.start_of_last_in_file(cx, file)?;
            file.seek(start);
            let count = file.metadata().size.saturating_sub(start);
            return printer.copy(cx, input, count);
        }
        self.amount.hold_back(input, |_| Ok(()))?;
        printer.print(cx, input, input.buffered().len())
    }
}
