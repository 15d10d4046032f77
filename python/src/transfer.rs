//! Copying folders into a store and out of it, and copying a whole store.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use wentle::{Progress, Transferred};

use crate::convert::Text;
use crate::errors::{IntoException, OrRaise};
use crate::records::{Made, make};
use crate::store::Store;

/// An export reports each file, and a report takes the GIL.
const BETWEEN_REPORTS: Duration = Duration::from_millis(50);

#[pyfunction]
pub fn import_folder<'py>(
    py: Python<'py>,
    store: &Store,
    folder: PathBuf,
    path: Text,
    actor: &str,
    progress: Option<Py<PyAny>>,
) -> Made<'py> {
    transferred(py, copy(py, progress.as_ref(), |report| store.0.import(&folder, &path.0, actor, report))?)
}

#[pyfunction]
pub fn export_folder<'py>(
    py: Python<'py>,
    store: &Store,
    path: Text,
    folder: PathBuf,
    progress: Option<Py<PyAny>>,
) -> Made<'py> {
    transferred(py, copy(py, progress.as_ref(), |report| store.0.export(&path.0, &folder, report))?)
}

#[pyfunction]
pub fn copy_store(py: Python<'_>, store: &Store, to: PathBuf, progress: Option<Py<PyAny>>) -> PyResult<()> {
    copy(py, progress.as_ref(), |report| store.0.copy_to(to, report))
}

/// Does `work` without the GIL. An exception from a signal's handler or from `progress` unwinds it.
fn copy<T: Send, E: IntoException + Send>(
    py: Python<'_>,
    progress: Option<&Py<PyAny>>,
    work: impl FnOnce(&mut dyn FnMut(Progress)) -> Result<T, E> + Send,
) -> PyResult<T> {
    let mut next_report = Instant::now();
    let mut report = move |done: Progress| {
        if done.bytes < done.total_bytes && Instant::now() < next_report {
            return;
        }
        let reported = Python::attach(|py| {
            py.check_signals()?;
            progress.map_or(Ok(()), |progress| progress.call1(py, (done.bytes, done.total_bytes)).map(drop))
        });
        reported.unwrap_or_else(|error| resume_unwind(Box::new(error)));
        next_report = Instant::now() + BETWEEN_REPORTS;
    };
    match py.detach(|| catch_unwind(AssertUnwindSafe(|| work(&mut report)))) {
        Ok(ended) => ended.or_raise(),
        Err(payload) => Err(*payload.downcast::<PyErr>().unwrap_or_else(|panic| resume_unwind(panic))),
    }
}

fn transferred(py: Python<'_>, it: Transferred) -> Made<'_> {
    let skipped: Vec<_> = it.skipped.into_iter().map(|skipped| (skipped.path, skipped.what)).collect();
    make(py, "Transferred", (it.files, it.directories, it.links, it.bytes, skipped))
}
