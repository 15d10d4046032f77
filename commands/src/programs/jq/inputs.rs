//! The input files as one sequence of values. As in jq, a value or a line can run on from one file into the next.

use std::collections::VecDeque;

use bstr::ByteSlice;
use wentle_runtime::Stop;

use super::escape::{Escape, Eval, allot, error};
use super::json::{Parser, Shape};
use super::value::Value;
use crate::{Context, Input, Recover, bytes};

/// What starts each value under `--seq`.
pub const RECORD_SEPARATOR: u8 = 0x1e;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Framing {
    Json,
    /// JSON, with a record separator before each value.
    Sequence,
    Lines,
    /// All of it as one string.
    Text,
}

pub struct Inputs<'a> {
    framing: Framing,
    waiting: VecDeque<Vec<u8>>,
    current: Option<Input<'a>>,
    parser: Parser,
    /// The line that is being parsed, and how much of it has been.
    line: Vec<u8>,
    parsed: usize,
    has_ended: bool,
    /// The name of the last file that was opened.
    pub name: Option<String>,
    /// How many newlines have been read from it.
    pub lines: usize,
    /// Whether a file could not be opened or read.
    pub has_failed: bool,
}

impl<'a> Inputs<'a> {
    pub fn new(files: Vec<Vec<u8>>, framing: Framing, shape: Shape) -> Self {
        Self {
            framing,
            waiting: files.into(),
            current: None,
            parser: Parser::new(shape),
            line: Vec::new(),
            parsed: 0,
            has_ended: false,
            name: None,
            lines: 0,
            has_failed: false,
        }
    }

    /// Reads a file that is open already.
    pub fn of_json(input: Input<'a>) -> Self {
        Self { current: Some(input), ..Self::new(Vec::new(), Framing::Json, Shape::Values) }
    }

    /// The next value. Bad JSON is an [`Escape::Error`].
    pub fn next(&mut self, cx: &Context<'a>) -> Eval<Option<Value>> {
        match self.framing {
            Framing::Json => self.next_json(cx),
            Framing::Sequence => self.next_json(cx).map_err(|escape| match escape {
                Escape::Error(_) => damaged_sequence().into(),
                other => other,
            }),
            Framing::Lines | Framing::Text => self.next_text(cx),
        }
    }

    /// All the values that are left, as one.
    pub fn slurp(&mut self, cx: &Context<'a>) -> Eval<Option<Value>> {
        if self.has_ended || self.framing == Framing::Text {
            return self.next(cx);
        }
        let mut values = Vec::new();
        while let Some(value) = self.next(cx)? {
            cx.budget().fits(2 * size_of_val(&values[..]))?;
            values.push(value);
        }
        Ok(Some(values.into()))
    }

    fn next_json(&mut self, cx: &Context<'a>) -> Eval<Option<Value>> {
        loop {
            if let Some(value) = self.parser.take() {
                return Ok(Some(value));
            }
            allot(cx.task, self.parser.buffered())?;
            if self.parsed < self.line.len() {
                let rest = &self.line[self.parsed..];
                // After a mistake jq goes on with the next line.
                let result = self.parser.feed(rest);
                self.parsed += *result.as_ref().unwrap_or(&rest.len());
                result.map_err(error)?;
                continue;
            }
            if self.has_ended {
                return Ok(None);
            }
            self.line.clear();
            self.parsed = 0;
            if !self.read_line(cx)? {
                if self.framing == Framing::Sequence && self.lines == 0 {
                    return Err(damaged_sequence().into());
                }
                self.parser.finish().map_err(error)?;
            } else if self.framing == Framing::Sequence {
                if self.line.starts_with(&[RECORD_SEPARATOR]) != self.parser.is_idle() {
                    return Err(damaged_sequence().into());
                }
                self.parsed = usize::from(self.parser.is_idle());
            }
        }
    }

    fn next_text(&mut self, cx: &Context<'a>) -> Eval<Option<Value>> {
        if self.has_ended {
            return Ok(None);
        }
        self.line.clear();
        while self.read_line(cx)? {
            if self.framing == Framing::Lines && self.line.pop_if(|last| *last == b'\n').is_some() {
                return Ok(Some(Value::lossy(&self.line)));
            }
        }
        Ok((self.framing == Framing::Text || !self.line.is_empty()).then(|| Value::lossy(&self.line)))
    }

    /// Appends a line from the first file that has one, and says whether there was any.
    fn read_line(&mut self, cx: &Context<'a>) -> Eval<bool> {
        loop {
            let problem = if let Some(input) = &mut self.current {
                match input.line(b'\n').read_error()? {
                    Ok(Some(line)) => {
                        cx.budget().fits(2 * (self.line.len() + line.len()))?;
                        self.lines += usize::from(line.ends_with(b"\n"));
                        self.line.extend_from_slice(line);
                        return Ok(true);
                    }
                    end => {
                        let problem = end.err().map(|errno| bytes![errno]);
                        self.current = None;
                        problem
                    }
                }
            } else if let Some(name) = self.waiting.pop_front() {
                self.name = Some(if name == b"-" { "<stdin>".into() } else { name.to_str_lossy().into() });
                self.lines = 0;
                let opened = cx.open_operand(&name)?.map(|input| self.current = Some(input));
                opened.err().map(|errno| bytes!["Could not open file ", name, ": ", errno])
            } else {
                self.has_ended = true;
                return Ok(false);
            };
            if let Some(problem) = problem {
                self.has_failed = true;
                cx.write_stderr_now(bytes!["jq: error: ", problem, "\n"])?;
            }
        }
    }
}

fn damaged_sequence() -> Stop {
    Stop::unsupported("input to `jq --seq` other than one record separator before each valid value", "drop --seq")
}
