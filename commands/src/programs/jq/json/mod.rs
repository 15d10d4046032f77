//! JSON text, in and out.

mod parser;
mod printer;
mod quick;

pub use parser::{Parser, Shape, parse_one};
pub use printer::{Indent, Palette, Style, compact_json, excerpt, to_text};
