//! A bash for AI agents with no processes, no network and no reach into the host.

mod arith;
mod call;
mod exec;
mod expand;
mod help;
mod hook;
mod options;
mod setup;
mod state;
mod syntax;
mod variables;

pub use hook::{Hook, Read, Record, Request, Verdict};
pub use setup::{Hint, Syntax};
pub use wentle_commands::{Effect, Reach};
pub use wentle_vfs::{Access, Exposure, Version};
