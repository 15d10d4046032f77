//! What a call gives back. Nothing is converted until Python asks for it.

use std::borrow::Cow;

use pyo3::prelude::*;

use crate::errors::OrRaise;
use crate::records::{self, Made};

#[pyclass(frozen, module = "wentle._native")]
pub struct Outcome(pub wentle::Outcome);

#[pymethods]
impl Outcome {
    fn stdout(&self) -> &[u8] {
        self.0.stdout()
    }

    fn stderr(&self) -> &[u8] {
        self.0.stderr()
    }

    fn status(&self) -> u8 {
        self.0.status()
    }

    fn text(&self) -> String {
        self.0.text()
    }

    fn notices(&self) -> Vec<&str> {
        self.0.text_notices()
    }

    fn stopped<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        records::stop(py, self.0.stopped())
    }

    fn reads<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        records::all(py, self.0.reads(), records::read)
    }

    fn diff<'py>(&self, py: Python<'py>) -> Made<'py> {
        records::diff(py, self.0.diff().clone())
    }

    fn snapshot(&self) -> Option<u64> {
        self.0.snapshot()
    }

    fn commit(&self) -> Option<u64> {
        self.0.commit()
    }
}

#[pyclass(frozen, module = "wentle._native")]
pub struct Diff(pub wentle::Diff);

#[pymethods]
impl Diff {
    fn changes<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        records::all(py, self.0.changes(), records::change)
    }

    fn count(&self) -> usize {
        self.0.changes().len()
    }

    fn unified(&self, py: Python<'_>) -> PyResult<Cow<'static, [u8]>> {
        py.detach(|| self.0.unified()).map(Cow::Owned).or_raise()
    }
}
