//! A bash for AI agents with no processes, no network and no reach into the host.

mod syntax;
