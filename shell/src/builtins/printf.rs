//! `printf`.

use wentle_commands::bytes;
use wentle_commands::common::charset::{Char, Charset};
use wentle_commands::common::escape::{self, Dialect, Flow as After};
use wentle_commands::common::nul::cut_at_nul;
use wentle_commands::common::printf::{self, Directive, Field, Layout, Run, Scanned};
use wentle_commands::common::time::{self, Zone};
use wentle_runtime::Stop;

use super::{Args, Builtin, Failure, Outcome, invalid_number, not_an_identifier};
use crate::exec::Interpreter;
use crate::variables::{is_identifier, print};

pub static PRINTF: Builtin = Builtin::new(
    "printf",
    "[-v var] format [arguments]",
    "Prints its arguments in a format like C's, or with -v assigns them. %b reads escapes, %q quotes, %(…)T is a time.",
    run,
);

/// How much output is gathered before it is written.
const BUFFER: usize = 64 << 10;
/// A time that needs this many bytes does not fit bash's buffer, and comes out empty.
const TIME_BUFFER: usize = 128;

fn run(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let options = args.options("v:")?;
    let variable = options.value(b'v');
    if let Some(name) = variable.filter(|name| !shell.is_reference(name)) {
        return Err(not_an_identifier(name, 2));
    }
    let [format, arguments @ ..] = options.operands else { return Err(Failure::Usage(Vec::new())) };
    let mut printer =
        Printer { shell, args, arguments, text: Vec::new(), is_kept: variable.is_some(), sent: 0, status: 0 };
    printer.print_all(format)?;
    let Printer { mut text, status, .. } = printer;
    let Some(name) = variable else { return shell.print(text).map(|()| status) };
    cut_at_nul(&mut text);
    Ok(if shell.set_variable(name, text)? { status } else { 1 })
}

struct Printer<'a, 't> {
    shell: &'a mut Interpreter<'t>,
    args: Args<'a>,
    /// Those that are still to be printed.
    arguments: &'a [Vec<u8>],
    text: Vec<u8>,
    /// Whether the text is for a variable.
    is_kept: bool,
    /// How much of this use of the format has left `text`, less what was there before, for `%n`.
    sent: isize,
    status: u8,
}

