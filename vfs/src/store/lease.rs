//! A writer's sole right to commit to a branch.
//!
//! It is a mark in the branch's row and not a database lock, so it ties up no connection and stops no other branch.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use super::backend::{Head, Lease, Result, Token, Transaction};
use super::changes::new_token;
use super::{Store, StoreError};
use crate::Time;

const MAX_LEASE: Duration = Duration::from_secs(60);
/// How long a lease outlasts the start of a wait. Giving it up at once would let any writer with a hook starve.
const GRACE: Duration = Duration::from_millis(20);
/// A waiter asks less often as it waits, since each question may be a round trip to a busy server.
const SHORTEST_POLL: Duration = Duration::from_millis(1);
const LONGEST_POLL: Duration = Duration::from_millis(10);

/// A lease, which is given back on drop.
pub(super) struct HeldLease {
    store: Store,
    pub token: Token,
    length: Duration,
    released: AtomicBool,
}

impl HeldLease {
    /// Notes that a commit has ended the lease.
    pub fn mark_released(&self) {
        self.released.store(true, Ordering::Relaxed);
    }

    /// Lets the lease lapse during a long `wait`, and renews it afterwards unless another writer has come by.
    pub fn standing_aside<T>(&self, wait: impl FnOnce() -> T) -> T {
        // Conflicts are found at commit with or without a lease, so a failure here costs only time.
        let _ = self.renew(Some(GRACE));
        let value = wait();
        let _ = self.renew(Some(self.length));
        value
    }

    /// Renews the lease for as long as `work` takes.
    pub fn keeping<T>(&self, work: impl FnOnce() -> T) -> T {
        thread::scope(|scope| {
            let (_working, ended) = mpsc::channel::<()>();
            scope.spawn(move || {
                while ended.recv_timeout(self.length / 4) == Err(RecvTimeoutError::Timeout) {
                    // A lease that lapses shows as a conflict at commit.
                    let _ = self.renew(Some(self.length));
                }
            });
            work()
        })
    }

    /// Makes the lease last this long from now, or ends it, if it is still ours.
    fn renew(&self, length: Option<Duration>) -> Result<()> {
        let branch = self.store.0.lineage.id;
        let transaction = self.store.0.backend.begin(branch)?;
        if transaction.head(branch)?.lease.is_some_and(|lease| lease.holder == self.token) {
            let lease = length.map(|length| Lease { holder: self.token, until: (SystemTime::now() + length).into() });
            transaction.set_lease(branch, lease)?;
        }
        transaction.commit()
    }
}

impl Drop for HeldLease {
    fn drop(&mut self) {
        if !*self.released.get_mut() {
            // A lease that cannot be given back lapses by itself.
            let _ = self.renew(None);
        }
    }
}

pub(super) fn acquire(store: &Store, limit: Duration) -> Result<(Head, HeldLease)> {
    let (transaction, head, ()) = begin(store, None, |transaction| Ok((transaction.head(store.0.lineage.id)?, ())))?;
    let token = new_token();
    let length = limit.min(MAX_LEASE);
    let until = (SystemTime::now() + length).into();
    transaction.set_lease(store.0.lineage.id, Some(Lease { holder: token, until }))?;
    transaction.commit()?;
    Ok((head, HeldLease { store: store.clone(), token, length, released: false.into() }))
}

/// Starts a transaction once the branch has no lease but `own`. `ask` reads the head, and whatever else is wanted.
pub(super) fn begin<T>(
    store: &Store,
    own: Option<Token>,
    ask: impl Fn(&dyn Transaction) -> Result<(Head, T)>,
) -> Result<(Box<dyn Transaction + '_>, Head, T)> {
    if let Some(commit) = store.0.pinned {
        return Err(StoreError::Pinned(commit));
    }
    let (backend, branch) = (&store.0.backend, store.0.lineage.id);
    let is_taken = |head: &Head| head.lease.is_some_and(|lease| Some(lease.holder) != own && is_live(lease));
    loop {
        let transaction = backend.begin(branch)?;
        let (head, answer) = ask(&*transaction).map_err(|error| store.unless_deleted(error))?;
        let head = store.pin(Ok(head))?;
        if !is_taken(&head) {
            return Ok((transaction, head, answer));
        }
        drop(transaction);
        let started = Instant::now();
        while is_taken(&backend.head(branch)?) {
            thread::sleep((started.elapsed() / 8).clamp(SHORTEST_POLL, LONGEST_POLL));
        }
    }
}

/// A lease that ends too far ahead is from before the clock was set back.
fn is_live(lease: Lease) -> bool {
    let now = SystemTime::now();
    (Time::from(now)..=Time::from(now + MAX_LEASE)).contains(&lease.until)
}
