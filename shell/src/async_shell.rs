//! Calls as futures, for programs on tokio.

use std::ops::DerefMut;
use std::panic;
use std::sync::Arc;

use tokio::sync::Mutex;
use wentle_runtime::Cancel;

use crate::{CallOptions, Outcome, Shell, StoreError};

/// A [`Shell`] whose calls run on tokio's blocking threads. It needs the feature `tokio`.
///
/// Clones share the shell, and their calls run one at a time, in the order in which they were first polled.
///
/// ```
/// use std::time::Duration;
/// use wentle::{AsyncShell, Shell, Store};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let shell = AsyncShell::new(Shell::builder(Store::memory()?).build()?);
/// let slow = shell.run("touch started; sleep 5");
/// assert!(tokio::time::timeout(Duration::from_millis(20), slow).await.is_err());
/// assert_eq!(shell.run("ls").await?.text(), "");
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct AsyncShell(Arc<Mutex<Shell>>);

impl AsyncShell {
    /// Takes over a shell.
    pub fn new(shell: Shell) -> Self {
        Self(Arc::new(Mutex::new(shell)))
    }

    /// Like [`Shell::run`]. Dropping the future cancels the call, which then changes nothing unless its commit has
    /// already begun.
    ///
    /// Hooks, custom commands and sources run on the call's thread, so they may block, and may wait for a future with
    /// tokio's `Handle::block_on`.
    pub async fn run(&self, call: impl AsRef<[u8]>) -> Result<Outcome, StoreError> {
        self.run_with(call, CallOptions::new()).await
    }

    /// Like [`Shell::run_with`]. Dropping the future cancels this call, and no other that shares its [`Cancel`].
    pub async fn run_with(&self, call: impl AsRef<[u8]>, options: CallOptions) -> Result<Outcome, StoreError> {
        let call = call.as_ref().to_vec();
        let on_drop = CancelOnDrop(options.cancel.child());
        let options = options.cancel(on_drop.0.clone());
        let mut shell = Arc::clone(&self.0).lock_owned().await;
        match tokio::task::spawn_blocking(move || shell.run_with(call, options)).await.map_err(|it| it.try_into_panic())
        {
            Ok(result) => result,
            Err(Ok(panic)) => panic::resume_unwind(panic),
            // The runtime is shutting down, and drops this future next.
            Err(Err(_)) => std::future::pending().await,
        }
    }

    /// The shell itself, for its state, files and tool definition, once the calls before have ended.
    pub async fn lock(&self) -> impl DerefMut<Target = Shell> + Send {
        self.0.lock().await
    }
}

struct CancelOnDrop(Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
