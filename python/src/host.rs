//! The way from a running shell back into Python.

use std::panic::resume_unwind;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use wentle::{Stop, StopKind};

/// Looking for signals takes the GIL, which a busy thread gives up only after 5 ms.
const BETWEEN_LOOKS: Duration = Duration::from_millis(50);

/// Python's `Call` object for as long as it has the shell.
///
/// An idle shell holds no Python object at all, so Python can collect a cycle through its callbacks.
#[derive(Clone, Default)]
pub struct Host(Arc<Mutex<Option<Py<PyAny>>>>);

/// Lets go of the `Call` when it is dropped.
pub struct Visit<'a>(&'a Host);

impl Drop for Visit<'_> {
    fn drop(&mut self) {
        let call = lock(&self.0.0).take();
        drop(call);
    }
}

impl Host {
    pub fn receive(&self, call: Py<PyAny>) -> Visit<'_> {
        *lock(&self.0) = Some(call);
        Visit(self)
    }

    /// Runs `question` on the `Call`. An exception is left with it to be raised later, and described here.
    pub fn ask<T>(&self, question: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<T>) -> Result<T, String> {
        self.with_call("fail", question)
    }

    /// Like [`ask`](Self::ask), for a callback whose only way to stop the call is to unwind.
    pub fn ask_or_stop<T>(&self, what: &str, question: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<T>) -> T {
        self.ask(question).unwrap_or_else(|cause| {
            resume_unwind(Box::new(Stop::new(StopKind::Host, format!("the host's {what} failed: {cause}"))))
        })
    }

    /// A child of `cancel` that also runs Python's signal handlers, and is cancelled if one of them raises.
    pub fn watching_signals(&self, cancel: &wentle::Cancel) -> wentle::Cancel {
        let (host, next_look) = (self.clone(), Mutex::new(Some(Instant::now() + BETWEEN_LOOKS)));
        cancel.polling(move || {
            let mut next_look = lock(&next_look);
            if next_look.is_none_or(|time| Instant::now() < time) {
                return false;
            }
            let looked = host.with_call("interrupt", |call| {
                call.py().check_signals()?;
                call.call_method0("gets_signals")?.is_truthy()
            });
            *next_look = (looked == Ok(true)).then(|| Instant::now() + BETWEEN_LOOKS);
            looked.is_err()
        })
    }

    fn with_call<T>(&self, on_error: &str, work: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<T>) -> Result<T, String> {
        Python::attach(|py| {
            let call = lock(&self.0).as_ref().map(|call| call.bind(py).clone()).ok_or("no call is running")?;
            work(&call).map_err(|error| {
                let description = error.to_string();
                if let Err(lost) = call.call_method1(on_error, (error.into_value(py),)) {
                    lost.write_unraisable(py, Some(&call));
                }
                description
            })
        })
    }
}

/// Whatever is behind these locks is whole even after a panic.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Cancels the calls that are given it, from any thread.
#[pyclass(frozen, module = "wentle")]
pub struct Cancel(pub wentle::Cancel);

#[pymethods]
impl Cancel {
    #[new]
    fn new() -> Self {
        Self(wentle::Cancel::new())
    }

    /// Stops the calls that were given this handle, and any that are given it later.
    fn cancel(&self) {
        self.0.cancel();
    }

    /// Whether it has been cancelled.
    #[getter]
    fn cancelled(&self) -> bool {
        self.0.is_cancelled()
    }

    /// A handle that is cancelled with this one, and that can also be cancelled alone.
    fn child(&self) -> Self {
        Self(self.0.child())
    }

    fn __repr__(&self) -> &'static str {
        if self.cancelled() { "<Cancel, cancelled>" } else { "<Cancel>" }
    }
}
