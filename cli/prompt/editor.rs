//! Reads calls from the terminal, with line editing, completion and a history.

use std::cell::RefCell;
use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use rustyline::completion::{Completer, Pair};
use rustyline::error::ReadlineError;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::history::FileHistory;
use rustyline::validate::Validator;
use rustyline::{Behavior, CompletionType, Config, Context, Helper};
use wentle::Shell;

use super::complete::complete;
use crate::error::{Error, Result, tell};
use crate::session::Session;

const HISTORY_LENGTH: usize = 10_000;

pub struct Editor<'a> {
    lines: rustyline::Editor<Completion<'a>, FileHistory>,
    history_file: Option<PathBuf>,
}

impl<'a> Editor<'a> {
    pub fn new(session: &'a RefCell<Session>) -> Result<Self> {
        let config = Config::builder().max_history_size(HISTORY_LENGTH).map_err(failed)?.history_ignore_space(true);
        // The prompt stays on the terminal when the output goes elsewhere.
        let config = config.behavior(Behavior::PreferTerm).completion_type(CompletionType::List).build();
        let mut editor =
            Self { lines: rustyline::Editor::with_config(config).map_err(failed)?, history_file: history_file() };
        editor.lines.set_helper(Some(Completion(session)));
        editor.with_history_file(|lines, file| {
            DirBuilder::new().recursive(true).mode(0o700).create(file.with_file_name(""))?;
            if file.exists() { lines.load_history(file) } else { Ok(()) }
        });
        Ok(editor)
    }

    /// The next call, of as many lines as it takes. It is empty after Ctrl-C, and there is none after Ctrl-D.
    pub fn read_call(&mut self, prompt: &str) -> Result<Option<String>> {
        let mut call = String::new();
        while call.is_empty() || Shell::is_unfinished(call.as_bytes()) {
            match self.lines.readline(if call.is_empty() { prompt } else { "> " }) {
                Ok(line) => call.extend([line.as_str(), "\n"]),
                Err(ReadlineError::Eof) if call.is_empty() => return Ok(None),
                // The shell says what is missing.
                Err(ReadlineError::Eof) => break,
                Err(ReadlineError::Interrupted) => return Ok(Some(String::new())),
                Err(ReadlineError::Io(error)) if error.kind() == io::ErrorKind::InvalidData => {
                    tell(r"the line was dropped, since it is not UTF-8; write such a byte as $'\xff'");
                    return Ok(Some(String::new()));
                }
                Err(error) => return Err(failed(error)),
            }
        }
        let entry = call.strip_suffix('\n').unwrap_or(&call);
        if self.lines.add_history_entry(entry).map_err(failed)? {
            self.with_history_file(|lines, file| lines.append_history(file));
        }
        Ok(Some(entry.to_owned()))
    }

    /// After a failure the history lasts only as long as the process.
    fn with_history_file(
        &mut self,
        work: impl FnOnce(&mut rustyline::Editor<Completion<'a>, FileHistory>, &Path) -> rustyline::Result<()>,
    ) {
        let Some(file) = &self.history_file else { return };
        if let Err(error) = work(&mut self.lines, file) {
            tell(format_args!("the history is not kept: {}: {error}", file.display()));
            self.history_file = None;
        }
    }
}

fn history_file() -> Option<PathBuf> {
    let chosen = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    Some(chosen.or_else(|| Some(std::env::home_dir()?.join(".local/state")))?.join("wentle/history"))
}

fn failed(error: ReadlineError) -> Error {
    Error::Terminal(Box::new(error))
}

struct Completion<'a>(&'a RefCell<Session>);

impl Completer for Completion<'_> {
    type Candidate = Pair;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<Pair>)> {
        Ok(complete(self.0.borrow().shell(), &line[..cursor]))
    }
}

impl Hinter for Completion<'_> {
    type Hint = String;
}

impl Highlighter for Completion<'_> {}
impl Validator for Completion<'_> {}
impl Helper for Completion<'_> {}