impl<'a> Printer<'a, '_> {
    fn print_all(&mut self, format: &[u8]) -> Outcome<()> {
        loop {
            self.shell.task.tick()?;
            let before = self.arguments.len();
            self.sent = -(self.text.len() as isize);
            if self.print(format)? == After::Quit || self.arguments.is_empty() || self.arguments.len() == before {
                return Ok(());
            }
        }
    }

    fn print(&mut self, mut format: &[u8]) -> Outcome<After> {
        while let Some(at) = memchr::memchr2(b'%', b'\\', format) {
            self.push(&format[..at])?;
            let is_escape = format[at] == b'\\';
            format = &format[at + 1..];
            if is_escape {
                let charset = self.charset_for_escapes(format.get(..1).unwrap_or_default());
                if let After::Warn(fault) =
                    escape::expand_one(&mut format, Dialect::BashFormat, charset, &mut self.text)
                {
                    self.warn(fault.to_string())?;
                }
            } else if let Some(rest) = format.strip_prefix(b"%") {
                self.text.push(b'%');
                format = rest;
            } else if self.convert(&mut format)? == After::Quit {
                return Ok(After::Quit);
            }
        }
        self.push(format).map(|()| After::Continue)
    }

    fn convert(&mut self, format: &mut &[u8]) -> Outcome<After> {
        let start = *format;
        let layout = self.layout(format)?;
        printf::skip_length(format);
        let Some(&conversion) = format.split_off_first() else {
            return self.give_up(bytes!["`%", start, "': missing format character"]);
        };
        let field = match conversion {
            b's' => layout.string(self.word()),
            b'c' => layout.whole(self.word().get(..1).unwrap_or(b"\0")),
            b'd' | b'i' => layout.signed(self.number(printf::scan_signed, i64::from)?),
            b'o' | b'u' | b'x' | b'X' => layout.unsigned(conversion, self.number(printf::scan_unsigned, u64::from)?),
            b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => {
                layout.long_double(conversion, self.number(printf::scan_float, |code| u64::from(code).into())?)
            }
            b'b' => return self.print_unescaped(&layout),
            // Bash reads the precision of `%Q` only where it is written out.
            b'Q' if start[..start.len() - format.len()].ends_with(b".*Q") => {
                return self.print_quoted(&Layout { precision: None, ..layout }, conversion).map(|()| After::Continue);
            }
            b'q' | b'Q' => return self.print_quoted(&layout, conversion).map(|()| After::Continue),
            b'n' => return self.store_count(),
            b'(' => return self.print_time(&layout, format, start).map(|()| After::Continue),
            _ => return self.give_up(bytes!["`", [conversion], "': invalid format character"]),
        };
        if !layout.overflows() {
            self.push_field(&field)?;
        }
        Ok(After::Continue)
    }

    fn layout(&mut self, format: &mut &[u8]) -> Outcome<Layout> {
        let Directive { mut layout, takes_width, takes_precision, .. } = Directive::parse(format);
        if layout.precision == Some(0) && !takes_precision && matches!(format, [b'-', b'0'..=b'9', ..]) {
            return Err(Stop::unsupported("a negative precision in a printf format", "leave the precision out").into());
        }
        if takes_width {
            layout.set_width(self.star()?);
        }
        if takes_precision {
            layout.set_precision(self.star()?);
        }
        Ok(layout)
    }

    fn star(&mut self) -> Outcome<i64> {
        let number = self.number(printf::scan_signed, i64::from)?;
        let clamped = number.clamp(i32::MIN.into(), i32::MAX.into());
        // Bash names the argument after the one that is out of range.
        if let Some(next) = self.arguments.first().filter(|_| clamped != number) {
            self.warn(bytes!["warning: ", next, ": Numerical result out of range"])?;
        }
        Ok(clamped)
    }

    fn print_unescaped(&mut self, layout: &Layout) -> Outcome<After> {
        let (word, mut text, mut faults) = (self.word(), Vec::new(), Vec::new());
        let charset = self.charset_for_escapes(word);
        let after = escape::expand(word, Dialect::BashArgument, charset, &mut text, |fault| faults.push(fault));
        faults.into_iter().try_for_each(|fault| self.warn(fault.to_string()))?;
        self.push_field(&layout.string(&text)).map(|()| after)
    }

    /// The precision cuts what `%q` has quoted, and what `%Q` is about to.
    fn print_quoted(&mut self, layout: &Layout, conversion: u8) -> Outcome<()> {
        let word = self.word();
        self.shell.make_room(word.len().saturating_mul(4))?;
        let charset = self.shell.charset_for(word);
        if conversion == b'q' {
            return self.push_field(&layout.string(&backslashed(word, charset)));
        }
        let cut = &word[..layout.precision.unwrap_or(usize::MAX).min(word.len())];
        self.push_field(&layout.whole(&backslashed(cut, charset)))
    }

    fn store_count(&mut self) -> Outcome<After> {
        match self.word() {
            [] => {}
            name if is_identifier(name) => {
                self.shell.set_variable(name, bytes![self.sent as i64 + self.text.len() as i64])?;
            }
            name => return self.give_up(bytes!["`", name, "': not a valid identifier"]),
        }
        Ok(After::Continue)
    }

    /// `format` is just after the `(`. A malformed conversion is read again from `start`, as text.
    fn print_time<'f>(&mut self, layout: &Layout, format: &mut &'f [u8], start: &'f [u8]) -> Outcome<()> {
        let mut depth = 1;
        let inside = format.iter().take_while(|&&byte| {
            depth += i64::from(byte == b'(') - i64::from(byte == b')');
            depth > 0
        });
        let (pattern, rest) = format.split_at(inside.count());
        let [_, b'T', rest @ ..] = rest else {
            self.warn(bytes![
                "warning: `",
                rest.get(1..2).unwrap_or_default(),
                "': invalid time format specification"
            ])?;
            *format = start;
            return self.push(b"%");
        };
        *format = rest;
        let now = self.shell.since_epoch();
        let seconds = match if self.arguments.is_empty() { -1 } else { self.number(printf::scan_signed, i64::from)? } {
            -1 => now.as_secs() as i64,
            -2 => now.as_secs().saturating_sub(self.shell.task.budget().elapsed().as_secs()) as i64,
            seconds => seconds,
        };
        let zone = Zone::from_tz(self.shell.state.variables.exported(b"TZ").unwrap_or_default());
        let local =
            Some(zone.local(seconds, 0)).filter(|local| local.civil.fits_in_c()).unwrap_or_else(|| zone.local(0, 0));
        let text = local.format(if pattern.is_empty() { b"%X" } else { pattern }, time::Dialect::Libc)?;
        self.push_field(&layout.string(if text.len() < TIME_BUFFER { &text } else { b"" }))
    }

    fn word(&mut self) -> &'a [u8] {
        self.arguments.split_off_first().map_or(&[], Vec::as_slice)
    }

    fn number<T>(&mut self, scan: fn(&[u8]) -> Scanned<'_, T>, of_code: fn(u32) -> T) -> Outcome<T> {
        let word = self.word();
        if let [b'\'' | b'"', quoted @ ..] = word {
            return Ok(of_code(match self.shell.charset_for(quoted).first(quoted) {
                Some(Char::Valid(character)) => character.into(),
                Some(Char::Invalid(byte)) => byte.into(),
                None => 0,
            }));
        }
        let scanned = scan(word);
        if !scanned.rest.is_empty() {
            self.status = 1;
            self.warn(invalid_number(word))?;
        } else if scanned.is_out_of_range {
            self.warn(bytes!["warning: ", word, ": Numerical result out of range"])?;
        }
        Ok(scanned.value)
    }

    /// Only `\u` and `\U` depend on the locale, which is slow to look up.
    fn charset_for_escapes(&self, text: &[u8]) -> Charset {
        memchr::memchr2(b'u', b'U', text).map_or(Charset::Bytes, |_| self.shell.state.variables.charset())
    }

    fn give_up(&mut self, message: Vec<u8>) -> Outcome<After> {
        self.status = 1;
        self.warn(message).map(|()| After::Quit)
    }

    /// Bash's output is buffered by lines, so whole lines come before the message and the rest after it.
    fn warn(&mut self, message: impl AsRef<[u8]>) -> Outcome<()> {
        if !self.is_kept {
            self.send(memchr::memrchr(b'\n', &self.text).map_or(0, |at| at + 1))?;
        }
        Ok(self.args.warn(self.shell, message)?)
    }

    fn push_field(&mut self, field: &Field<'_>) -> Outcome<()> {
        field.runs().try_for_each(|run| match run {
            Run::Text(text) => self.push(text),
            Run::Repeat(byte, count) => (0..count).step_by(BUFFER).try_for_each(|done| {
                self.text.resize(self.text.len() + BUFFER.min(count - done), byte);
                self.settle()
            }),
        })
    }

    fn push(&mut self, text: &[u8]) -> Outcome<()> {
        self.text.extend_from_slice(text);
        self.settle()
    }

    #[inline]
    fn settle(&mut self) -> Outcome<()> {
        match self.text.len() {
            ..BUFFER => Ok(()),
            length if self.is_kept => Ok(self.shell.make_room(length)?),
            length => self.send(length),
        }
    }

    fn send(&mut self, count: usize) -> Outcome<()> {
        self.shell.print(&self.text[..count])?;
        self.text.drain(..count);
        self.sent += count as isize;
        Ok(())
    }
}

/// As `%q` quotes.
fn backslashed(word: &[u8], charset: Charset) -> Vec<u8> {
    let legible = print::legible(word, charset);
    if word.is_empty() || legible != word {
        return if word.is_empty() { b"''".into() } else { legible };
    }
    let mut quoted = Vec::with_capacity(word.len());
    for (at, &byte) in word.iter().enumerate() {
        if byte == b',' || print::is_syntax_at(word, at) {
            quoted.push(b'\\');
        }
        quoted.push(byte);
    }
    quoted
}
