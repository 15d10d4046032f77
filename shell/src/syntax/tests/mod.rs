//! Tests of the grammar and of what stands directly on it. Expected messages and layouts are those of bash 5.2.

mod commands;
mod errors;
mod limits;
mod profile;
mod words;

use super::ast::{Command, Program};
use super::{Origin, parse};

fn program(text: &str) -> Program {
    parse(text.as_bytes(), Origin::CALL).unwrap_or_else(|error| panic!("{text:?}: {error}"))
}

fn first_command(text: &str) -> Command {
    Command::clone(&program(text).lines[0].list.items[0].and_or().first.stages[0])
}
