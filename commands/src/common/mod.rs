//! What several programs, and the shell, have in common.

pub mod charset;
pub mod mode;
pub mod quote;
pub mod size;
pub mod time;
pub mod version_order;
