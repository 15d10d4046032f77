//! What a call would do, told without running it: see [`Shell::check`].
//!
//! ```
//! use wentle::check::{Fact, Verdict};
//! use wentle::{Shell, Store};
//!
//! let shell = Shell::builder(Store::memory()?).build()?;
//! assert_eq!(shell.check("cd src && grep -rn TODO . | head").verdict(), Verdict::ReadOnly);
//! assert_eq!(shell.check(r#"eval "$(cat plan)""#).verdict(), Verdict::Unknown);
//!
//! let report = shell.check("timeout 5 bash -ec 'sort -o out in'");
//! assert_eq!(report.verdict(), Verdict::Writes);
//! let write = report.findings().iter().find(|finding| finding.fact().name() == "write").unwrap();
//! assert!(matches!(write.fact(), Fact::Path(effect) if effect.path() == b"/home/agent/out"));
//! assert_eq!(write.span(), 28..31);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// The checker walks the tree as the interpreter would, with each value replaced by all that it may be. It takes every
// branch, and repeats a loop until that adds nothing.

mod arithmetic;
mod builtins;
mod checker;
mod compound;
mod declare;
mod fields;
mod hazards;
mod memory;
mod paths;
mod probe;
mod programs;
mod report;
mod shells;
mod simple;
mod text;
mod variables;
mod words;

pub use report::{Fact, Finding, Report, Verdict};

use crate::Shell;

impl Shell {
    /// Tells what `call` would run, read, list and write if it were this shell's next one, and what would be refused.
    ///
    /// It runs nothing, calls no hook and looks at no file, so the report holds whatever the files contain.
    /// It holds until the shell's directory, variables, functions or options change.
    ///
    /// ```
    /// use wentle::{Shell, Store};
    ///
    /// let mut shell = Shell::builder(Store::memory()?).build()?;
    /// assert!(shell.check("ls notes").is_read_only());
    /// shell.run(r#"ls() { rm -r "$@"; }"#)?;
    /// assert!(!shell.check("ls notes").is_read_only());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn check(&self, call: impl AsRef<[u8]>) -> Report {
        checker::check(&self.setup, &self.state, call.as_ref(), None)
    }

    /// Like [`check`](Self::check), for a script that may be given any arguments.
    pub fn check_script(&self, script: impl AsRef<[u8]>) -> Report {
        checker::check(&self.setup, &self.state, script.as_ref(), Some(memory::Arguments::unknown()))
    }
}
