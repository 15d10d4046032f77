//! The database as a file: shrinking it, and copying it while it is in use.

use std::path::{self, Path};
use std::time::Duration;
use std::{fs, io, thread};

use rusqlite::Connection;
use rusqlite::backup::{Backup, StepResult};

use super::{Fault, Sql};
use crate::store::StoreError;
use crate::store::changes::new_token;

/// Long enough for a waiting writer to take its turn.
const PAUSE: Duration = Duration::from_millis(1);

pub(super) fn compact(connection: &Connection) -> Sql<()> {
    // Each row of the result is a page given back.
    while connection.prepare("PRAGMA incremental_vacuum(512)")?.query_map([], |_| Ok(()))?.try_fold(0, count)? > 0 {
        thread::sleep(PAUSE);
    }
    // Truncating the log keeps writers out while it waits for readers, so it is tried only if none is behind.
    let is_caught_up = |row: &rusqlite::Row| Ok(row.get::<_, i64>(1)? == row.get::<_, i64>(2)?);
    if connection.query_row("PRAGMA wal_checkpoint(PASSIVE)", [], is_caught_up)? {
        connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))?;
    }
    Ok(())
}

fn count(rows: usize, row: rusqlite::Result<()>) -> rusqlite::Result<usize> {
    row.map(|()| rows + 1)
}

pub(super) fn backup(connection: &Connection, to: &Path) -> Sql<()> {
    write_new(to, connection.path().map(Path::new), |partial| copy(connection, partial))
}

/// Has `write` fill a file that gets its name only once it is whole. It gets the permissions of `like`, so that a
/// private store has a private copy.
pub(super) fn write_new(to: &Path, like: Option<&Path>, write: impl FnOnce(&Path) -> Sql<()>) -> Sql<()> {
    let store = || to.display().to_string();
    let io_failed = |error: io::Error| Fault::Store(StoreError::Failed { store: store(), detail: error.to_string() });
    let refuse_existing = || match to.symlink_metadata() {
        Ok(metadata) if !metadata.is_file() || metadata.len() > 0 => {
            Err(Fault::Store(StoreError::NotEmpty { store: store() }))
        }
        _ => Ok(()),
    };
    refuse_existing()?;
    let name = format!(".wentle-partial-{:x}", u128::from_le_bytes(new_token()));
    let partial = path::absolute(to).map_err(io_failed)?.with_file_name(name);
    fs::File::create_new(&partial).map_err(io_failed)?;
    let _cleanup = Partial(&partial);
    if let Some(model) = fs::metadata(to).ok().or_else(|| fs::metadata(like?).ok()) {
        fs::set_permissions(&partial, model.permissions()).map_err(io_failed)?;
    }
    write(&partial)?;
    fs::File::open(&partial).and_then(|file| file.sync_all()).map_err(io_failed)?;
    refuse_existing()?;
    fs::rename(&partial, to).map_err(io_failed)
}

/// Removes a file that never got its name, also if the host's report of progress unwinds.
struct Partial<'a>(&'a Path);

impl Drop for Partial<'_> {
    fn drop(&mut self) {
        drop(fs::remove_file(self.0));
    }
}

fn copy(connection: &Connection, to: &Path) -> Sql<()> {
    let mut copy = Connection::open(to)?;
    // All pages in one step are one read transaction, which writers neither wait for nor disturb.
    if Backup::new(connection, &mut copy)?.step(-1)? != StepResult::Done {
        return Err(Fault::Store(StoreError::Locked { store: to.display().to_string() }));
    }
    copy.pragma_update(None, "journal_mode", "WAL")?;
    copy.execute("UPDATE branches SET lease = NULL", [])?;
    Ok(copy.close().map_err(|(_, error)| error)?)
}
