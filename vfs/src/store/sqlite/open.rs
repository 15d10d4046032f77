//! Opening and creating a database, and refusing one that is not ours.
//!
//! Only SQLite may open the file: closing any other descriptor of it would drop the locks of the whole process.

use std::path::{self, Path};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::pool::Pool;
use super::{Fault, Sql, write};
use crate::store::backend::{BranchId, Lineage};
use crate::store::{Durability, MAIN_BRANCH, StoreError, StoreOptions, plan};

const APPLICATION_ID: i32 = i32::from_be_bytes(*b"wntl");
const FORMAT: u32 = 1;
const PAGE_SIZE: u32 = 16 * 1024;

/// SQLite's own wait backs off to 100 ms, at which a waiting writer keeps losing to fresh ones.
const RETRY: Duration = Duration::from_micros(250);

#[derive(PartialEq)]
enum State {
    Blank,
    Ours,
}

pub(super) fn memory(options: &StoreOptions) -> Sql<Pool> {
    let connection = Connection::open_in_memory()?;
    keep_statements(&connection)?;
    connection.execute_batch("PRAGMA auto_vacuum = INCREMENTAL")?;
    create_store(&connection, options)?;
    Ok(Pool::for_memory(connection))
}

pub(super) fn file(path: &Path, name: &str, options: &StoreOptions) -> Sql<Pool> {
    let failed = |detail: String| Fault::Store(StoreError::Failed { store: name.to_owned(), detail });
    // An absolute path is also one that SQLite takes for neither a URI nor `:memory:`.
    let path = path::absolute(path).map_err(|error| failed(error.to_string()))?;
    match fs::metadata(&path) {
        Ok(metadata) if metadata.is_dir() => return Err(failed("is a directory, not a store".into())),
        Ok(metadata) if !metadata.is_file() => return Err(foreign(name)),
        Ok(_) => {}
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(failed(error.to_string())),
        Err(_) if !options.create => return Err(Fault::Store(StoreError::Missing { store: name.to_owned() })),
        Err(_) if !path.parent().is_some_and(Path::is_dir) => {
            return Err(failed("cannot create the store: no such directory".into()));
        }
        Err(_) => {}
    }
    let create = if options.create { OpenFlags::SQLITE_OPEN_CREATE } else { OpenFlags::empty() };
    let connection = connect(&path, create, options)?;
    match inspect(&connection, name) {
        Ok(State::Ours) => {}
        Ok(State::Blank) if options.create => create_in_file(&connection, name, options)?,
        Ok(State::Blank) => return Err(foreign(name)),
        Err(fault) => {
            leave_log_alone(&connection, &path)?;
            return Err(fault);
        }
    }
    configure(&connection, options)?;
    Ok(Pool::for_file(connection, path, options))
}

/// A store with no rows, in an empty file that is thrown away unless all goes well, and so needs no journal on disk.
pub(super) fn blank(path: &Path) -> Sql<Connection> {
    let connection = Connection::open(path)?;
    keep_statements(&connection)?;
    connection.pragma_update(None, "page_size", PAGE_SIZE)?;
    connection
        .execute_batch("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF")?;
    create_tables(&connection)?;
    Ok(connection)
}

/// A further connection to a file that has been checked.
pub(super) fn another(path: &Path, options: &StoreOptions) -> Sql<Connection> {
    let connection = connect(path, OpenFlags::empty(), options)?;
    configure(&connection, options)?;
    Ok(connection)
}

fn connect(path: &Path, flags: OpenFlags, options: &StoreOptions) -> Sql<Connection> {
    let flags = flags | OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut connection = Connection::open_with_flags(path, flags)?;
    keep_statements(&connection)?;
    let (timeout, mut started) = (options.lock_timeout, Instant::now());
    connection.busy_handler(Some(move |tries| {
        if tries == 0 {
            started = Instant::now();
        }
        thread::sleep(RETRY);
        started.elapsed() < timeout
    }))?;
    Ok(connection)
}

/// Unless plans are stable, SQLite compiles a statement again whenever a value bound to it could change its plan.
fn keep_statements(connection: &Connection) -> Sql<()> {
    connection.set_prepared_statement_cache_capacity(32);
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    Ok(())
}

fn configure(connection: &Connection, options: &StoreOptions) -> Sql<()> {
    Ok(connection.execute_batch(match options.durability {
        Durability::Process => "PRAGMA synchronous = NORMAL",
        Durability::Power => "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON",
    })?)
}

fn foreign(name: &str) -> Fault {
    Fault::Store(StoreError::Foreign { store: name.to_owned() })
}

fn inspect(connection: &Connection, name: &str) -> Sql<State> {
    let number = |sql| connection.query_row(sql, [], |row| row.get::<_, i32>(0));
    // Another process may create the store at any moment, so what changes with it is read before the id.
    let is_blank = number("PRAGMA schema_version")? == 0;
    match number("PRAGMA application_id")? {
        APPLICATION_ID => match number("PRAGMA user_version")? as u32 {
            0 => Err(Fault::Corrupt("it has no format number".into())),
            1..=FORMAT => Ok(State::Ours),
            found => Err(Fault::Store(StoreError::Newer { store: name.to_owned(), found, supported: FORMAT })),
        },
        0 if is_blank && number("PRAGMA page_count")? <= 1 => Ok(State::Blank),
        0 if is_blank && number("PRAGMA application_id")? == APPLICATION_ID => inspect(connection, name),
        _ => Err(foreign(name)),
    }
}

/// Closing would otherwise move the write-ahead log that a refused database came with into its file.
fn leave_log_alone(connection: &Connection, path: &Path) -> Sql<()> {
    let mut log = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned()).into_os_string();
    log.push("-wal");
    if fs::metadata(log).is_ok_and(|log| log.len() > 0) {
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    }
    Ok(())
}

fn create_in_file(connection: &Connection, name: &str, options: &StoreOptions) -> Sql<()> {
    connection.execute_batch(&format!("PRAGMA page_size = {PAGE_SIZE}; PRAGMA synchronous = NORMAL"))?;
    // When two processes switch at once, SQLite fails one without consulting the busy handler.
    let started = Instant::now();
    while let Err(error) = connection.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL") {
        if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) || started.elapsed() > options.lock_timeout {
            return Err(error.into());
        }
        thread::sleep(RETRY);
    }
    connection.execute_batch("BEGIN IMMEDIATE")?;
    if inspect(connection, name)? == State::Blank {
        create_store(connection, options)?;
    }
    Ok(connection.execute_batch("COMMIT")?)
}

fn create_tables(connection: &Connection) -> Sql<()> {
    connection.pragma_update(None, "application_id", APPLICATION_ID)?;
    connection.pragma_update(None, "user_version", FORMAT)?;
    Ok(connection.execute_batch(include_str!("schema.sql"))?)
}

fn create_store(connection: &Connection, options: &StoreOptions) -> Sql<()> {
    connection.execute_batch("SAVEPOINT tables")?;
    create_tables(connection)?;
    connection.execute("INSERT INTO branches (name, base, head, next_id) VALUES (?, 0, 0, 0)", [MAIN_BRANCH])?;
    let main = Lineage { id: BranchId(connection.last_insert_rowid()), ancestors: Vec::new() };
    write::commit(connection, &main, &plan::first_batch(options.created))?;
    Ok(connection.execute_batch("RELEASE tables")?)
}
