//! Runs `select`: a numbered menu on the standard error, and a choice from the standard input.

use std::sync::Arc;

use wentle_commands::bytes;

use super::compound::Round;
use super::{Flow, Interpreter};
use crate::builtins::number;
use crate::syntax::ast::{Command, For};

const TAB: usize = 8;

impl Interpreter<'_> {
    pub(super) fn run_select(&mut self, command: &Arc<Command>, menu: &For) -> Flow {
        self.state.line = command.line;
        self.trace_heading(command)?;
        if !self.announce(command)? {
            return Ok(0);
        }
        let Some(items) = self.loop_words(command, menu)? else { return Ok(1) };
        if items.is_empty() {
            return Ok(0);
        }
        self.looping(|shell| {
            let mut shows_menu = true;
            loop {
                if shows_menu {
                    shell.write_stderr(shell.menu(&items))?;
                }
                shell.write_stderr(shell.state.variables.value(b"PS3").unwrap_or(b"#? "))?;
                let Some(reply) = shell.read_reply()? else { return shell.write(1, b"\n").map(|_| 1) };
                shows_menu = reply.is_empty();
                if shows_menu {
                    continue;
                }
                let index = number(&reply).and_then(|choice| usize::try_from(choice).ok()?.checked_sub(1));
                let choice = index.and_then(|index| items.get(index)).map_or(&[][..], Vec::as_slice);
                if !shell.set_variable(&menu.name, choice)? {
                    return Ok(1);
                }
                if let Round::Break(status) = shell.run_round(&menu.body)? {
                    return Ok(status);
                }
                shows_menu = shell.state.variables.value(b"REPLY").is_some_and(<[u8]>::is_empty);
            }
        })
    }

    /// Runs the builtin `read`, and gives `REPLY` unless the input has ended.
    fn read_reply(&mut self) -> Flow<Option<Vec<u8>>> {
        let status = crate::builtins::READ.call(self, &["read".into()])?;
        Ok((status == 0).then(|| self.state.variables.value(b"REPLY").unwrap_or_default().to_vec()))
    }

    /// The items in columns, numbered downwards.
    fn menu(&self, items: &[Vec<u8>]) -> Vec<u8> {
        let charset = self.state.variables.charset();
        let digits = |number: usize| number.to_string().len();
        let columns = self.state.variables.value(b"COLUMNS").and_then(number).filter(|&columns| columns > 0);
        let widest = items.iter().map(|item| charset.width(item)).max().unwrap_or(0);
        let cell = widest + digits(items.len()) + ") ".len() + 2;
        let rows = match items.len().div_ceil((columns.unwrap_or(80) as usize / cell).max(1)) {
            1 => items.len(),
            rows => rows,
        };
        let mut menu = Vec::new();
        for row in 0..rows {
            let mut end = 0;
            for (column, index) in (row..items.len()).step_by(rows).enumerate() {
                indent(&mut menu, end, column * cell);
                let width = digits(if column == 0 { rows } else { items.len() });
                menu.extend(bytes![format!("{:width$}) ", index + 1), items[index]]);
                end = column * cell + width + ") ".len() + charset.width(&items[index]);
            }
            menu.push(b'\n');
        }
        menu
    }
}

fn indent(text: &mut Vec<u8>, mut from: usize, to: usize) {
    while from < to {
        let (blank, width) = if to / TAB > from / TAB { (b'\t', TAB - from % TAB) } else { (b' ', 1) };
        text.push(blank);
        from += width;
    }
}
