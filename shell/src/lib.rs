//! A bash for AI agents with no processes, no network and no reach into the host.

mod arith;
mod exec;
mod expand;
mod options;
mod state;
mod syntax;
mod variables;
