//! `expr`: evaluates integer and string expressions, one token to an argument.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_traits::{Signed, Zero};

use crate::common::regex::{self, Captures, Dialect, Regex};
use crate::{Args, Context, Effects, Failure, Invocation, Result, Spec, bytes};

pub(super) const SPEC: Spec = Spec::new("expr", "EXPRESSION", "Print the value of an expression.", &[], prepare)
    .details(
        "From loose to tight: |  &  < <= = != >= >  + -  * / %  STRING : REGEX\n\
         Also: match STRING REGEX, substr STRING START LENGTH, index STRING CHARS, length STRING, + WORD, ( ).\n\
         The status is 1 if the value is empty or 0.",
    )
    .trouble(2);

/// The infix operators, from the loosest to the tightest.
const LEVELS: &[&[&[u8]]] =
    &[&[b"|"], &[b"&"], &[b"<", b"<=", b"=", b"==", b"!=", b">=", b">"], &[b"+", b"-"], &[b"*", b"/", b"%"], &[b":"]];

/// One operation cannot be interrupted, so its operands are bounded. Linux passes no longer argument.
const MOST_DIGITS: usize = 128 << 10;

struct Expr(Vec<Vec<u8>>);

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let is_option =
        |word: &[u8]| word.len() > 2 && [&b"--help"[..], b"--version"].iter().any(|it| it.starts_with(word));
    let words = match args.words {
        [only] if is_option(only) => args.operands()?,
        [first, rest @ ..] if first == b"--" => rest.to_vec(),
        words => words.to_vec(),
    };
    if words.is_empty() {
        return Err(Failure::usage("missing operand"));
    }
    Ok(Box::new(Expr(words)))
}

impl Invocation for Expr {
    fn effects(&self, _: &mut Effects) {}

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let mut evaluator = Evaluator { cx, rest: &self.0, last: b"", is_skipping: false };
        let value = evaluator.infix(0)?;
        if let Some(extra) = evaluator.rest.first() {
            return Err(evaluator.syntax_error("unexpected argument", extra));
        }
        cx.out.write(&value)?;
        cx.out.write_byte(b'\n')?;
        Ok(is_null(&value).into())
    }
}

/// Evaluates as it parses. Every value is a string, and those that look like integers can be used as such.
struct Evaluator<'e, 'a> {
    cx: &'e Context<'a>,
    rest: &'e [Vec<u8>],
    last: &'e [u8],
    /// Set on the side of `|` or `&` that does not count, where only the syntax can be wrong.
    is_skipping: bool,
}

