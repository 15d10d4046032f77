//! `seq`: counts in decimal where it can, and otherwise in the `long double` that the real one uses.

use crate::common::charset::Charset;
use crate::common::printf::{self, Directive, Layout, LongDouble};
use crate::{Args, Context, Effects, Failure, Invocation, Options, Result, Spec, bytes, options};

pub(super) const SPEC: Spec =
    Spec::new("seq", "[OPTION]... [FIRST [STEP]] LAST", "Print the numbers from FIRST to LAST.", Flag::TABLE, prepare)
        .details("FIRST and STEP are 1 unless they are given.");

options! {
    enum Flag {
        EqualWidth "-w --equal-width" "pad with leading zeros to one width";
        Format "-f --format=FORMAT" "print each number with a printf format that has one of %e %f %g %a";
        Separator "-s --separator=STRING" "put STRING between the numbers, in place of a newline";
    }
}

/// The largest step with which the real tool counts exactly, however long the numbers are.
const MOST_EXACT_STEP: u32 = 200;

struct Seq {
    separator: Vec<u8>,
    numbers: Numbers,
}

enum Numbers {
    /// Integers that are not negative, as their digits.
    Exact {
        first: Vec<u8>,
        step: u32,
        last: Option<Vec<u8>>,
    },
    Float {
        first: LongDouble,
        step: LongDouble,
        last: LongDouble,
        format: Format,
    },
}

#[derive(Default)]
struct Format {
    before: Vec<u8>,
    layout: Layout,
    conversion: u8,
    after: Vec<u8>,
}

struct Operand<'a> {
    text: &'a [u8],
    value: LongDouble,
    /// The characters before the point, once the number is written without an exponent.
    whole_width: usize,
    /// The digits after the point, unless it is a hexadecimal fraction.
    decimals: Option<usize>,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let (mut format, mut separator, mut is_padded) = (None, &b"\n"[..], false);
    let mut getopt = Args { words: &args.words[..option_words(args.words)], ..args }.getopt().in_order();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::EqualWidth => is_padded = true,
            Flag::Format => format = Some(getopt.value()),
            Flag::Separator => separator = getopt.value(),
        }
    }
    let words = &args.words[option_words(args.words) - getopt.operands().len()..];
    let (first, step, last): (&[u8], &[u8], &[u8]) = match words {
        [] => return Err(Failure::usage("missing operand")),
        [last] => (b"1", b"1", last),
        [first, last] => (first, b"1", last),
        [first, step, last] => (first, step, last),
        [_, _, _, extra, ..] => return Err(Failure::usage(format!("extra operand {}", args.charset.quote(extra)))),
    };
    let format = format.map(|format| Format::parse(format, args.charset)).transpose()?;
    if format.is_some() && is_padded {
        return Err(Failure::usage("format string may not be specified when printing equal width strings"));
    }
    let (first, step) = (Operand::parse(first, args.charset)?, Operand::parse(step, args.charset)?);
    if step.value == LongDouble::ZERO {
        return Err(Failure::usage(format!("invalid Zero increment value: {}", args.charset.quote(step.text))));
    }
    let last = Operand::parse(last, args.charset)?;
    let may_be_exact = format.is_none() && !is_padded && separator.len() == 1;
    let numbers = may_be_exact.then(|| Numbers::exact(&first, &step, &last)).flatten().unwrap_or_else(|| {
        let format = format.unwrap_or_else(|| Format::fitting(&first, &step, &last, is_padded));
        Numbers::Float { first: first.value, step: step.value, last: last.value, format }
    });
    Ok(Box::new(Seq { separator: separator.to_vec(), numbers }))
}

/// How many words come before the first negative number that is not the value of an option.
fn option_words(words: &[Vec<u8>]) -> usize {
    let mut count = 0;
    while let Some(word) = words.get(count).filter(|word| !matches!(word[..], [b'-', b'.' | b'0'..=b'9', ..])) {
        let is_followed_by_value = match &word[..] {
            [b'-', b'-', b'f' | b's', ..] => !word.contains(&b'='),
            [b'-', flags @ .., b'f' | b's'] => flags.iter().all(|&flag| flag == b'w'),
            _ => false,
        };
        count += 1 + usize::from(is_followed_by_value);
    }
    count.min(words.len())
}

