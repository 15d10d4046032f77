//! `wentle completions SHELL`.

use std::io::{self, Write};

use clap::CommandFactory;
use clap_complete::Shell;

use crate::args::Cli;
use crate::error::{Error, Result};

pub fn run(shell: Shell) -> Result<u8> {
    // The generator panics if it cannot write, as to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "wentle", &mut script);
    io::stdout().write_all(&script).map(|()| 0).map_err(Error::Output)
}
