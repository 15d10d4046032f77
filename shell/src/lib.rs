//! A bash for AI agents with no processes, no network and no reach into the host.

mod exec;
mod options;
mod state;
mod syntax;