impl<'a> Operand<'a> {
    fn parse(text: &'a [u8], charset: Charset) -> Result<Self> {
        let scanned = printf::scan_float(text);
        let value = scanned.value;
        if text.is_empty() || !scanned.rest.is_empty() || scanned.is_out_of_range && value != LongDouble::ZERO {
            return Err(Failure::usage(format!("invalid floating point argument: {}", charset.quote(text))));
        }
        if value.is_nan() {
            return Err(Failure::usage(format!(
                "invalid {} argument: {}",
                charset.quote(b"not-a-number"),
                charset.quote(text)
            )));
        }
        let bare = text.trim_ascii_start().to_ascii_lowercase();
        let bare = String::from_utf8_lossy(bare.strip_prefix(b"+").unwrap_or(&bare));
        if bare.contains('x') || !value.is_finite() {
            return Ok(Self { text, value, whole_width: 0, decimals: (!bare.contains(['.', 'p'])).then_some(0) });
        }
        let (digits, exponent) = bare.split_once('e').unwrap_or((&bare, "0"));
        let exponent = exponent.parse::<i32>().unwrap_or(0) as isize;
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let whole_width = whole.len() + usize::from(matches!(whole, "" | "-")) + exponent.max(0) as usize;
        Ok(Self { text, value, whole_width, decimals: Some(fraction.len().saturating_add_signed(-exponent)) })
    }

    /// Its digits, if it is written as an integer that is not negative.
    fn digits(&self, is_exact: bool) -> Option<Vec<u8>> {
        if is_exact {
            let zeros = self.text.iter().take_while(|&&digit| digit == b'0').count();
            return Some(self.text[zeros.min(self.text.len() - 1)..].to_vec());
        }
        let is_natural = self.decimals == Some(0) && self.value.is_finite() && !self.value.is_sign_negative();
        is_natural.then(|| Layout { precision: Some(0), ..Layout::default() }.long_double(b'f', self.value).to_vec())
    }
}

impl Numbers {
    fn exact(first: &Operand<'_>, step: &Operand<'_>, last: &Operand<'_>) -> Option<Self> {
        let is_exact = [first, step, last].iter().all(|operand| operand.text.iter().all(u8::is_ascii_digit));
        let step =
            str::from_utf8(&step.digits(is_exact)?).ok()?.parse().ok().filter(|&step| step <= MOST_EXACT_STEP)?;
        let is_endless = last.value == f64::INFINITY.into();
        let last = if is_endless { None } else { Some(last.digits(is_exact)?) };
        Some(Self::Exact { first: first.digits(is_exact)?, step, last })
    }
}

impl Format {
    fn parse(text: &[u8], charset: Charset) -> Result<Self> {
        let wrong = |problem: &[u8]| Failure::fatal(bytes!["format ", charset.quote(text), " ", problem]);
        let (before, rest) = literal_text(text);
        let mut rest = rest.ok_or_else(|| wrong(b"has no % directive"))?;
        let start = rest;
        let directive = Directive::parse(&mut rest);
        if directive.takes_width || directive.takes_precision {
            rest = &start[memchr::memchr(b'*', start).unwrap_or(0)..];
        }
        let (&conversion, rest) =
            rest.strip_prefix(b"L").unwrap_or(rest).split_first().ok_or_else(|| wrong(b"ends in %"))?;
        if !b"aefgAEFG".contains(&conversion) {
            return Err(wrong(&bytes!["has unknown %", [conversion], " directive"]));
        }
        match literal_text(rest) {
            (after, None) => Ok(Self { before, layout: directive.layout, conversion, after }),
            _ => Err(wrong(b"has too many % directives")),
        }
    }

