//! A transaction: its lock, and the statements that wait to share a round trip with the next question.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use super::Postgres;
use super::fault::{Fault, Sql};
use super::pool::{Loan, Pool};
use super::query::{Query, Session, Visit, get};
use super::turns::Turn;
use crate::store::Durability;
use crate::store::backend::BranchId;

/// Statements that wait are sent without a question once they hold this many bytes.
const MOST_DEFERRED: usize = 16 << 20;

/// How many times longer the server may take over a statement that goes through a whole table.
pub(super) const SLOW: u32 = 20;

/// The server rolls back a transaction whose client has been silent for too long, so that a host that dies holds no
/// lock for good.
const SET_UP: &str = "SELECT pg_backend_pid()::bigint, txid_current(), set_config('lock_timeout', $1, true), \
    set_config('idle_in_transaction_session_timeout', $2, true), \
    CASE WHEN $3 AND current_setting('synchronous_commit') = 'off' THEN set_config('synchronous_commit', 'on', true) END";

/// Whom a transaction keeps out.
#[derive(Clone, Copy)]
pub(super) enum Scope {
    /// The other writers to one branch.
    Branch(BranchId),
    /// Every writer.
    Store,
    /// Others who would create the store.
    Creation,
    /// Nobody: it reads one moment.
    Moment,
}

/// The server's process and its number for a transaction.
#[derive(Clone, Copy)]
struct Identity {
    process: i64,
    number: i64,
}

/// Dropping it rolls it back.
pub(super) struct Open<'a> {
    store: &'a Postgres,
    patience: Duration,
    /// `None` until something is sent.
    loan: RefCell<Option<Loan<'a>>>,
    deferred: RefCell<Vec<Query>>,
    deferred_bytes: Cell<usize>,
    identity: Cell<Option<Identity>>,
    _turn: Option<Turn<'a, i64>>,
}

impl<'a> Open<'a> {
    pub fn begin(store: &'a Postgres, scope: Scope) -> Sql<Open<'a>> {
        const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED";
        let (pool, lock_timeout) = (&store.pool, store.options.lock_timeout);
        let (usual, slow) = (pool.settings.response_timeout, pool.settings.response_timeout * SLOW);
        let milliseconds = |time: Duration| time.as_millis().clamp(1, i32::MAX as u128).to_string();
        let set_up = |silence: Duration| {
            let is_durable = store.options.durability == Durability::Power;
            Query::new(SET_UP).with(milliseconds(lock_timeout)).with(milliseconds(silence)).with(is_durable)
        };
        let (patience, deferred) = match scope {
            // Locking a row also locks its table against the exclusive mode below, and against no reader.
            Scope::Branch(id) => {
                let lock = Query::new("SELECT FROM branches WHERE id = $1 FOR UPDATE").with(id.0);
                (usual, vec![Query::new(BEGIN), set_up(usual), lock])
            }
            Scope::Store => {
                (slow, vec![Query::new(BEGIN), set_up(usual), Query::new("LOCK TABLE branches IN EXCLUSIVE MODE")])
            }
            Scope::Creation => {
                let key = i64::from_le_bytes(std::array::from_fn({
                    let key = blake3::derive_key("wentle schema lock", pool.settings.schema.as_bytes());
                    move |index| key[index]
                }));
                (
                    usual,
                    vec![
                        Query::new(BEGIN),
                        set_up(slow),
                        Query::new("SELECT FROM pg_advisory_xact_lock($1)").with(key),
                    ],
                )
            }
            Scope::Moment => (slow, vec![Query::new("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")]),
        };
        let turn = match scope {
            Scope::Branch(id) => Some(pool.writers.take(id.0, lock_timeout).ok_or(Fault::Locked)?),
            _ => None,
        };
        Ok(Open {
            store,
            patience: patience.saturating_add(lock_timeout),
            loan: RefCell::default(),
            deferred: RefCell::new(deferred),
            deferred_bytes: Cell::default(),
            identity: Cell::default(),
            _turn: turn,
        })
    }

    /// Runs `query`, whose parameters take about `bytes`, by the time that anything else runs.
    pub fn defer(&self, query: Query, bytes: usize) -> Sql<()> {
        self.deferred.borrow_mut().push(query);
        self.deferred_bytes.set(self.deferred_bytes.get() + bytes);
        if self.deferred_bytes.get() > MOST_DEFERRED { self.flush() } else { Ok(()) }
    }

    pub fn flush(&self) -> Sql<()> {
        self.send(Vec::new(), &mut |_, _| Ok(()))
    }

    /// Runs the last queries and commits, in one round trip.
    pub fn commit_after(self, mut queries: Vec<Query>, visit: Visit) -> Sql<()> {
        // What may be sent twice must not commit.
        if self.loan.borrow().is_none() {
            self.flush()?;
        }
        queries.push(Query::new("COMMIT"));
        self.send(queries, visit)?;
        self.loan.take();
        Ok(())
    }

    pub fn commit(self) -> Sql<()> {
        self.commit_after(Vec::new(), &mut |_, _| Ok(()))
    }

    /// Ends the server's side of a transaction whose connection is lost. The server may not have noticed the loss, and
    /// would go on holding the lock.
    fn end_abandoned(&self, Identity { process, number }: Identity) {
        const END: &str = "SELECT pg_terminate_backend(pid) FROM pg_stat_get_activity($1::integer) \
                           WHERE backend_xid::text::bigint = $2 % 4294967296";
        // If this fails too, the server's limit on a client's silence ends it.
        let _ = self.store.fetch([Query::new(END).with(process).with(number)]);
    }
}

impl Session for Open<'_> {
    fn pool(&self) -> &Pool {
        &self.store.pool
    }

    fn send(&self, queries: Vec<Query>, visit: Visit) -> Sql<()> {
        let mut all = self.deferred.take();
        self.deferred_bytes.set(0);
        let (deferred, set_up) = (all.len(), all.iter().position(|query| query.sql == SET_UP));
        all.extend(queries);
        let visit: Visit = &mut |index, row| {
            if Some(index) == set_up {
                self.identity.set(Some(Identity { process: get(&row, 0)?, number: get(&row, 1)? }));
            }
            index.checked_sub(deferred).map_or(Ok(()), |index| visit(index, row))
        };
        match &mut *self.loan.borrow_mut() {
            Some(loan) => loan.send(&all, self.patience, visit),
            unstarted => {
                let (loan, sent) = self.store.pool.start(&all, self.patience, visit)?;
                *unstarted = Some(loan);
                sent
            }
        }
    }
}

impl Drop for Open<'_> {
    fn drop(&mut self) {
        let Some(mut loan) = self.loan.take() else { return };
        let patience = self.store.pool.settings.response_timeout;
        if loan.send(&[Query::new("ROLLBACK")], patience, &mut |_, _| Ok(())).is_err() {
            loan.discard();
            drop(loan);
            self.identity.take().into_iter().for_each(|identity| self.end_abandoned(identity));
        }
    }
}
