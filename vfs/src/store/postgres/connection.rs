//! One connection: it sends statements without waiting between them, and keeps each one prepared.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker, ready};
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use futures_util::TryStreamExt;
use tokio_postgres::types::ToSql;
use tokio_postgres::{Client, Statement};
use wentle_runtime::grow_stack;

use super::fault::{Fault, Sql};
use super::query::{Query, Visit};
use super::settings::Settings;
use super::socket::Reactor;

/// The future that moves the bytes of a [`Client`].
pub(super) type Driver = Pin<Box<dyn Future<Output = Result<(), tokio_postgres::Error>> + Send>>;

type Step<'a> = Pin<Box<dyn Future<Output = Sql<()>> + 'a>>;

/// Every statement is written to follow an index, and is planned once. Statistics would mislead the planner, since a
/// table or a branch can grow a thousandfold in one commit.
const SET_UP: &str = "SELECT set_config('search_path', $1, false), set_config('jit', 'off', false), \
    set_config('plan_cache_mode', 'force_generic_plan', false), set_config('enable_seqscan', 'off', false), \
    set_config('enable_bitmapscan', 'off', false), set_config('enable_hashjoin', 'off', false), \
    set_config('enable_mergejoin', 'off', false), set_config('max_parallel_workers_per_gather', '0', false)";

pub(super) struct Connection {
    client: Client,
    /// `None` once the connection is lost.
    driver: Option<Driver>,
    reactor: Reactor,
    prepared: HashMap<Cow<'static, str>, Statement>,
    /// It goes ahead of the first statements, in their round trip.
    set_up: Option<Query>,
}

impl Connection {
    pub fn new(client: Client, driver: Driver, reactor: Reactor, settings: &Settings) -> Connection {
        let set_up = Some(Query::new(SET_UP).with(settings.quoted_schema()));
        Connection { client, driver: Some(driver), reactor, prepared: HashMap::default(), set_up }
    }

    pub fn is_lost(&self) -> bool {
        self.driver.is_none()
    }

    /// Runs the queries in one round trip. `patience` is how long the server may stay silent.
    pub fn send(&mut self, queries: &[Query], patience: Duration, visit: Visit) -> Sql<()> {
        let result = grow_stack(|| self.exchange(queries, patience, visit));
        match result {
            Ok(()) => self.set_up = None,
            Err(Fault::Lost(_)) => self.driver = None,
            Err(_) => {}
        }
        result
    }

    fn exchange(&mut self, queries: &[Query], patience: Duration, visit: Visit) -> Sql<()> {
        let (client, visit, learnt) = (&self.client, &RefCell::new(visit), RefCell::new(Vec::new()));
        let mut steps: Vec<Step> = Vec::new();
        if let Some(query) = &self.set_up {
            steps.push(Box::pin(run(client, query, None, |_| Ok(()))));
        }
        // A new statement is both prepared and sent whole, so that nothing waits for the preparation.
        let mut new = HashSet::default();
        for query in queries.iter().filter(|query| !self.prepared.contains_key(&query.sql) && new.insert(&query.sql)) {
            steps.push(Box::pin(async {
                let types: Vec<_> = query.parameters.iter().map(|(_, kind)| kind.clone()).collect();
                let statement = client.prepare_typed(&query.sql, &types).await?;
                learnt.borrow_mut().push((query.sql.clone(), statement));
                Ok(())
            }));
        }
        for (index, query) in queries.iter().enumerate() {
            let statement = self.prepared.get(&query.sql);
            steps.push(Box::pin(run(client, query, statement, move |row| visit.borrow_mut()(index, row))));
        }
        let (mut steps, driver) = (start(steps)?, &mut self.driver);
        let work = poll_fn(move |context| {
            loop {
                let progress = advance(&mut steps, context);
                if progress.is_ready()
                    || driver.as_mut().is_none_or(|driver| driver.as_mut().poll(context).is_pending())
                {
                    return progress;
                }
                // With the driver gone, each step ends: with the server's last words, if it had any.
                *driver = None;
            }
        });
        let result = self.reactor.run(patience, work);
        self.prepared.extend(learnt.into_inner());
        result?
    }

    /// Says goodbye, so that the server logs no lost client.
    pub fn close(self) {
        let Connection { client, driver, prepared, .. } = self;
        drop((client, prepared));
        if let Some(mut driver) = driver {
            let _ = driver.as_mut().poll(&mut Context::from_waker(Waker::noop()));
        }
    }
}

/// Polls each step once, which queues its request. None is queued after one that could not be.
fn start<'a>(steps: Vec<Step<'a>>) -> Sql<VecDeque<Step<'a>>> {
    let mut started = VecDeque::with_capacity(steps.len());
    for mut step in steps {
        if step.as_mut().poll(&mut Context::from_waker(Waker::noop()))?.is_pending() {
            started.push_back(step);
        }
    }
    Ok(started)
}

/// The answers come in order, so only the first step can go on.
fn advance(steps: &mut VecDeque<Step>, context: &mut Context) -> Poll<Sql<()>> {
    while let Some(step) = steps.front_mut() {
        ready!(step.as_mut().poll(context))?;
        steps.pop_front();
    }
    Poll::Ready(Ok(()))
}

async fn run(
    client: &Client,
    query: &Query,
    prepared: Option<&Statement>,
    visit: impl Fn(tokio_postgres::Row) -> Sql<()>,
) -> Sql<()> {
    let parameters = query.parameters.iter().map(|(value, kind)| (&**value as &(dyn ToSql + Sync), kind.clone()));
    let mut rows = pin!(match prepared {
        Some(statement) => client.query_raw(statement, parameters.map(|(value, _)| value)).await?,
        None => client.query_typed_raw(&query.sql, parameters).await?,
    });
    while let Some(row) = rows.try_next().await? {
        visit(row)?;
    }
    Ok(())
}
