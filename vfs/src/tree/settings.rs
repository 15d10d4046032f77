//! Who a call runs as, and what it finds in `/usr/bin`.

use std::sync::Arc;

/// What a [`Tree`](super::Tree) needs to know about its call. Cloning is cheap.
#[derive(Debug, Clone)]
pub struct TreeSettings {
    /// The name that access rules and the log use.
    pub actor: Arc<str>,
    /// Whether every mount is read-only.
    pub read_only: bool,
    /// The names in `/usr/bin`, in byte order.
    pub programs: Arc<[String]>,
}

impl Default for TreeSettings {
    fn default() -> Self {
        Self { actor: "agent".into(), read_only: false, programs: Arc::new([]) }
    }
}
