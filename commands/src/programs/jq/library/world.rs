//! The builtins that reach beyond their input: further inputs, the environment and the standard error.

use wentle_runtime::Stop;
use wentle_vfs::Time;

use super::Native::{self, Function};
use super::Table;
use crate::common::time::Zone;
use crate::programs::jq::escape::{Escape, Eval, error, unfit};
use crate::programs::jq::eval::Machine;
use crate::programs::jq::json::{Style, to_text};
use crate::programs::jq::value::Value;

/// What a running program can ask of the command around it.
pub trait World {
    /// The next input. Bad JSON is an error that the program can catch.
    fn next_input(&self) -> Eval<Option<Value>>;
    /// The name of the file that is being read, if any, and the lines read from it.
    fn position(&self) -> (Option<String>, usize);
    fn environment(&self) -> Value;
    fn now(&self) -> Time;
    fn zone(&self) -> Zone;
    /// How outputs are printed.
    fn style(&self) -> &Style;
    fn write_stderr(&self, text: &str) -> Eval;
    /// Adds a notice to the call.
    fn notice(&self, text: &str);
}

pub const ENV: Native = Function(|m, _, _| Ok(m.world.environment()));
const MODULES: Native = Function(|_, _, _| Err(Stop::unsupported("a jq builtin about modules", "").into()));

pub const TABLE: Table = &[
    ("env", 0, ENV),
    ("input", 0, Function(|m, _, _| m.world.next_input()?.ok_or_else(|| error("break")))),
    ("input_filename", 0, Function(|m, _, _| Ok(m.world.position().0.into()))),
    ("input_line_number", 0, Function(|m, _, _| Ok(m.world.position().1.into()))),
    ("debug", 0, Function(debug)),
    ("stderr", 0, Function(|m, input, _| m.world.write_stderr(&to_text(&input, m.task)?).map(|()| input))),
    ("halt", 0, Function(|_, _, _| Err(Escape::Halt(0)))),
    ("halt_error", 1, Function(halt_error)),
    ("builtins", 0, Function(|_, _, _| Ok(super::signatures().collect()))),
    ("have_decnum", 0, Function(|_, _, _| Ok(true.into()))),
    ("have_literal_numbers", 0, Function(|_, _, _| Ok(true.into()))),
    ("get_jq_origin", 0, MODULES),
    ("get_prog_origin", 0, MODULES),
    ("get_search_list", 0, MODULES),
    ("modulemeta", 0, MODULES),
];

fn debug(machine: &Machine<'_>, input: Value, _: &[Value]) -> Eval<Value> {
    let style = Style { indent: Default::default(), ..machine.world.style().clone() };
    let line = style.print(&vec!["DEBUG:".into(), input.clone()].into(), machine.task)? + "\n";
    machine.world.write_stderr(&line).map(|()| input)
}

fn halt_error(machine: &Machine<'_>, input: Value, args: &[Value]) -> Eval<Value> {
    let status = args[0].as_f64().ok_or_else(|| unfit(&input, "halt_error/1: number required"))?;
    match &input {
        Value::Null => {}
        Value::String(text) => machine.world.write_stderr(text)?,
        _ => machine.world.write_stderr(&(Style::default().print(&input, machine.task)? + "\n"))?,
    }
    Err(Escape::Halt(status.max(0.0) as i64 as u8))
}
