//! `test` and `[` as programs, which `find -exec` and `xargs` run. The shell has builtins of its own.

use std::cmp::Ordering;

use wentle_vfs::Fs;

use crate::common::charset::Charset;
use crate::common::condition::{self, Dialect, Fault, FileComparison, Tester};
use crate::{Args, Context, Effects, Failure, Invocation, Result, Shows, Spec};

const SUMMARY: &str = "Succeed if the expression is true.";
const DETAILS: &str = "Files: -e -f -d -L -s -r -w -x FILE, and A -nt -ot -ef B. Strings: -n -z S, and A = != < > B.
Integers: A -eq -ne -lt -le -gt -ge B. Combine them with ! -a -o and parentheses.";

pub(super) const TEST: Spec =
    Spec::new("test", "EXPRESSION", SUMMARY, &[], |args| Ok(Box::new(Test(args.words.to_vec()))))
        .details(DETAILS)
        .trouble(2)
        .shows(Shows::Marked);
pub(super) const BRACKET: Spec =
    Spec::new("[", "EXPRESSION ]", SUMMARY, &[], prepare_bracket).details(DETAILS).trouble(2).shows(Shows::Marked);

struct Test(Vec<Vec<u8>>);

fn prepare_bracket(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    if args.words == [b"--help"] || args.words == [b"--version"] {
        args.operands()?;
    }
    match args.words {
        [words @ .., last] if last == b"]" => Ok(Box::new(Test(words.to_vec()))),
        _ => Err(Failure::fatal(format!("missing {}", args.charset.quote(b"]")))),
    }
}

impl Invocation for Test {
    fn effects(&self, effects: &mut Effects) {
        condition::tested_paths(&self.0).for_each(|path| effects.list(path));
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let last_word = self.0.last().map_or(&[][..], Vec::as_slice);
        let mut program = Program { fs: cx.fs, charset: cx.charset, last_word, is_bracket: cx.name() == "[" };
        Ok(u8::from(!condition::evaluate(&mut program, &self.0, cx.budget())?))
    }
}

struct Program<'a> {
    fs: Fs<'a>,
    charset: Charset,
    last_word: &'a [u8],
    is_bracket: bool,
}

impl Program<'_> {
    /// Whether an integer of any length is negative, and its digits without leading zeros.
    fn integer<'w>(&self, word: &'w [u8]) -> Result<(bool, &'w [u8])> {
        let (is_negative, digits) = match word.trim_ascii() {
            [sign @ (b'-' | b'+'), digits @ ..] => (*sign == b'-', digits),
            digits => (false, digits),
        };
        if digits.is_empty() || !digits.iter().all(u8::is_ascii_digit) {
            return Err(Failure::fatal(format!("invalid integer {}", self.charset.quote(word))));
        }
        let digits = &digits[digits.iter().take_while(|&&digit| digit == b'0').count()..];
        Ok((is_negative && !digits.is_empty(), digits))
    }
}

impl Tester for Program<'_> {
    type Error = Failure;
    const DIALECT: Dialect = Dialect::Coreutils;

    fn unary(&mut self, letter: u8, operand: &[u8]) -> Result<bool> {
        match letter {
            b't' => self.integer(operand).map(|_| false),
            _ => Ok(condition::test_file(self.fs, letter, operand)?),
        }
    }

    fn compare_integers(&mut self, left: &[u8], right: &[u8]) -> Result<Ordering> {
        let ((is_left_negative, left), (is_right_negative, right)) = (self.integer(left)?, self.integer(right)?);
        let magnitudes = (left.len(), left).cmp(&(right.len(), right));
        Ok(is_right_negative.cmp(&is_left_negative).then(if is_left_negative {
            magnitudes.reverse()
        } else {
            magnitudes
        }))
    }

    fn compare_files(&mut self, test: FileComparison, left: &[u8], right: &[u8]) -> Result<bool> {
        Ok(test.holds(self.fs, left, right)?)
    }

    fn malformed(&self, fault: Fault<'_>) -> Failure {
        let quote = |word: &[u8]| self.charset.quote(word);
        Failure::fatal(match fault {
            Fault::MissingArgument => format!("missing argument after {}", quote(self.last_word)),
            Fault::Extra(word) => format!("extra argument {}", quote(word)),
            Fault::NotUnary(word) => format!("{}: unary operator expected", quote(word)),
            Fault::NotBinary(word) => format!("{}: binary operator expected", quote(word)),
            Fault::LengthOfFile(operator) => format!("{} does not accept -l", String::from_utf8_lossy(operator)),
            Fault::Unclosed(found) => match found.or(self.is_bracket.then_some(b"]")) {
                Some(found) => format!("{} expected, found {}", quote(b")"), quote(found)),
                None => format!("{} expected", quote(b")")),
            },
        })
    }
}
