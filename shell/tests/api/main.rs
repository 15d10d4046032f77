//! The library, as a host uses it. One binary, since linking takes longer than these tests do.

mod access;
#[cfg(feature = "tokio")]
mod async_shell;
mod calls;
mod check;
mod commits;
mod custom;
mod files;
mod format;
mod hooks;
mod index;
mod language;
mod limits;
mod markdown;
mod mounts;
mod removed;
mod routes;
mod runaways;
mod sources;
mod state;
mod support;
mod variables;
