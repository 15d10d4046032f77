//! The programs of wentle, which behave as the GNU tools do.

pub mod common;
