//! How the host ends a call early.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Cancels a call from any thread.
#[derive(Clone, Default)]
pub struct Cancel {
    flag: Arc<AtomicBool>,
    /// The flags of the handles that this one is a child of.
    ancestors: Vec<Arc<AtomicBool>>,
    poll: Option<Arc<dyn Fn() -> bool + Send + Sync>>,
}

impl Cancel {
    /// A handle that has not been cancelled.
    pub fn new() -> Self {
        Self::default()
    }

    /// A handle that is cancelled with this one, and that can also be cancelled alone.
    #[must_use]
    pub fn child(&self) -> Self {
        Self { flag: Arc::default(), ancestors: self.flags().cloned().collect(), poll: self.poll.clone() }
    }

    /// A [`child`](Self::child) that is also cancelled once `poll` gives true, for a host that has no other thread
    /// from which to cancel, such as an interpreter that looks for signals.
    ///
    /// A call asks on its caller's thread and stack, up to thousands of times a second while it works or sleeps.
    #[must_use]
    pub fn polling(&self, poll: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        let inherited = self.poll.clone();
        Self { poll: Some(Arc::new(move || poll() || inherited.as_ref().is_some_and(|poll| poll()))), ..self.child() }
    }

    /// The host's code that a call has to run now and then, if there is any.
    pub(crate) fn poller(&self) -> Option<impl FnOnce() + Send> {
        self.poll.as_ref().map(|poll| {
            move || {
                if poll() {
                    self.cancel();
                }
            }
        })
    }

    /// Stops the calls that were given this handle or a clone of it.
    pub fn cancel(&self) {
        self.flag.store(true, Ordering::Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) has been called.
    pub fn is_cancelled(&self) -> bool {
        self.flags().any(|flag| flag.load(Ordering::Relaxed))
    }

    fn flags(&self) -> impl Iterator<Item = &Arc<AtomicBool>> {
        self.ancestors.iter().chain([&self.flag])
    }
}

impl fmt::Debug for Cancel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Cancel").field("is_cancelled", &self.is_cancelled()).finish()
    }
}
