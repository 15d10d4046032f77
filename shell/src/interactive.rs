//! What the prompt of the `wentle` command needs to know. It is not part of the public API.

use std::collections::BTreeSet;

use crate::syntax::{self, Origin};
use crate::{Outcome, Shell, builtins};

#[doc(hidden)]
impl Shell {
    /// Whether bash would read another line before it ran `lines`, which end in a newline.
    pub fn is_unfinished(lines: &[u8]) -> bool {
        match syntax::parse(lines, Origin::CALL) {
            Ok(program) => syntax::is_open(lines, &program, None),
            Err(error) => syntax::is_open(lines, &error.before, Some(&error)),
        }
    }

    /// The programs, builtins and functions that a call can run.
    pub fn runnable_names(&self) -> BTreeSet<&[u8]> {
        let mut names = self.setup.programs.names();
        names.extend(builtins::supported().collect::<Vec<&str>>());
        names.into_iter().map(str::as_bytes).chain(self.function_names()).collect()
    }
}

#[doc(hidden)]
impl Outcome {
    /// Whether the call ended because its own shell ran `exit`.
    pub fn has_exited(&self) -> bool {
        self.has_exited && self.stop.is_none()
    }
}
