//! The connections that a process has to one store, each lent for one round trip or one transaction.

use std::process;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use wentle_runtime::grow_stack;

use super::connect::connect;
use super::connection::Connection;
use super::fault::{Fault, Sql};
use super::query::{Query, Visit};
use super::settings::Settings;
use super::turns::{Turn, Turns};
use crate::content::ChunkCache;

static POOLS: Mutex<Vec<Weak<Pool>>> = Mutex::new(Vec::new());

pub(super) struct Pool {
    pub settings: Settings,
    /// The store's name in errors.
    pub name: String,
    /// This process's writers to a branch wait here, so that they do not tie up a connection each at the server's lock.
    pub writers: Turns<i64>,
    pub cache: ChunkCache,
    borrowers: Turns<()>,
    idle: Mutex<Idle>,
}

struct Idle {
    connections: Vec<Connection>,
    /// The process that made them. A child of `fork` has copies of their sockets, and must leave those alone.
    owner: u32,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Pool {
    /// The pool that this process has for these settings.
    pub fn shared(settings: Settings) -> Arc<Pool> {
        let mut pools = lock(&POOLS);
        pools.retain(|pool| pool.strong_count() > 0);
        pools.iter().filter_map(Weak::upgrade).find(|pool| pool.settings == settings).unwrap_or_else(|| {
            let pool = Arc::new(Pool {
                name: settings.name(),
                writers: Turns::new(1),
                cache: ChunkCache::new(settings.cache_bytes),
                borrowers: Turns::new(settings.pool_size),
                idle: Mutex::new(Idle { connections: Vec::new(), owner: process::id() }),
                settings,
            });
            pools.push(Arc::downgrade(&pool));
            pool
        })
    }

    /// Borrows a connection and sends it queries that can safely be sent twice: an idle connection may have been lost
    /// unnoticed, and is then replaced. Gives the loan even if the server refused one.
    pub fn start(&self, queries: &[Query], patience: Duration, visit: Visit) -> Sql<(Loan<'_>, Sql<()>)> {
        let Settings { response_timeout, pool_size, .. } = self.settings;
        let busy =
            || Fault::Lost(format!("all {pool_size} connections stayed busy for {} s", response_timeout.as_secs()));
        let turn = self.borrowers.take((), response_timeout).ok_or_else(busy)?;
        let idle = self.idle().connections.pop();
        let (is_old, mut has_answered) = (idle.is_some(), false);
        let mut loan = Loan { pool: self, connection: idle, _turn: turn };
        if is_old {
            let sent = loan.send(queries, patience, &mut |index, row| {
                has_answered = true;
                visit(index, row)
            });
            if has_answered || !matches!(sent, Err(Fault::Lost(_))) {
                return Ok((loan, sent));
            }
        }
        loan.connection = Some(grow_stack(|| connect(&self.settings))?);
        let sent = loan.send(queries, patience, visit);
        Ok((loan, sent))
    }

    fn idle(&self) -> MutexGuard<'_, Idle> {
        let (mut idle, owner) = (lock(&self.idle), process::id());
        if idle.owner != owner {
            *idle = Idle { connections: Vec::new(), owner };
        }
        idle
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.idle().connections.drain(..).for_each(Connection::close);
    }
}

/// A connection on loan.
pub(super) struct Loan<'a> {
    pool: &'a Pool,
    connection: Option<Connection>,
    _turn: Turn<'a, ()>,
}

impl Loan<'_> {
    pub fn send(&mut self, queries: &[Query], patience: Duration, visit: Visit) -> Sql<()> {
        let connection = self.connection.as_mut().ok_or_else(|| Fault::Lost("connection closed".into()))?;
        connection.send(queries, patience, visit)
    }

    /// Closes the connection in place of giving it back.
    pub fn discard(&mut self) {
        self.connection = None;
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.pool.idle().connections.extend(self.connection.take().filter(|connection| !connection.is_lost()));
    }
}
