//! The programs of wentle, which behave as the GNU tools do.
//!
//! A program is a static [`Spec`] and two steps. `prepare` reads the arguments without any I/O and gives an
//! [`Invocation`], which names its [`Effects`] and then runs against a [`Context`]. `cat` is the one to read first.
//!
//! This crate is a part of `wentle`. Depend on that one: the interface here changes without notice.

pub mod common;

mod ability;
mod bytes;
mod context;
mod effect;
mod failure;
mod getopt;
mod io;
mod option;
mod prepared;
mod programs;
mod spec;

pub use ability::Ability;
pub use bytes::Piece;
pub use context::{Context, Environment, Launch, Parent};
pub use effect::{Directory, Effect, Effects, Filling, Reach, Started, Unknown};
pub use failure::{Failure, Fatal, Recover, Result};
pub use getopt::{Args, Getopt, rows_used};
pub use io::{Descriptors, Feed, Input, Output, Sink, Stream, Tap};
pub use option::{Opt, Options};
pub use prepared::Prepared;
pub use programs::PROGRAMS;
pub use spec::{Invocation, Prepare, Shows, Spec};
