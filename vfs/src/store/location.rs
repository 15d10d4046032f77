//! Whether a store's name is a file's or a URL.

use std::path::Path;
use std::sync::Arc;

use super::backend::{Backend, Result};
#[cfg(feature = "postgres")]
use super::postgres::Postgres;
use super::{StoreError, StoreOptions};

pub(super) enum Location<'a> {
    File(&'a Path),
    /// What follows the scheme of a PostgreSQL URL.
    Server(&'a str),
}

impl Location<'_> {
    /// What is meant for some server is never taken for a file, whose name would then show its password.
    pub fn of(name: &Path) -> Result<Location<'_>> {
        const KEYWORDS: [&str; 6] = ["host", "hostaddr", "port", "dbname", "user", "password"];
        let text = name.to_string_lossy();
        let is_scheme = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-".contains(&byte));
        let refuse = |problem: String| Err(StoreError::BadUrl(problem));
        match text.split_once("://") {
            Some((scheme @ ("postgres" | "postgresql"), _)) => match name.to_str() {
                Some(url) => Ok(Location::Server(&url[scheme.len() + "://".len()..])),
                None => refuse("cannot use the PostgreSQL URL: it is not UTF-8".into()),
            },
            Some((scheme, _)) if is_scheme(scheme) => {
                refuse(format!("a store is a file or a postgres:// URL, and not a {scheme}:// one"))
            }
            _ if text.contains(' ') && text.split_once('=').is_some_and(|(key, _)| KEYWORDS.contains(&key)) => {
                refuse("write PostgreSQL's settings as a URL: postgres://USER@HOST/DATABASE".into())
            }
            _ => Ok(Location::File(name)),
        }
    }
}

#[cfg(feature = "postgres")]
pub(super) fn open_server(url: &str, options: &StoreOptions) -> Result<Arc<dyn Backend>> {
    Ok(Arc::new(Postgres::at(url, options)?.opened()?))
}

#[cfg(not(feature = "postgres"))]
pub(super) fn open_server(_: &str, _: &StoreOptions) -> Result<Arc<dyn Backend>> {
    Err(without_postgres())
}

#[cfg(not(feature = "postgres"))]
pub(super) fn without_postgres() -> StoreError {
    StoreError::BadUrl("a store on PostgreSQL needs wentle's cargo feature `postgres`, which this build lacks".into())
}