impl<'e> Evaluator<'e, '_> {
    fn next_if(&mut self, is_wanted: impl FnOnce(&[u8]) -> bool) -> Option<&'e [u8]> {
        let (word, rest) = self.rest.split_first().filter(|(word, _)| is_wanted(word))?;
        (self.last, self.rest) = (word, rest);
        Some(word)
    }

    fn next_word(&mut self) -> Result<&'e [u8]> {
        self.next_if(|_| true).ok_or_else(|| self.syntax_error("missing argument after", self.last))
    }

    fn syntax_error(&self, what: &str, word: &[u8]) -> Failure {
        Failure::fatal(bytes!["syntax error: ", what, " ", self.cx.charset.quote(word)])
    }

    fn infix(&mut self, level: usize) -> Result<Vec<u8>> {
        let Some(operators) = LEVELS.get(level) else { return self.operand() };
        let mut left = self.infix(level + 1)?;
        while let Some(operator) = self.next_if(|word| operators.contains(&word)) {
            let was_skipping = self.is_skipping;
            self.is_skipping |= operator == b"|" && !is_null(&left) || operator == b"&" && is_null(&left);
            let right = self.infix(level + 1)?;
            self.is_skipping = was_skipping;
            if !was_skipping {
                self.cx.budget().check()?;
                left = self.apply(operator, left, right)?;
            }
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Vec<u8>> {
        self.cx.budget().deeper(|| {
            let charset = self.cx.charset;
            Ok(match self.next_word()? {
                b"+" => self.next_word()?.to_vec(),
                b"length" => bytes![charset.count(&self.operand()?)],
                b"match" => {
                    let (text, pattern) = (self.operand()?, self.operand()?);
                    if self.is_skipping { text } else { self.matched(&text, &pattern)? }
                }
                b"index" => {
                    let (text, wanted) = (self.operand()?, self.operand()?);
                    let wanted: foldhash::HashSet<_> = self.characters(&wanted).collect();
                    bytes![self.characters(&text).position(|it| wanted.contains(it)).map_or(0, |at| at + 1)]
                }
                b"substr" => {
                    let (text, start, length) = (self.operand()?, self.operand()?, self.operand()?);
                    let (Some(start), Some(length)) = (positive(&start)?, positive(&length)?) else {
                        return Ok(Vec::new());
                    };
                    self.characters(&text).skip(start - 1).take(length).flatten().copied().collect()
                }
                b"(" => self.group()?,
                b")" => return Err(Failure::fatal("syntax error: unexpected ')'")),
                word => word.to_vec(),
            })
        })
    }

    fn group(&mut self) -> Result<Vec<u8>> {
        let value = self.infix(0)?;
        match self.next_if(|_| true) {
            Some(b")") => Ok(value),
            Some(other) => Err(self.syntax_error("expecting ')' instead of", other)),
            None => Err(self.syntax_error("expecting ')' after", self.last)),
        }
    }

    fn characters<'t>(&self, mut text: &'t [u8]) -> impl Iterator<Item = &'t [u8]> + use<'t> {
        let charset = self.cx.charset;
        std::iter::from_fn(move || {
            let len = charset.first(text)?.byte_len();
            text.split_off(..len)
        })
    }

    fn apply(&self, operator: &[u8], left: Vec<u8>, right: Vec<u8>) -> Result<Vec<u8>> {
        let holds: fn(Ordering) -> bool = match operator {
            b"|" => return Ok([left, right].into_iter().find(|value| !is_null(value)).unwrap_or_else(|| bytes!["0"])),
            b"&" => return Ok(if is_null(&left) || is_null(&right) { bytes!["0"] } else { left }),
            b":" => return self.matched(&left, &right),
            b"<" => Ordering::is_lt,
            b"<=" => Ordering::is_le,
            b"=" | b"==" => Ordering::is_eq,
            b"!=" => Ordering::is_ne,
            b">=" => Ordering::is_ge,
            b">" => Ordering::is_gt,
            _ => return Ok(calculate(operator, &left, &right)?.to_string().into_bytes()),
        };
        let order = integer(&left)?.zip(integer(&right)?).map_or_else(|| left.cmp(&right), |(a, b)| a.cmp(&b));
        Ok(bytes![u32::from(holds(order))])
    }

    /// The first group of the match at the start of `text` or, for a pattern without groups, its length.
    fn matched(&self, text: &[u8], pattern: &[u8]) -> Result<Vec<u8>> {
        let regex = Regex::new(pattern, regex::Options::new(Dialect::Expr, self.cx.charset))?;
        let mut captures = Captures::default();
        let is_match = regex.captures_anchored(text, 0, &mut captures, self.cx.task)?.is_some();
        let part = |group| captures.get(group).filter(|_| is_match).map_or(&[][..], |span| &text[span]);
        Ok(if regex.groups() > 0 { part(1).to_vec() } else { bytes![self.cx.charset.count(part(0))] })
    }
}

fn calculate(operator: &[u8], left: &[u8], right: &[u8]) -> Result<BigInt> {
    let (left, right) = integer(left)?.zip(integer(right)?).ok_or_else(|| Failure::fatal("non-integer argument"))?;
    Ok(match operator {
        b"+" => left + right,
        b"-" => left - right,
        b"*" => left * right,
        _ if right.is_zero() => return Err(Failure::fatal("division by zero")),
        b"/" => left / right,
        _ => left % right,
    })
}

fn digits(value: &[u8]) -> Option<&[u8]> {
    Some(value.strip_prefix(b"-").unwrap_or(value)).filter(|it| !it.is_empty() && it.iter().all(u8::is_ascii_digit))
}

fn integer(value: &[u8]) -> Result<Option<BigInt>> {
    match digits(value) {
        Some(digits) if digits.len() > MOST_DIGITS => {
            Err(Failure::unsupported(format_args!("a number of over {MOST_DIGITS} digits in expr"), "use smaller ones"))
        }
        Some(_) => Ok(BigInt::parse_bytes(value, 10)),
        None => Ok(None),
    }
}

fn positive(value: &[u8]) -> Result<Option<usize>> {
    Ok(integer(value)?.filter(BigInt::is_positive).map(|number| number.try_into().unwrap_or(usize::MAX)))
}

fn is_null(value: &[u8]) -> bool {
    value.is_empty() || digits(value).is_some_and(|digits| digits.iter().all(|&digit| digit == b'0'))
}
