//! The variables whose values the shell computes, or whose assignment it acts on.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Special {}

#[derive(Clone, Debug, Default)]
pub struct Memory {}
