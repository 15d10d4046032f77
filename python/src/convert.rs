//! Text, times and names on their way to and from Python.

use std::fmt::Debug;
use std::time::{Duration, SystemTime};

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyString};

/// A path, an argument or a value. Python may give `str`, `bytes` or a path object, and gets a `str`.
///
/// Bytes that are not UTF-8 are escaped as `os.fsdecode` does it, so that they can come back.
pub struct Text<B = Vec<u8>>(pub B);

impl AsRef<[u8]> for Text {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl From<Text> for Vec<u8> {
    fn from(text: Text) -> Self {
        text.0
    }
}

impl<'py> FromPyObject<'_, 'py> for Text {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if let Ok(text) = object.cast::<PyString>() {
            match text.to_str() {
                Ok(text) => Ok(Self(text.into())),
                Err(_) => {
                    let encode = |errors| object.call_method1("encode", ("utf-8", errors));
                    // A model's JSON can hold half of a surrogate pair, which stands for no byte.
                    encode("surrogateescape").or_else(|_| encode("surrogatepass"))?.extract()
                }
            }
        } else if let Ok(bytes) = object.cast::<PyBytes>() {
            Ok(Self(bytes.as_bytes().into()))
        } else if let Ok(bytes) = object.cast::<PyByteArray>() {
            Ok(Self(bytes.to_vec()))
        } else if object.hasattr("__fspath__")? {
            object.py().import("os")?.call_method1("fspath", (object,))?.extract()
        } else {
            Err(PyTypeError::new_err(format!("expected str or bytes, not {}", object.get_type().name()?)))
        }
    }
}

impl<'py, B: AsRef<[u8]>> IntoPyObject<'py> for Text<B> {
    type Target = PyString;
    type Output = Bound<'py, PyString>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let bytes = self.0.as_ref();
        match str::from_utf8(bytes) {
            Ok(text) => Ok(PyString::new(py, text)),
            Err(_) => PyString::from_encoded_object(&PyBytes::new(py, bytes), Some(c"utf-8"), Some(c"surrogateescape")),
        }
    }
}

pub fn texts<B: AsRef<[u8]>>(all: impl IntoIterator<Item = B>) -> Vec<Text<B>> {
    all.into_iter().map(Text).collect()
}

/// A number of seconds, which may be infinite, or a `timedelta`.
pub struct Seconds(pub Duration);

impl<'py> FromPyObject<'_, 'py> for Seconds {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let seconds: f64 = match object.getattr_opt("total_seconds")? {
            Some(method) => method.call0()?.extract()?,
            None => object.extract()?,
        };
        if seconds.is_nan() || seconds < 0.0 {
            return Err(PyValueError::new_err(format!("a length of time cannot be {seconds} seconds")));
        }
        Ok(Self(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)))
    }
}

/// A `datetime`. One that Python gets is in UTC.
pub struct Moment(pub SystemTime);

impl<'py> FromPyObject<'_, 'py> for Moment {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let Some(timestamp) = object.getattr_opt("timestamp")? else {
            return Err(PyTypeError::new_err(format!("expected a datetime, not {}", object.get_type().name()?)));
        };
        let micros = (timestamp.call0()?.extract::<f64>()? * 1e6).round() as i64;
        let distance = Duration::from_micros(micros.unsigned_abs());
        Ok(Self(if micros < 0 { SystemTime::UNIX_EPOCH - distance } else { SystemTime::UNIX_EPOCH + distance }))
    }
}

impl<'py> IntoPyObject<'py> for Moment {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let since = self.0.duration_since(SystemTime::UNIX_EPOCH);
        let seconds = since.map_or_else(|before| -before.duration().as_secs_f64(), |after| after.as_secs_f64());
        let module = py.import("datetime")?;
        module.getattr("datetime")?.call_method1("fromtimestamp", (seconds, module.getattr("UTC")?))
    }
}

/// Python knows the variants of an enum by their names in lower case.
pub fn variant(value: impl Debug) -> String {
    format!("{value:?}").to_lowercase()
}

/// The one of `choices` that Python has named.
pub fn choose<T: Debug + Copy>(what: &str, name: &str, choices: &[T]) -> PyResult<T> {
    choices.iter().copied().find(|choice| variant(choice) == name).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(variant).collect();
        crate::errors::ConfigError::new_err(format!("{what} is one of {}, not '{name}'", names.join(", ")))
    })
}
