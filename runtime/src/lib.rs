//! What a wentle call runs on: one [`Budget`], one scheduler of [`Task`]s on the calling thread, and pipes.
//!
//! This crate is a part of `wentle`. Depend on that one: the interface here changes without notice.

mod budget;
mod cancel;
mod clock;
mod pipe;
mod scheduler;
mod stack;
mod stop;

pub use budget::{Budget, Limits, Reservation};
pub use cancel::Cancel;
pub use clock::{Clock, ManualClock, SystemClock};
pub use pipe::{BrokenPipe, PipeReader, PipeWriter, pipe};
pub use scheduler::{Job, Task, contain, run};
pub use stack::grow_stack;
pub use stop::{Exit, Halt, Signal, Stop, StopKind};
