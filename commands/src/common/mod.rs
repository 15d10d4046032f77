//! What several programs, and the shell, have in common.

pub mod charset;
pub mod condition;
pub mod count;
pub mod escape;
pub(crate) mod excerpt;
pub(crate) mod field;
pub mod identity;
pub mod mode;
pub mod mode_change;
pub mod pattern;
pub mod printf;
pub mod quote;
pub mod regex;
pub mod size;
pub mod time;
pub mod version_order;
pub mod walk;
