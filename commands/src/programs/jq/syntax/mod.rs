//! From a program's text to a tree in which every name is resolved.

pub mod ast;
mod lexer;
mod operators;
mod parser;
mod patterns;
mod scope;
mod terms;

use std::fmt::Write;
use std::ops::Range;

use wentle_runtime::Stop;

use super::value::Members;
use crate::Failure;
use ast::Program;

/// The status for a program that does not compile.
const COMPILE_ERROR: u8 = 3;

/// Something wrong with a program.
#[derive(Clone)]
struct Mistake {
    message: String,
    span: Range<usize>,
}

enum Fault {
    Syntax(Vec<Mistake>),
    Stop(Stop),
}

type Parsed<T> = Result<T, Fault>;

/// Compiles `source`, in which each of `globals` is a variable.
pub fn compile(source: &str, globals: &Members) -> Result<Program, Failure> {
    let mut report = String::new();
    let mut is_cut_short = false;
    let count = match parser::program(source, globals) {
        Ok(Some(program)) => return Ok(program),
        Ok(None) => {
            report.push_str("jq: error: Top-level program not given (try \".\")\n");
            1
        }
        Err(Fault::Stop(stop)) => return Err(stop.into()),
        Err(Fault::Syntax(mistakes)) => {
            mistakes.iter().for_each(|mistake| mistake.describe(source, &mut report));
            is_cut_short = mistakes[0].message.starts_with("syntax error");
            mistakes.len()
        }
    };
    let plural = if count == 1 { "" } else { "s" };
    let failure = Failure::verbatim(format!("{report}jq: {count} compile error{plural}\n")).status(COMPILE_ERROR);
    Err(if is_cut_short {
        failure.with_notice("jq stops at the first syntax error here; more may follow it")
    } else {
        failure
    })
}

impl Mistake {
    fn describe(&self, source: &str, report: &mut String) {
        let Range { start, end } = self.span;
        let before = &source.as_bytes()[..start];
        let line_start = memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
        let line = source[line_start..].split('\n').next().unwrap_or_default();
        let (number, column) = (line_number(source, start), start - line_start);
        let carets = "^".repeat((end.min(line_start + line.len()) - start).max(1));
        let _ = writeln!(report, "jq: error: {} at <top-level>, line {number}, column {}:", self.message, column + 1);
        let _ = writeln!(report, "    {line}\n    {}{carets}", " ".repeat(column));
    }
}

fn line_number(source: &str, offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &source.as_bytes()[..offset]).count() + 1
}

/// The most memory that `source` takes once it is compiled. A longer one than it counts is refused.
pub fn tree_size(source: &str) -> usize {
    source.len().min(parser::LONGEST_PROGRAM) * 220
}
