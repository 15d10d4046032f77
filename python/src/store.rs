//! A store, with its history and overlays. Whatever may reach the database runs without the GIL.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use pyo3::prelude::*;
use wentle::{Durability, Retention};

use crate::convert::{Seconds, Text, choose};
use crate::errors::OrRaise;
use crate::host::lock;
use crate::records::{self, Made, make};

#[pyclass(frozen, module = "wentle._native")]
pub struct Store(pub wentle::Store);

#[pymethods]
impl Store {
    #[new]
    fn new(py: Python<'_>, db: Option<PathBuf>, create: bool, durability: &str, timeout: Seconds) -> PyResult<Self> {
        let durability = choose("durability", durability, &[Durability::Process, Durability::Power])?;
        let options = wentle::Store::options().create(create).durability(durability).lock_timeout(timeout.0);
        let opened = py.detach(|| match db {
            Some(db) => options.open(db),
            None => options.memory(),
        });
        opened.map(Self).or_raise()
    }

    fn branch_name(&self) -> &str {
        self.0.branch_name()
    }

    fn file(&self) -> Option<&Path> {
        self.0.file()
    }

    fn pinned_at(&self) -> Option<u64> {
        self.0.pinned_at()
    }

    fn head(&self, py: Python<'_>) -> PyResult<u64> {
        py.detach(|| self.0.head()).or_raise()
    }

    fn at(&self, py: Python<'_>, commit: u64) -> PyResult<Self> {
        py.detach(|| self.0.at(commit)).map(Self).or_raise()
    }

    fn branch(&self, py: Python<'_>, name: &str) -> PyResult<Self> {
        py.detach(|| self.0.branch(name)).map(Self).or_raise()
    }

    fn fork(&self, py: Python<'_>, name: &str) -> PyResult<Self> {
        py.detach(|| self.0.fork(name)).map(Self).or_raise()
    }

    fn branches<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let branches = py.detach(|| self.0.branches()).or_raise()?;
        records::all(py, &branches, |py, it| make(py, "Branch", (&it.name, it.head, &it.parent, it.base)))
    }

    fn delete_branch(&self, py: Python<'_>, name: &str) -> PyResult<()> {
        py.detach(|| self.0.delete_branch(name)).or_raise()
    }

    fn log(&self, py: Python<'_>, path: Option<Text>) -> PyResult<Log> {
        let log = py.detach(|| path.map_or_else(|| self.0.log(), |path| self.0.log_of(path))).or_raise()?;
        Ok(Log(Mutex::new(log)))
    }

    fn commit<'py>(&self, py: Python<'py>, number: u64) -> Made<'py> {
        records::commit(py, &py.detach(|| self.0.commit(number)).or_raise()?)
    }

    fn diff<'py>(&self, py: Python<'py>, other: &Self) -> Made<'py> {
        records::diff(py, py.detach(|| self.0.diff(&other.0)).or_raise()?)
    }

    fn undo<'py>(&self, py: Python<'py>, number: Option<u64>, actor: &str) -> Made<'py> {
        let undone = py.detach(|| number.map_or_else(|| self.0.undo_last(actor), |number| self.0.undo(number, actor)));
        records::commit(py, &undone.or_raise()?)
    }

    fn gc<'py>(&self, py: Python<'py>, keep_for: Seconds, keep_last: u64, margin: Seconds) -> Made<'py> {
        let retention = Retention::none().age(keep_for.0).commits(keep_last).margin(margin.0);
        let it = py.detach(|| self.0.gc(retention)).or_raise()?;
        make(py, "Collected", (it.commits, it.chunks, it.size_before, it.size_after))
    }

    fn verify<'py>(&self, py: Python<'py>) -> Made<'py> {
        let it = py.detach(|| self.0.verify()).or_raise()?;
        make(py, "Verified", (it.branches, it.versions, it.chunks, it.bytes, it.problems))
    }

    fn backup(&self, py: Python<'_>, to: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.backup(to)).or_raise()
    }

    fn overlays(&self, py: Python<'_>) -> PyResult<Vec<Overlay>> {
        Ok(py.detach(|| self.0.overlays()).or_raise()?.into_iter().map(Overlay).collect())
    }

    fn apply_overlays(&self, py: Python<'_>) -> PyResult<usize> {
        py.detach(|| wentle::Overlay::apply_all(&self.0.overlays()?)).or_raise()
    }
}

#[pyclass(frozen, module = "wentle._native")]
pub struct Log(Mutex<wentle::Log>);

#[pymethods]
impl Log {
    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let commit = py.detach(|| lock(&self.0).next()).transpose().or_raise()?;
        commit.map(|commit| records::commit(py, &commit)).transpose()
    }
}

#[pyclass(frozen, module = "wentle._native")]
pub struct Overlay(wentle::Overlay);

#[pymethods]
impl Overlay {
    fn path(&self) -> Text<&[u8]> {
        Text(self.0.path())
    }

    fn folder(&self) -> &Path {
        self.0.folder()
    }

    fn on(&self, folder: PathBuf) -> Self {
        Self(self.0.clone().on(folder))
    }

    fn diff<'py>(&self, py: Python<'py>) -> Made<'py> {
        records::diff(py, py.detach(|| self.0.diff()).or_raise()?)
    }

    fn apply(&self, py: Python<'_>, force: bool) -> PyResult<usize> {
        py.detach(|| if force { self.0.force() } else { self.0.apply() }).or_raise()
    }

    fn discard(&self, py: Python<'_>, actor: &str) -> PyResult<()> {
        py.detach(|| self.0.discard(actor)).or_raise()
    }
}
