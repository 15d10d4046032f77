//! The prompt on a terminal, at which a person sees what the agent sees. Each entry is one call.

mod complete;
mod editor;
mod word;

use std::cell::RefCell;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, PoisonError};

use wentle::{CallOptions, Cancel, Shell};
use wentle_vfs::path;

use self::editor::Editor;
use crate::args::RunArgs;
use crate::call;
use crate::error::{Error, Result, tell};
use crate::history::visible;
use crate::plain::Printer;

pub fn run(args: &RunArgs) -> Result<u8> {
    let session = RefCell::new(call::open(args)?);
    let interrupt = Interrupt::install()?;
    let mut editor = Editor::new(&session)?;
    tell("`help` lists the commands and folders, and Ctrl-D leaves");
    let printer = Printer::new().map_err(Error::Output)?;
    let mut status = 0;
    loop {
        let prompt = prompt(session.borrow().shell(), status);
        let Some(text) = editor.read_call(&prompt)? else { return Ok(status) };
        if text.trim().is_empty() {
            continue;
        }
        let options = CallOptions::new().cancel(interrupt.next_call());
        status = match call::run_and_print(&mut session.borrow_mut(), args, text.as_bytes(), options, &printer) {
            Ok(outcome) if outcome.has_exited() => return Ok(outcome.status()),
            Ok(outcome) => outcome.status(),
            Err(error @ Error::Output(_)) => return Err(error),
            Err(error) => error.report(),
        };
        // The editor would draw the prompt over an unfinished line.
        printer.end_line_on_screen().map_err(Error::Output)?;
    }
}

/// The directory, and the last status unless it is 0.
fn prompt(shell: &Shell, status: u8) -> String {
    let home = shell.variable("HOME").filter(|home| home.len() > 1 && path::is_absolute(home));
    let directory = match home.and_then(|home| path::strip_prefix(shell.current_dir(), home)) {
        Some([]) => "~".to_owned(),
        Some(below) => format!("~/{}", visible(below)),
        None => visible(shell.current_dir()),
    };
    let status = if status == 0 { String::new() } else { format!(" [{status}]") };
    format!("wentle:{directory}{status}$ ")
}

/// Makes Ctrl-C cancel the running call. While a line is edited, it is a key like any other.
struct Interrupt(Arc<Mutex<Cancel>>);

impl Interrupt {
    fn install() -> Result<Self> {
        let running = Arc::new(Mutex::new(Cancel::new()));
        let shared = Arc::clone(&running);
        let on_interrupt = move || {
            // Ends the line on which the terminal has echoed `^C`.
            drop(writeln!(io::stderr()));
            shared.lock().unwrap_or_else(PoisonError::into_inner).cancel();
        };
        ctrlc::set_handler(on_interrupt).map_err(|error| Error::Terminal(Box::new(error)))?;
        Ok(Self(running))
    }

    fn next_call(&self) -> Cancel {
        let mut running = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        *running = Cancel::new();
        running.clone()
    }
}
