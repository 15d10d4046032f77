//! `printf` as a program, which `xargs` and `find -exec` run. The shell has a builtin of its own.

use crate::common::charset::Char;
use crate::common::escape::{self, Dialect, Flow};
use crate::common::printf::{self, Directive, Layout, MOST_WIDTH, Scanned};
use crate::common::quote::{Quoter, Style};
use crate::{Args, Context, Effects, Failure, Invocation, Result, Spec, bytes};

pub(super) const SPEC: Spec =
    Spec::new("printf", "FORMAT [ARGUMENT]...", "Print the arguments in a format.", &[], prepare).details(
        "The format is C's, and is used again while arguments are left. %b reads backslash escapes in its argument, \
         %q quotes it for a shell, and %2$s takes the second one.",
    );

struct Printf {
    format: Vec<u8>,
    arguments: Vec<Vec<u8>>,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    if args.words == [b"--help"] || args.words == [b"--version"] {
        args.operands()?;
    }
    match args.skip(usize::from(args.words.first().is_some_and(|first| first == b"--"))).words {
        [] => Err(Failure::usage("missing operand")),
        [format, arguments @ ..] => Ok(Box::new(Printf { format: format.clone(), arguments: arguments.to_vec() })),
    }
}

impl Invocation for Printf {
    fn effects(&self, _: &mut Effects) {}

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let mut arguments = &self.arguments[..];
        loop {
            cx.task.tick()?;
            let mut pass = Pass { cx, arguments, next: 0, used: 0 };
            if pass.print(&self.format)? == Flow::Quit {
                return Ok(0);
            }
            let used = pass.used.min(arguments.len());
            arguments = &arguments[used..];
            match arguments.first() {
                None => return Ok(cx.status()),
                Some(_) if used > 0 => {}
                Some(excess) => {
                    cx.warn(format!("warning: ignoring excess arguments, starting with {}", cx.charset.quote(excess)))?;
                    return Ok(cx.status());
                }
            }
        }
    }
}

/// One use of the format.
struct Pass<'a, 'c> {
    cx: &'a mut Context<'c>,
    arguments: &'a [Vec<u8>],
    /// The argument for the next conversion that does not name one.
    next: usize,
    used: usize,
}

