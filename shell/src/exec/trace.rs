//! `set -x`.

use wentle_commands::bytes;

use super::{Flow, Interpreter, Unwind};
use crate::builtins::number;
use crate::options::Opt;
use crate::syntax::ast::{Command, CommandKind, For};
use crate::syntax::print;
use crate::variables::print::traced;

/// The most that the first character of `PS4` is repeated.
const MOST_LEVELS: u32 = 99;

impl Interpreter<'_> {
    /// Prints a line of `set -x` after the expansion of `PS4`. Ask [`is_on`](Self::is_on) first.
    pub fn trace(&mut self, text: &[u8]) -> Flow<()> {
        let prompt = self.trace_prompt()?;
        let first = self.state.variables.charset().first(&prompt).map_or(0, |first| first.byte_len());
        let levels = prompt[..first].repeat(self.now.position.trace_level.clamp(1, MOST_LEVELS) as usize - 1);
        self.write(self.trace_descriptor().unwrap_or(2), &bytes![levels, prompt, text, "\n"]).map(drop)
    }

    /// The open descriptor that `BASH_XTRACEFD` names.
    fn trace_descriptor(&self) -> Option<i32> {
        let chosen = i32::try_from(number(self.state.variables.value(b"BASH_XTRACEFD")?)?).ok()?;
        self.descriptors.get(chosen).map(|_| chosen)
    }

    /// Complains if `BASH_XTRACEFD` has just been given a value that is no open descriptor.
    pub fn check_trace_descriptor(&self) -> Flow<()> {
        match self.state.variables.value(b"BASH_XTRACEFD") {
            Some(value) if !value.is_empty() && self.trace_descriptor().is_none() => {
                self.error(bytes!["BASH_XTRACEFD: ", value, ": invalid value for trace file descriptor"])
            }
            _ => Ok(()),
        }
    }

    fn trace_prompt(&mut self) -> Flow<Vec<u8>> {
        let prompt = self.state.variables.value(b"PS4").unwrap_or_default().to_vec();
        if !prompt.iter().any(|byte| b"$`\\".contains(byte)) {
            return Ok(prompt);
        }
        let saved = (self.state.status, self.now.substitution_status);
        self.state.options.set(Opt::XTrace, false);
        let expanded = self.expand_prompt(&prompt);
        self.state.options.set(Opt::XTrace, true);
        (self.state.status, self.now.substitution_status) = saved;
        match expanded {
            Err(Unwind::Abandon | Unwind::Fatal) => Ok(prompt),
            expanded => expanded,
        }
    }

    pub(super) fn trace_fields(&mut self, fields: &[Vec<u8>]) -> Flow<()> {
        // The line exists three times on its way out, and quoting can make a byte four.
        self.make_room(12 * fields.iter().map(Vec::len).sum::<usize>())?;
        let charset = self.state.variables.charset();
        let quote = |field: &Vec<u8>| if field.is_empty() { b"''".to_vec() } else { traced(field, charset) };
        let quoted: Vec<_> = fields.iter().map(quote).collect();
        self.trace(&quoted.join(&b' '))
    }

    /// Traces the first line of a `for`, a `select` or a `case`.
    #[inline]
    pub(super) fn trace_heading(&mut self, command: &Command) -> Flow<()> {
        if !self.is_on(Opt::XTrace) {
            return Ok(());
        }
        let heading = heading(command);
        self.trace(if let CommandKind::Case(_) = command.kind { heading.trim_ascii_end() } else { &heading })
    }
}

/// A command as `BASH_COMMAND` shows it: unexpanded, and without its body.
pub(super) fn heading(command: &Command) -> Vec<u8> {
    let of_loop = |keyword: &str, each: &For| {
        let words = each.words.as_ref().map(|words| words.iter().map(print::word).collect::<Vec<_>>());
        bytes![keyword, each.name[..], " in ", words.map_or(b"\"$@\"".to_vec(), |words| words.join(&b' '))]
    };
    match &command.kind {
        CommandKind::For(each) => of_loop("for ", each),
        CommandKind::Select(each) => of_loop("select ", each),
        CommandKind::Case(case) => bytes!["case ", print::word(&case.subject), " in "],
        _ => print::command(command).into(),
    }
}
