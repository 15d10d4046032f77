//! Runs a compiled program over every input, prints its outputs, and works out the exit status.

use std::cell::RefCell;

use wentle_vfs::Time;

use super::escape::{Escape, Eval, error};
use super::eval::Machine;
use super::inputs::{Framing, Inputs, RECORD_SEPARATOR};
use super::json::Style;
use super::library::World;
use super::options::{Flag, Settings};
use super::syntax::ast::Program;
use super::value::{Members, Text, Value};
use crate::common::time::Zone;
use crate::{Context, Result};

const INPUT_FAILED: u8 = 2;
/// Under `-e`.
const NO_OUTPUT: u8 = 4;
const FILTER_FAILED: u8 = 5;

/// The filter and the printing of its outputs use the context in turns.
struct Session<'s, 'a> {
    settings: &'s Settings,
    cx: RefCell<&'s mut Context<'a>>,
    inputs: RefCell<Inputs<'a>>,
}

pub fn run(program: &Program, settings: &Settings, cx: &mut Context<'_>) -> Result<u8> {
    let framing = match (settings.has(Flag::RawInput), settings.has(Flag::Slurp)) {
        (true, true) => Framing::Text,
        (true, false) => Framing::Lines,
        _ if settings.has(Flag::Seq) => Framing::Sequence,
        _ => Framing::Json,
    };
    let files = if settings.files.is_empty() { vec![b"-".to_vec()] } else { settings.files.clone() };
    let task = cx.task;
    let session = Session { settings, cx: cx.into(), inputs: Inputs::new(files, framing, settings.shape()).into() };
    let status = match session.run_all(&Machine::new(program, task, &session)) {
        Ok(status) | Err(Escape::Halt(status)) => status,
        Err(Escape::Failure(failure)) => return Err(*failure),
        Err(Escape::Error(reason)) => {
            let line = format!("jq: parse error: {}\n", reason.as_str().unwrap_or_default());
            session.cx.borrow().write_stderr_now(line).map(|()| FILTER_FAILED)?
        }
        Err(Escape::Enough(_)) => unreachable!("whoever says so also catches it"),
    };
    Ok(if session.inputs.borrow().has_failed { INPUT_FAILED } else { status })
}

impl Session<'_, '_> {
    /// An error from here is one in the input: those of the filter have been reported.
    fn run_all(&self, machine: &Machine<'_>) -> Eval<u8> {
        let (mut has_failed, mut last_output) = (false, None);
        let is_null_input = self.settings.has(Flag::NullInput);
        while let Some(input) = if is_null_input { Some(Value::Null) } else { self.next_input()? } {
            let result = machine.run(input, &mut |output| {
                last_output = Some(output.value.is_true());
                self.print(&output.value)
            });
            has_failed = result.is_err();
            match result {
                Err(Escape::Error(value)) => self.report(&value)?,
                other => other?,
            }
            if is_null_input || self.inputs.borrow().has_failed {
                break;
            }
        }
        Ok(match last_output {
            _ if has_failed => FILTER_FAILED,
            _ if !self.settings.has(Flag::ExitStatus) => 0,
            Some(is_true) => u8::from(!is_true),
            None => NO_OUTPUT,
        })
    }

    fn print(&self, value: &Value) -> Eval {
        let (settings, cx) = (self.settings, &mut *self.cx.borrow_mut());
        let (ends_in_nul, is_joined) = (settings.has(Flag::RawNul), settings.has(Flag::Join));
        match value.as_str().filter(|_| ends_in_nul || is_joined || settings.has(Flag::Raw)) {
            Some(_) if settings.style.ascii => {
                cx.out.write(Style { ascii: true, ..Style::default() }.print(value, cx.task)?)?;
            }
            Some(text) if ends_in_nul && text.contains('\0') => {
                return Err(error("Cannot dump a string containing NUL with --raw-output0 option"));
            }
            Some(text) => cx.out.write(text)?,
            None => {
                if settings.has(Flag::Seq) {
                    cx.out.write_byte(RECORD_SEPARATOR)?;
                }
                cx.out.write(settings.style.print(value, cx.task)?)?;
            }
        }
        if ends_in_nul || !is_joined {
            cx.out.write_byte(if ends_in_nul { 0 } else { b'\n' })?;
        }
        Ok(if settings.has(Flag::Unbuffered) { cx.out.flush() } else { Ok(()) }?)
    }

    fn report(&self, error: &Value) -> Eval {
        let place = match self.position() {
            (Some(name), line) => format!("{name}:{line}"),
            (None, _) => "<unknown>".into(),
        };
        self.write_stderr(&match error {
            Value::String(message) => format!("jq: error (at {place}): {}\n", &**message),
            _ => {
                let json = Style::default().print(error, self.cx.borrow().task)?;
                format!("jq: error (at {place}) (not a string): {json}\n")
            }
        })
    }
}

impl World for Session<'_, '_> {
    fn next_input(&self) -> Eval<Option<Value>> {
        let (mut inputs, cx) = (self.inputs.borrow_mut(), self.cx.borrow());
        if self.settings.has(Flag::Slurp) { inputs.slurp(&cx) } else { inputs.next(&cx) }
    }

    fn position(&self) -> (Option<String>, usize) {
        let inputs = self.inputs.borrow();
        (inputs.name.clone(), inputs.lines)
    }

    fn environment(&self) -> Value {
        let variables = self.cx.borrow().environment().into_iter();
        variables.map(|(name, value)| (Text::lossy(&name), Value::lossy(&value))).collect::<Members>().into()
    }

    fn now(&self) -> Time {
        self.cx.borrow().now()
    }

    fn zone(&self) -> Zone {
        self.cx.borrow().zone()
    }

    fn style(&self) -> &Style {
        &self.settings.style
    }

    fn notice(&self, text: &str) {
        self.cx.borrow().notice(text);
    }

    fn write_stderr(&self, text: &str) -> Eval {
        Ok(self.cx.borrow().write_stderr_now(text)?)
    }
}
