//! The `wentle` command: a thin front end over the `wentle` crate.

mod allocator;
mod args;
mod audit;
mod call;
mod check;
mod completions;
mod config;
mod error;
mod fmt;
mod history;
mod json;
mod mcp;
mod overlay;
mod plain;
mod prompt;
mod replay;
mod report;
mod secrets;
mod session;
mod setup;
mod transfer;
mod values;

use std::process::ExitCode;

use clap::Parser;

use args::{Cli, Command};

#[global_allocator]
static ALLOCATOR: allocator::BySize = allocator::BySize;

fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return secrets::report(&error).into(),
    };
    let status = match &cli.command {
        None => call::run(&cli.call),
        Some(Command::Mcp(args)) => mcp::run(args),
        Some(Command::Completions { shell }) => completions::run(*shell),
        Some(Command::Check(args)) => check::run(args),
        Some(Command::Import(args)) => transfer::import(args),
        Some(Command::Export(args)) => transfer::export(args),
        Some(Command::Copy(args)) => transfer::copy(args),
        Some(Command::Apply(args)) => overlay::apply(args),
        Some(Command::Discard(args)) => overlay::discard(args),
        Some(Command::History(command)) => history::run(command),
        Some(Command::Fmt(args)) => fmt::run(args),
        Some(Command::Replay(args)) => replay::run(args),
        Some(Command::Report(args)) => report::run(args),
        Some(Command::OptionTables) => replay::serve::option_tables(),
        Some(Command::Play { manifest }) => replay::serve::play(manifest),
    };
    status.unwrap_or_else(|error| error.report()).into()
}