impl<'a> Pass<'a, '_> {
    fn print(&mut self, mut format: &[u8]) -> Result<Flow> {
        while let Some(&byte) = format.split_off_first() {
            let flow = match (byte, format) {
                (b'%', [b'%', rest @ ..]) => {
                    format = rest;
                    self.cx.out.write_byte(b'%').map(|()| Flow::Continue)?
                }
                (b'%', _) => self.convert(&mut format)?,
                (b'\\', _) => {
                    let (charset, mut flow) = (self.cx.charset, Flow::Continue);
                    self.cx
                        .out
                        .append(|out| flow = escape::expand_one(&mut format, Dialect::ProgramFormat, charset, out))?;
                    flow
                }
                _ => self.cx.out.write_byte(byte).map(|()| Flow::Continue)?,
            };
            match flow {
                Flow::Quit => return Ok(flow),
                Flow::Fail(fault) => return Err(Failure::fatal(fault.to_string())),
                Flow::Continue | Flow::Warn(_) => {}
            }
        }
        Ok(Flow::Continue)
    }

    fn convert(&mut self, format: &mut &[u8]) -> Result<Flow> {
        let start = *format;
        let position = take_position(format);
        if let Some(&letter @ (b'b' | b'q')) = format.first() {
            *format = &format[1..];
            return self.print_word(letter, position);
        }
        let directive = self.directive(format)?;
        printf::skip_length(format);
        let conversion = format.split_off_first().copied().filter(|&letter| allows(&directive, letter));
        let Some(conversion) = conversion else {
            return Err(Failure::fatal(bytes![
                "%",
                start[..start.len() - format.len()],
                ": invalid conversion specification"
            ]));
        };
        if directive.layout.overflows() {
            return Err(Failure::fatal("write error"));
        }
        let argument = self.argument(position);
        self.print_value(&directive.layout, conversion, argument).map(|()| Flow::Continue)
    }

    fn directive<'f>(&mut self, format: &mut &'f [u8]) -> Result<Directive<'f>> {
        let mut directive = Directive::default();
        directive.read_flags(format, b"-+ #0'I");
        directive.read_width(format);
        if directive.takes_width {
            directive.layout.set_width(self.star(format, "field width", i32::MIN.into())?);
        }
        directive.read_precision(format);
        if directive.takes_precision {
            directive.layout.set_precision(self.star(format, "precision", i64::MIN)?);
        }
        Ok(directive)
    }

    fn star(&mut self, format: &mut &[u8], what: &str, least: i64) -> Result<i64> {
        let argument = self.argument(take_position(format));
        match self.number(argument, printf::scan_signed, i64::from)? {
            number if (least..=MOST_WIDTH as i64).contains(&number) => Ok(number),
            _ => {
                Err(Failure::fatal(format!("invalid {what}: {}", self.cx.charset.quote(argument.unwrap_or_default()))))
            }
        }
    }

    fn print_word(&mut self, letter: u8, position: Option<usize>) -> Result<Flow> {
        let (charset, mut flow) = (self.cx.charset, Flow::Continue);
        if let Some(word) = self.argument(position) {
            self.cx.out.append(|out| match letter {
                b'b' => flow = escape::expand(word, Dialect::ProgramArgument, charset, out, drop),
                _ => Quoter::new(Style::ShellEscape, charset).push(word, out),
            })?;
        }
        Ok(flow)
    }

    fn print_value(&mut self, layout: &Layout, conversion: u8, argument: Option<&[u8]>) -> Result<()> {
        let field = match conversion {
            b's' => layout.string(argument.unwrap_or_default()),
            b'c' => layout.whole(argument.and_then(|text| text.get(..1)).unwrap_or(b"\0")),
            b'd' | b'i' => layout.signed(self.number(argument, printf::scan_signed, i64::from)?),
            b'o' | b'u' | b'x' | b'X' => {
                layout.unsigned(conversion, self.number(argument, printf::scan_unsigned, u64::from)?)
            }
            _ => layout
                .long_double(conversion, self.number(argument, printf::scan_float, |code| u64::from(code).into())?),
        };
        field.write(&mut self.cx.out)
    }

    fn argument(&mut self, position: Option<usize>) -> Option<&'a [u8]> {
        self.next += usize::from(position.is_none());
        let position = position.unwrap_or(self.next);
        self.used = self.used.max(position);
        self.arguments.get(position - 1).map(Vec::as_slice)
    }

    fn number<T>(
        &mut self,
        text: Option<&[u8]>,
        scan: fn(&[u8]) -> Scanned<'_, T>,
        of_code: fn(u32) -> T,
    ) -> Result<T> {
        let Some(text) = text else { return Ok(of_code(0)) };
        if let [b'\'' | b'"', quoted @ ..] = text
            && let Some(character) = self.cx.charset.first(quoted)
        {
            if let ignored @ [_, ..] = &quoted[character.byte_len()..] {
                self.cx.warn(bytes![
                    "warning: ",
                    ignored,
                    ": character(s) following character constant have been ignored"
                ])?;
            }
            return Ok(of_code(match character {
                Char::Valid(character) => character.into(),
                Char::Invalid(byte) => byte.into(),
            }));
        }
        let scanned = scan(text);
        let problem = match scanned.rest.len() {
            left if left == text.len() => "expected a numeric value",
            _ if scanned.is_out_of_range => "Numerical result out of range",
            0 => return Ok(scanned.value),
            _ => "value not completely converted",
        };
        self.cx.error(format!("{}: {problem}", self.cx.charset.quote(text))).map(|()| scanned.value)
    }
}

/// Takes the `2$` that names an argument.
fn take_position(format: &mut &[u8]) -> Option<usize> {
    let mut rest = *format;
    let position = Some(printf::take_number(&mut rest)).filter(|&position| position > 0)?;
    *format = rest.strip_prefix(b"$")?;
    Some(position)
}

/// Whether `conversion` is one, and C defines what the flags and the precision do to it.
fn allows(directive: &Directive<'_>, conversion: u8) -> bool {
    let undefined: &[u8] = match conversion {
        b'f' | b'F' | b'g' | b'G' => b"",
        b'a' | b'A' | b'e' | b'E' | b'o' | b'x' | b'X' => b"'I",
        b'd' | b'i' | b'u' => b"#",
        b'c' if directive.layout.precision.is_some() => return false,
        b'c' | b's' => b"'I#0",
        _ => return false,
    };
    !directive.flags.iter().any(|flag| undefined.contains(flag))
}
