//! The exception for each of the library's errors.

use std::io::ErrorKind;

use pyo3::exceptions::PyOSError;
use pyo3::import_exception;
use pyo3::prelude::*;

use crate::convert::{texts, variant};

import_exception!(wentle, ConfigError);
import_exception!(wentle, FileError);
import_exception!(wentle, FormatError);
import_exception!(wentle, OverlayError);
import_exception!(wentle, StateError);
import_exception!(wentle, StoreError);
import_exception!(wentle, TransferError);

pub trait IntoException {
    fn into_exception(self) -> PyErr;
}

pub trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T, E: IntoException> OrRaise<T> for Result<T, E> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(E::into_exception)
    }
}

impl IntoException for wentle::StoreError {
    fn into_exception(self) -> PyErr {
        StoreError::new_err(self.to_string())
    }
}

impl IntoException for wentle::MountError {
    fn into_exception(self) -> PyErr {
        ConfigError::new_err(self.to_string())
    }
}

impl IntoException for wentle::BuildError {
    fn into_exception(self) -> PyErr {
        match self {
            Self::Store(error) => error.into_exception(),
            _ => ConfigError::new_err(self.to_string()),
        }
    }
}

impl IntoException for wentle::StateError {
    fn into_exception(self) -> PyErr {
        match self {
            Self::Store(error) => error.into_exception(),
            _ => StateError::new_err(self.to_string()),
        }
    }
}

impl IntoException for wentle::OverlayError {
    fn into_exception(self) -> PyErr {
        let message = self.to_string();
        match self {
            Self::Store(error) => error.into_exception(),
            Self::Changed(paths) => OverlayError::new_err((message, texts(paths))),
            _ => OverlayError::new_err(message),
        }
    }
}

impl IntoException for wentle::TransferError {
    fn into_exception(self) -> PyErr {
        match self {
            Self::Store(error) => error.into_exception(),
            _ => TransferError::new_err(self.to_string()),
        }
    }
}

impl IntoException for wentle::FormatError {
    fn into_exception(self) -> PyErr {
        FormatError::new_err((self.to_string(), variant(self.kind()), self.line()))
    }
}

impl IntoException for wentle::FileError {
    fn into_exception(self) -> PyErr {
        let message = self.to_string();
        match self {
            Self::Store(error) => error.into_exception(),
            Self::Refused { path, error, .. } => match errno(error.kind()) {
                // Python picks the subclass, such as `FileNotFoundError`, by the number.
                Some(number) => PyOSError::new_err((number, error.to_string(), path)),
                None => FileError::new_err(message),
            },
            _ => FileError::new_err(message),
        }
    }
}

fn errno(kind: ErrorKind) -> Option<i32> {
    match kind {
        ErrorKind::NotFound => Some(2),
        ErrorKind::PermissionDenied => Some(13),
        ErrorKind::NotADirectory => Some(20),
        ErrorKind::IsADirectory => Some(21),
        _ => None,
    }
}
