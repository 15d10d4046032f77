//! The connections of one store, each lent for one operation.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use rusqlite::Connection;

use super::{Sql, open};
use crate::store::StoreOptions;

const MAX_IDLE: usize = 16;

pub(super) struct Pool {
    idle: Mutex<Vec<Connection>>,
    supply: Supply,
}

/// What to do when no connection is idle.
enum Supply {
    /// Open another, so that a reader never waits.
    File(PathBuf, StoreOptions),
    /// Wait for the only one.
    Memory(Condvar),
}

impl Pool {
    pub fn for_file(first: Connection, path: PathBuf, options: &StoreOptions) -> Pool {
        Pool { idle: Mutex::new(vec![first]), supply: Supply::File(path, options.clone()) }
    }

    pub fn for_memory(only: Connection) -> Pool {
        Pool { idle: Mutex::new(vec![only]), supply: Supply::Memory(Condvar::new()) }
    }

    pub fn file(&self) -> Option<&Path> {
        match &self.supply {
            Supply::File(path, _) => Some(path),
            Supply::Memory(_) => None,
        }
    }

    pub fn take(&self) -> Sql<Pooled<'_>> {
        let mut idle = self.idle();
        let connection = loop {
            match (idle.pop(), &self.supply) {
                (Some(connection), _) => break connection,
                (None, Supply::Memory(freed)) => idle = freed.wait(idle).unwrap_or_else(PoisonError::into_inner),
                (None, Supply::File(path, options)) => {
                    drop(idle);
                    break open::another(path, options)?;
                }
            }
        };
        Ok(Pooled { pool: self, connection: Some(connection) })
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Connection>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A connection on loan. On drop, a transaction left open is rolled back.
pub(super) struct Pooled<'a> {
    pool: &'a Pool,
    connection: Option<Connection>,
}

impl Deref for Pooled<'_> {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        self.connection.as_ref().expect("the connection is taken only on drop")
    }
}

impl Drop for Pooled<'_> {
    fn drop(&mut self) {
        let Some(connection) = self.connection.take() else { return };
        let is_clean = connection.is_autocommit() || connection.execute_batch("ROLLBACK").is_ok();
        let mut idle = self.pool.idle();
        match &self.pool.supply {
            Supply::File(..) if is_clean && idle.len() < MAX_IDLE => idle.push(connection),
            Supply::File(..) => {}
            Supply::Memory(freed) => {
                idle.push(connection);
                freed.notify_one();
            }
        }
    }
}