    /// The format that shows as many decimals as the first number and the step were written with.
    fn fitting(first: &Operand<'_>, step: &Operand<'_>, last: &Operand<'_>, is_padded: bool) -> Self {
        let (Some(of_first), Some(of_step), Some(_)) = (first.decimals, step.decimals, last.decimals) else {
            return Self { conversion: b'g', ..Self::default() };
        };
        let decimals = of_first.max(of_step);
        let width = first.whole_width.max(last.whole_width) + usize::from(decimals > 0) + decimals;
        let layout = Layout {
            precision: Some(decimals),
            zeros: true,
            width: if is_padded { width } else { 0 },
            ..Layout::default()
        };
        Self { layout, conversion: b'f', ..Self::default() }
    }

    /// Whether `beyond` is past `last` only by an error of rounding, and so still belongs to the sequence.
    fn rounds_to(&self, cx: &Context<'_>, beyond: LongDouble, last: LongDouble, previous: LongDouble) -> Result<bool> {
        let field = |number| self.layout.long_double(self.conversion, number);
        cx.budget().fits(field(beyond).size().saturating_mul(2))?;
        let text = field(beyond).to_vec();
        let scanned = printf::scan_float(&text);
        Ok(scanned.rest.is_empty() && scanned.value == last && text != field(previous).to_vec())
    }
}

/// The text up to the first directive with `%%` undone, and what follows that directive's `%`.
fn literal_text(mut format: &[u8]) -> (Vec<u8>, Option<&[u8]>) {
    let mut text = Vec::new();
    while let Some(&byte) = format.split_off_first() {
        match (byte, format) {
            (b'%', [b'%', rest @ ..]) => format = rest,
            (b'%', _) => return (text, Some(format)),
            _ => {}
        }
        text.push(byte);
    }
    (text, None)
}

impl Invocation for Seq {
    fn effects(&self, _: &mut Effects) {}

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let has_printed = match &self.numbers {
            Numbers::Exact { first, step, last } => self.count(cx, first.clone(), *step, last.as_deref())?,
            Numbers::Float { first, step, last, format } => self.compute(cx, [*first, *step, *last], format)?,
        };
        if has_printed {
            cx.out.write_byte(b'\n')?;
        }
        Ok(0)
    }
}

impl Seq {
    fn count(&self, cx: &mut Context<'_>, mut digits: Vec<u8>, step: u32, last: Option<&[u8]>) -> Result<bool> {
        let mut separator = None;
        while last.is_none_or(|last| (digits.len(), &digits[..]) <= (last.len(), last)) {
            cx.out.append(|out| {
                out.extend(separator);
                out.extend_from_slice(&digits);
            })?;
            separator = self.separator.first().copied();
            add(&mut digits, step);
        }
        Ok(separator.is_some())
    }

    fn compute(&self, cx: &mut Context<'_>, [first, step, last]: [LongDouble; 3], format: &Format) -> Result<bool> {
        let is_beyond = |number| if step.is_sign_negative() { number < last } else { number > last };
        if is_beyond(first) {
            return Ok(false);
        }
        if format.layout.overflows() {
            return Err(Failure::fatal("write error: Value too large for defined data type"));
        }
        let mut number = first;
        for index in 1_u64.. {
            cx.task.tick()?;
            cx.out.write(&format.before)?;
            format.layout.long_double(format.conversion, number).write(&mut cx.out)?;
            cx.out.write(&format.after)?;
            let next = first + LongDouble::from(index) * step;
            if is_beyond(number) || is_beyond(next) && !format.rounds_to(cx, next, last, number)? {
                break;
            }
            cx.out.write(&self.separator)?;
            number = next;
        }
        Ok(true)
    }
}

#[inline]
fn add(digits: &mut Vec<u8>, mut carry: u32) {
    for digit in digits.iter_mut().rev() {
        let sum = u32::from(*digit - b'0') + carry;
        (*digit, carry) = (b'0' + (sum % 10) as u8, sum / 10);
        if carry == 0 {
            return;
        }
    }
    digits.splice(..0, carry.to_string().bytes());
}
