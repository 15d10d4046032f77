//! A bash for AI agents with no processes, no network and no reach into the host.
//!
//! **A call does what bash and the GNU tools would do, byte for byte, or it changes nothing and says why.**
//!
//! A [`Shell`] parses a whole call, runs it over a virtual tree, and commits its writes to a [`Store`] as one.
//! [`Mount`]s say what the agent can see and change, and a [`Hook`] approves and records each command.
//!
//! ```
//! use wentle::{Mount, Shell, Store};
//!
//! let mut shell = Shell::builder(Store::memory()?)
//!     .mount(Mount::at("/notes").guide("What you have learned so far"))
//!     .mount(Mount::at("/log").append_only())
//!     .build()?;
//!
//! let outcome = shell.run("echo started >> /log/today; echo forgotten > /log/today")?;
//! assert_eq!(outcome.status(), 1);
//! assert_eq!(shell.run("cat /log/today")?.text(), "started\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod check;

mod arith;
#[cfg(feature = "tokio")]
mod async_shell;
mod between_calls;
mod builder;
mod builtins;
mod call;
mod call_options;
mod custom;
mod exec;
mod expand;
mod files;
mod format;
mod help;
mod hook;
mod interactive;
mod options;
mod outcome;
mod programs;
mod proposal;
mod saved;
mod setup;
mod shell;
mod state;
mod syntax;
mod tool;
mod variables;
mod write_through;

#[cfg(feature = "tokio")]
pub use async_shell::AsyncShell;
pub use between_calls::StateError;
pub use builder::{BuildError, ShellBuilder};
pub use call_options::{CallOptions, Channel};
pub use custom::{CommandContext, CustomCommand};
pub use files::FileError;
pub use format::{FormatError, FormatErrorKind, format};
pub use hook::{Hook, Read, Record, Request, Verdict};
pub use outcome::Outcome;
pub use proposal::Proposal;
pub use setup::{Hint, Syntax};
pub use shell::Shell;
pub use tool::ToolDefinition;
pub use wentle_commands::{Effect, Reach};
pub use wentle_runtime::{Cancel, Clock, ManualClock, Stop, StopKind, SystemClock};
pub use wentle_vfs::transfer::{Progress, Skipped, TransferError, Transferred};
pub use wentle_vfs::{
    Access, AccessLevel, Branch, Change, ChangeKind, Collected, Commit, Diff, Durability, Exposure, Kind, Log, Mount,
    MountError, Overlay, OverlayError, Retention, Rule, Search, Source, SourceEntry, Store, StoreError, StoreOptions,
    Verified, Version,
};

/// For the counts in `docs/compatibility.md`.
#[doc(hidden)]
pub use syntax::names::command_names;

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;
