//! `nl`: numbers lines, with separate rules for the header, body and footer of each page.

use crate::common::count::{CountError, CountSyntax};
use crate::common::decimal::push_decimal;
use crate::common::lines::split_lines;
use crate::common::regex::{self, Dialect, Regex};
use crate::{
    Args, Context, Effects, Failure, Input, Invocation, Options, Output, Recover, Result, Spec, bytes, options,
};

pub(super) const SPEC: Spec =
    Spec::new("nl", "[OPTION]... [FILE]...", "Print files with line numbers.", Flag::TABLE, prepare)
        .details("A STYLE is a (all lines), t (those that are not empty), n (none) or pREGEX (those that match).");

options! {
    enum Flag {
        Header "-h --header-numbering=STYLE" "which lines of a header get a number; n by default";
        Body "-b --body-numbering=STYLE" "which lines get a number; t by default";
        Footer "-f --footer-numbering=STYLE" "which lines of a footer get a number; n by default";
        Start "-v --starting-line-number=N" "start at N";
        Increment "-i --line-increment=N" "count in steps of N";
        NoRenumber "-p --no-renumber" "go on counting in a new section";
        JoinBlanks "-l --join-blank-lines=N" "number only every Nth empty line of a run";
        Separator "-s --number-separator=TEXT" "put TEXT after the number, not a tab";
        Width "-w --number-width=N" "give the number N columns, not 6";
        Format "-n --number-format=FORMAT" "ln (to the left), rn (to the right) or rz (with zeros)";
        Delimiter "-d --section-delimiter=CC" "a line of CC three times starts a header, twice a body, once a footer";
    }
}

/// The sections, by how often the delimiter is repeated to start them, less one.
const FOOTER: usize = 0;
const BODY: usize = 1;
const HEADER: usize = 2;

enum Style {
    All,
    Nonempty,
    None,
    Matching(Box<Regex>),
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Left,
    Right,
    Zeros,
}

struct Nl {
    styles: [Style; 3],
    start: i64,
    increment: i64,
    renumbers: bool,
    blanks_joined: i64,
    separator: Vec<u8>,
    width: usize,
    format: Format,
    delimiter: Vec<u8>,
    files: Vec<Vec<u8>>,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut nl = Nl {
        styles: [Style::None, Style::Nonempty, Style::None],
        start: 1,
        increment: 1,
        renumbers: true,
        blanks_joined: 1,
        separator: b"\t".to_vec(),
        width: 6,
        format: Format::Right,
        delimiter: b"\\:".to_vec(),
        files: Vec::new(),
    };
    // GNU goes on after a wrong style or format, and reports them all.
    let mut complaints = Vec::new();
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match nl.apply(flag, getopt.value(), args) {
            Ok(None) => {}
            Ok(Some(what)) => complaints.push(format!("invalid {what}: {}", args.charset.quote(getopt.value()))),
            Err(Failure::Fatal(mut fatal)) => {
                fatal.message.splice(..0, complaints.iter().flat_map(|earlier| bytes![earlier.as_str(), "\nnl: "]));
                return Err(Failure::Fatal(fatal));
            }
            Err(failure) => return Err(failure),
        }
    }
    if !complaints.is_empty() {
        return Err(Failure::usage(complaints.join("\nnl: ")));
    }
    Ok(Box::new(Nl { files: getopt.operands_or_stdin(), ..nl }))
}

impl Nl {
    /// Takes an option, or says what its value fails to be.
    fn apply(&mut self, flag: Flag, value: &[u8], args: Args<'_>) -> Result<Option<&'static str>> {
        let number = |what: &str, least: i64, most: i64| {
            let reason = match CountSyntax::PLAIN.parse_signed(value) {
                Ok(number) if (least..=most).contains(&number) => return Ok(number),
                Ok(number) if number < least => ": Numerical result out of range",
                Ok(_) | Err(CountError::Overflow) => ": Value too large for defined data type",
                Err(_) => "",
            };
            Err(Failure::fatal(bytes!["invalid ", what, ": ", args.charset.quote(value), reason]))
        };
        match flag {
            Flag::Header => return self.set_style(HEADER, "header numbering style", value, args),
            Flag::Body => return self.set_style(BODY, "body numbering style", value, args),
            Flag::Footer => return self.set_style(FOOTER, "footer numbering style", value, args),
            Flag::Start => self.start = number("starting line number", i64::MIN, i64::MAX)?,
            Flag::Increment => self.increment = number("line number increment", i64::MIN, i64::MAX)?,
            Flag::JoinBlanks => self.blanks_joined = number("line number of blank lines", 0, i64::MAX)?,
            Flag::Width => self.width = number("line number field width", 1, i32::MAX.into())? as usize,
            Flag::NoRenumber => self.renumbers = false,
            Flag::Separator => self.separator = value.to_vec(),
            Flag::Delimiter if args.charset.count(value) == 1 => self.delimiter = bytes![value, ":"],
            Flag::Delimiter => self.delimiter = value.to_vec(),
            Flag::Format => {
                self.format = match value {
                    b"ln" => Format::Left,
                    b"rn" => Format::Right,
                    b"rz" => Format::Zeros,
                    _ => return Ok(Some("line numbering format")),
                };
            }
        }
        Ok(None)
    }

    fn set_style(
        &mut self,
        section: usize,
        what: &'static str,
        value: &[u8],
        args: Args<'_>,
    ) -> Result<Option<&'static str>> {
        self.styles[section] = match value {
            [b'a', ..] => Style::All,
            [b't', ..] => Style::Nonempty,
            [b'n', ..] => Style::None,
            [b'p', pattern @ ..] => {
                Style::Matching(Box::new(Regex::new(pattern, regex::Options::new(Dialect::Expr, args.charset))?))
            }
            _ => return Ok(Some(what)),
        };
        Ok(None)
    }

