//! What can be told of a call from its text alone.

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use wentle::check::{Fact, Report};

use crate::convert::{Text, variant};
use crate::errors::OrRaise;
use crate::records::{self, Made, make};

#[pyfunction]
pub fn format(py: Python<'_>, text: Text) -> PyResult<Text> {
    py.detach(|| wentle::format(text)).map(Text).or_raise()
}

pub fn report<'py>(py: Python<'py>, call: &[u8], report: &Report) -> Made<'py> {
    let findings = records::all(py, report.findings(), |py, finding| {
        let (fact, span) = (finding.fact(), finding.span());
        let (subject, text) = (Text(fact.subject()), Text(call.get(span.clone()).unwrap_or_default()));
        let reach = match fact {
            Fact::Path(effect) => Some(variant(effect.reach())),
            _ => None,
        };
        let (verdict, place) = (fact.verdict().name(), (span.start, span.end));
        make(py, "Finding", (fact.name(), subject, reach, verdict, fact.to_string(), text, finding.line(), place))
    })?;
    make(py, "Report", (report.verdict().name(), report.is_complete(), PyTuple::new(py, findings)?))
}
