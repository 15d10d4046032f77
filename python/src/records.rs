//! The library's records as the package's dataclasses, whose fields come in the same order.

use pyo3::call::PyCallArgs;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyTuple;

use crate::convert::{Moment, Text, texts, variant};
use crate::outcome::Diff;

pub type Made<'py> = PyResult<Bound<'py, PyAny>>;

/// An instance of one of the package's classes.
pub fn make<'py>(py: Python<'py>, class: &str, fields: impl PyCallArgs<'py>) -> Made<'py> {
    static PACKAGE: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    PACKAGE.get_or_try_init(py, || py.import("wentle").map(Bound::unbind))?.bind(py).getattr(class)?.call1(fields)
}

pub fn all<'py, T>(
    py: Python<'py>,
    items: &[T],
    one: impl Fn(Python<'py>, &T) -> Made<'py>,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    items.iter().map(|item| one(py, item)).collect()
}

pub fn read<'py>(py: Python<'py>, read: &wentle::Read) -> Made<'py> {
    let version = read.version().map(|version| version.to_string());
    make(py, "Read", (Text(read.path()), version, variant(read.exposure())))
}

pub fn change<'py>(py: Python<'py>, change: &wentle::Change) -> Made<'py> {
    let renamed_from = change.renamed_from().map(Text);
    make(py, "Change", (Text(change.path()), change.kind().name(), variant(change.file_kind()), renamed_from))
}

pub fn stop<'py>(py: Python<'py>, stop: Option<&wentle::Stop>) -> PyResult<Option<Bound<'py, PyAny>>> {
    stop.map(|stop| make(py, "Stop", (stop.kind().name(), stop.message()))).transpose()
}

pub fn diff(py: Python<'_>, diff: wentle::Diff) -> Made<'_> {
    make(py, "Diff", (Diff(diff),))
}

pub fn commit<'py>(py: Python<'py>, commit: &wentle::Commit) -> Made<'py> {
    let changes = diff(py, commit.diff().clone())?;
    make(py, "Commit", (commit.number(), Moment(commit.time()), commit.actor(), Text(commit.call()), changes))
}

pub fn request<'py>(py: Python<'py>, request: &wentle::Request) -> Made<'py> {
    let effects = all(py, request.effects(), |py, effect| {
        make(py, "Effect", (Text(effect.path()), variant(effect.access()), variant(effect.reach())))
    })?;
    let fields = (
        request.name(),
        PyTuple::new(py, texts(request.args()))?,
        PyTuple::new(py, effects)?,
        Text(request.cwd()),
        request.actor(),
        request.line(),
        request.attempt(),
        request.is_late(),
    );
    make(py, "Request", fields)
}

pub fn record<'py>(py: Python<'py>, record: &wentle::Record) -> Made<'py> {
    let (command, stopped) = (request(py, record.request())?, stop(py, record.stopped())?);
    let reads = PyTuple::new(py, all(py, record.reads(), read)?)?;
    make(py, "Record", (command, record.status(), reads, record.output(), record.denial(), stopped))
}

pub fn proposal<'py>(py: Python<'py>, proposal: &wentle::Proposal) -> Made<'py> {
    let changes = diff(py, proposal.diff().clone())?;
    make(py, "Proposal", (Text(proposal.call()), proposal.actor(), proposal.status(), proposal.attempt(), changes))
}
