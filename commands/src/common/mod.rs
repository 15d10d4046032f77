//! What several programs, and the shell, have in common.

pub(crate) mod backup;
pub(crate) mod canonical;
pub mod charset;
pub mod condition;
pub(crate) mod copy;
pub mod count;
pub(crate) mod destination;
pub(crate) mod directories;
pub mod escape;
pub(crate) mod excerpt;
pub(crate) mod field;
pub mod identity;
pub mod mode;
pub mod mode_change;
pub mod pattern;
pub mod printf;
pub(crate) mod prompt;
pub mod quote;
pub mod regex;
pub(crate) mod remove;
pub mod search;
pub mod size;
pub mod time;
pub mod version_order;
pub mod walk;
