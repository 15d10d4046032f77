//! Streams, the table of descriptors, and the buffered readers and writers that programs use.

mod descriptors;
mod input;
mod output;
mod stream;
mod tap;

pub use descriptors::Descriptors;
pub use input::Input;
pub(crate) use input::ShownFiles;
pub use output::Output;
pub use stream::{Feed, Sink, Stream};
pub use tap::Tap;