    /// The section that `line` starts, if it is a delimiter.
    #[inline]
    fn section_started_by(&self, line: &[u8]) -> Option<usize> {
        if self.delimiter.is_empty() {
            return line.is_empty().then_some(HEADER);
        }
        if line.is_empty() || line.first() != self.delimiter.first() || line.len() > 3 * self.delimiter.len() {
            return None;
        }
        let mut pieces = line.chunks(self.delimiter.len());
        let section = pieces.len() - 1;
        pieces.all(|piece| piece == self.delimiter).then_some(section)
    }

    #[inline]
    fn print_number(&self, number: i64, out: &mut Output<'_>) -> Result<()> {
        if let (Format::Right, Ok(number), ..=20) = (self.format, u64::try_from(number), self.width) {
            return out.append(|out| push_decimal(out, number, self.width));
        }
        let text = number.to_string();
        let padding = self.width.saturating_sub(text.len());
        let (before, filler) = match self.format {
            Format::Left => (text.len(), b' '),
            Format::Right => (0, b' '),
            Format::Zeros => (usize::from(number < 0), b'0'),
        };
        out.write(&text[..before])?;
        out.pad(filler, padding)?;
        out.write(&text[before..])
    }
}

impl Invocation for Nl {
    fn effects(&self, effects: &mut Effects) {
        effects.read_operands(&self.files);
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let mut page = Page { nl: &self, section: BODY, number: Some(self.start), blanks: 0 };
        for name in &self.files {
            let copied = match cx.open_operand(name)? {
                Ok(input) => page.copy(input, cx).read_error()?,
                Err(errno) => Err(errno),
            };
            copied.or_else(|errno| cx.file_error(name, errno))?;
        }
        Ok(cx.status())
    }
}

/// Where the numbering stands. It runs on from one file into the next.
struct Page<'n> {
    nl: &'n Nl,
    section: usize,
    /// `None` after an overflow.
    number: Option<i64>,
    /// How many empty lines in a row have gone without a number.
    blanks: i64,
}

impl Page<'_> {
    fn copy(&mut self, mut input: Input<'_>, cx: &mut Context<'_>) -> Result<()> {
        while let Some(block) = input.lines(b'\n')? {
            split_lines(block, b'\n').try_for_each(|line| self.print(line, cx))?;
            cx.out.flush()?;
        }
        Ok(())
    }

    #[inline]
    fn print(&mut self, line: &[u8], cx: &mut Context<'_>) -> Result<()> {
        let nl = self.nl;
        if let Some(section) = nl.section_started_by(line) {
            self.section = section;
            self.number = if nl.renumbers { Some(nl.start) } else { self.number };
            return cx.out.write_byte(b'\n');
        }
        let is_numbered = match &nl.styles[self.section] {
            Style::All => {
                self.blanks = if line.is_empty() && self.blanks + 1 < nl.blanks_joined { self.blanks + 1 } else { 0 };
                self.blanks == 0
            }
            Style::Nonempty => !line.is_empty(),
            Style::None => false,
            Style::Matching(regex) => regex.is_match(line, cx.task)?,
        };
        if is_numbered {
            let number = self.number.ok_or_else(|| Failure::fatal("line number overflow"))?;
            self.number = number.checked_add(nl.increment);
            nl.print_number(number, &mut cx.out)?;
            cx.out.write(&nl.separator)?;
        } else {
            cx.out.pad(b' ', nl.width + nl.separator.len())?;
        }
        cx.out.write(line)?;
        cx.out.write_byte(b'\n')
    }
}
