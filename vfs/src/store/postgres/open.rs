//! Opening and creating a store's schema, and refusing one that is not ours.

use tokio_postgres::error::SqlState;

use super::fault::{Fault, Sql};
use super::query::{Query, Session, get, unsigned};
use super::transaction::{Open, Scope};
use super::{Postgres, write};
use crate::store::backend::{BranchId, Lineage};
use crate::store::{MAIN_BRANCH, StoreError, plan};

const FORMAT: u32 = 1;

/// What the catalogue has under the schema's name.
#[derive(PartialEq)]
enum State {
    Absent,
    /// An administrator may have made it for a user who cannot.
    Empty,
    Ours,
    Foreign,
}

pub(super) fn open(store: &Postgres) -> Sql<()> {
    match check_format(store) {
        Err(fault) if fault.is(&SqlState::UNDEFINED_TABLE) => {}
        checked => return checked,
    }
    let name = || store.name().to_owned();
    let transaction = Open::begin(store, Scope::Creation)?;
    match inspect(store, &transaction)? {
        // Another host has just made it.
        State::Ours => drop(transaction),
        State::Foreign => return Err(Fault::Store(StoreError::Foreign { store: name() })),
        _ if !store.options.create => return Err(Fault::Store(StoreError::Missing { store: name() })),
        state => {
            create_tables(store, &transaction, state)?;
            let main = Query::new("INSERT INTO branches (name, base, head, next_id) VALUES ($1, 0, 0, 0) RETURNING id");
            let id = BranchId(transaction.one(main.with(Vec::from(MAIN_BRANCH)), |row| get(row, 0))?);
            let first = plan::first_batch(store.options.created);
            return write::commit(transaction, &Lineage { id, ancestors: Vec::new() }, &first).map(drop);
        }
    }
    check_format(store)
}

/// A transaction that has made the tables, and put nothing in them.
pub(super) fn blank(store: &Postgres) -> Sql<Open<'_>> {
    let transaction = Open::begin(store, Scope::Creation)?;
    match inspect(store, &transaction)? {
        State::Ours | State::Foreign => Err(Fault::Store(StoreError::NotEmpty { store: store.name().to_owned() })),
        state => create_tables(store, &transaction, state).map(|()| transaction),
    }
}

fn check_format(store: &Postgres) -> Sql<()> {
    match store.all(Query::new("SELECT version FROM wentle_format"), |row| unsigned(row, 0))?[..] {
        [version] if version == u64::from(FORMAT) => Ok(()),
        [version] if version > u64::from(FORMAT) => {
            let found = version.try_into().unwrap_or(u32::MAX);
            Err(Fault::Store(StoreError::Newer { store: store.name().to_owned(), found, supported: FORMAT }))
        }
        _ => Err(Fault::Corrupt("it has no format number".into())),
    }
}

fn inspect(store: &Postgres, transaction: &Open) -> Sql<State> {
    const SQL: &str = "SELECT has_schema_privilege(n.oid, 'USAGE'), \
        EXISTS (SELECT FROM pg_class WHERE relname = 'wentle_format' AND relnamespace = n.oid), \
        EXISTS (SELECT FROM pg_depend WHERE refclassid = 'pg_namespace'::regclass AND refobjid = n.oid AND deptype = 'n') \
        FROM pg_namespace n WHERE nspname = $1::name";
    let schema = &store.pool.settings.schema;
    let state = |row: &_| match (get(row, 0)?, get(row, 1)?, get(row, 2)?) {
        (false, _, _) => Err(Fault::Failed(format!("permission denied for schema {schema}"))),
        (_, true, _) => Ok(State::Ours),
        (_, _, true) => Ok(State::Foreign),
        _ => Ok(State::Empty),
    };
    Ok(transaction.all(Query::new(SQL).with(schema.clone()), state)?.pop().unwrap_or(State::Absent))
}

fn create_tables(store: &Postgres, transaction: &Open, state: State) -> Sql<()> {
    if state == State::Absent {
        transaction.defer(Query::new(format!("CREATE SCHEMA {}", store.pool.settings.quoted_schema())), 0)?;
    }
    include_str!("schema.sql").split_terminator(";\n").try_for_each(|sql| transaction.defer(Query::new(sql), 0))?;
    // A statement can be prepared only once its tables are there.
    transaction.flush()?;
    transaction.defer(Query::new("INSERT INTO wentle_format VALUES ($1)").with(i64::from(FORMAT)), 0)
}
