//! What several programs, and the shell, have in common.

pub mod charset;
pub mod quote;
