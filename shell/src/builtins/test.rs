//! `test` and `[`.

use std::cmp::Ordering;

use wentle_commands::common::condition::{self, Dialect, Fault, FileComparison, Tester};
use wentle_commands::{Effects, bytes};

use super::{Args, Builtin, Failure, Outcome, number};
use crate::exec::Interpreter;

pub static TEST: Builtin = Builtin::new(
    "test",
    "[expr]",
    "Succeeds if a test on files, strings, integers, variables or options is true.",
    |shell, args| evaluate(shell, args.words, None),
)
.effects(declare);

pub static BRACKET: Builtin = Builtin::new("[", "arg... ]", "Is `test`, with a closing `]`.", bracket).effects(declare);

fn declare(words: &[Vec<u8>], effects: &mut Effects) {
    condition::tested_paths(words).for_each(|path| effects.list(path));
}

fn bracket(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    match args.words {
        [words @ .., last] if last == b"]" => evaluate(shell, words, Some(b"]")),
        _ => Err(Failure::Error("missing `]'".into(), 2)),
    }
}

fn evaluate(shell: &mut Interpreter<'_>, words: &[Vec<u8>], closer: Option<&'static [u8]>) -> Outcome {
    let budget = shell.task.budget();
    Ok(u8::from(!condition::evaluate(&mut Test { shell, closer }, words, budget)?))
}

struct Test<'a, 't> {
    shell: &'a mut Interpreter<'t>,
    /// The word after the expression.
    closer: Option<&'static [u8]>,
}

impl Tester for Test<'_, '_> {
    type Error = Failure;
    const DIALECT: Dialect = Dialect::Bash;

    fn unary(&mut self, letter: u8, operand: &[u8]) -> Outcome<bool> {
        Ok(self.shell.test_unary(letter, operand)?)
    }

    fn compare_integers(&mut self, left: &[u8], right: &[u8]) -> Outcome<Ordering> {
        let integer =
            |word| number(word).ok_or_else(|| Failure::Error(bytes![word, ": integer expression expected"], 2));
        Ok(integer(left)?.cmp(&integer(right)?))
    }

    fn compare_files(&mut self, test: FileComparison, left: &[u8], right: &[u8]) -> Outcome<bool> {
        Ok(self.shell.with_fs(|fs| Ok(test.holds(fs, left, right)?))?)
    }

    fn malformed(&self, fault: Fault<'_>) -> Failure {
        let message = match fault {
            Fault::MissingArgument => "argument expected".into(),
            Fault::Extra(word @ [b'-', ..]) => bytes!["syntax error: `", word, "' unexpected"],
            Fault::Extra(_) => "too many arguments".into(),
            Fault::NotUnary(word) => bytes![word, ": unary operator expected"],
            Fault::NotBinary(word) => bytes![word, ": binary operator expected"],
            Fault::LengthOfFile(operator) => bytes![operator, " does not accept -l"],
            Fault::Unclosed(found) => match found.or(self.closer) {
                Some(found) => bytes!["`)' expected, found ", found],
                None => "`)' expected".into(),
            },
        };
        Failure::Error(message, 2)
    }
}
