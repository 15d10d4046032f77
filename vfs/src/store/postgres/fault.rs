//! The failures of this backend, before they know the name of their store.

use std::error::Error as _;
use std::io;

use tokio_postgres::error::{DbError, Severity, SqlState};

use crate::store::StoreError;

pub(super) type Sql<T> = Result<T, Fault>;

pub(super) enum Fault {
    /// There is no connection, or no longer.
    Lost(String),
    /// The server refused a statement, and the connection is still good.
    Refused(Box<DbError>),
    Locked,
    Corrupt(String),
    Failed(String),
    Store(StoreError),
}

impl From<tokio_postgres::Error> for Fault {
    fn from(error: tokio_postgres::Error) -> Fault {
        match error.as_db_error() {
            Some(error) if error.parsed_severity() == Some(Severity::Error) => Fault::Refused(Box::new(error.clone())),
            // Among them are a broken protocol and a failed write, after which nothing is known of the server.
            _ => Fault::Lost(describe(&error)),
        }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Fault {
        Fault::Lost(error.to_string())
    }
}

/// The driver's own text names only the kind of an error.
pub(super) fn describe(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(error), _) => error.message().to_owned(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}

impl Fault {
    pub fn is(&self, code: &SqlState) -> bool {
        matches!(self, Fault::Refused(error) if error.code() == code)
    }

    pub fn named(self, store: &str) -> StoreError {
        let store = store.to_owned();
        match self {
            Fault::Lost(detail) => StoreError::Unreachable { store, detail },
            Fault::Refused(error) => {
                let detail = error.message().to_owned();
                match *error.code() {
                    SqlState::LOCK_NOT_AVAILABLE => StoreError::Locked { store },
                    SqlState::DISK_FULL => StoreError::Full { store },
                    SqlState::UNDEFINED_TABLE
                    | SqlState::UNDEFINED_COLUMN
                    | SqlState::DATA_CORRUPTED
                    | SqlState::INDEX_CORRUPTED => StoreError::Corrupt { store, detail },
                    _ => StoreError::Failed { store, detail },
                }
            }
            Fault::Locked => StoreError::Locked { store },
            Fault::Corrupt(detail) => StoreError::Corrupt { store, detail },
            Fault::Failed(detail) => StoreError::Failed { store, detail },
            Fault::Store(error) => error,
        }
    }
}
