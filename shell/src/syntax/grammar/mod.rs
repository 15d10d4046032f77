//! The grammar, in two passes over each word, as bash's rules require.
//!
//! [`extent`] finds where a word or a bracket ends, which can fail. [`parts`] then reads what is inside by the rules of
//! its place, which cannot: what is wrong there is an error of expansion. Both passes meet each command substitution,
//! so its result is remembered, and the time taken is at most the length of the text times its nesting.

pub(super) mod assignment;
mod braces;
mod command;
mod compound;
mod condition;
mod escapes;
mod extent;
mod fault;
mod here_document;
pub(super) mod input;
pub(super) mod list;
pub(super) mod parameter;
pub(super) mod parts;
mod redirect;
pub(super) mod renumber;
pub(super) mod spelling;
mod splice;
mod substitution;
mod token;

pub use escapes::decode_ansi_c;
