//! Whole tables in and out, for a copy.

use std::path::Path;

use rusqlite::params_from_iter;
use rusqlite::types::ValueRef;

use super::pool::Pool;
use super::read::unsigned;
use super::{Fault, Open, Sql, Sqlite, file, open, run, write};
use crate::content::{ChunkId, NewChunk};
use crate::store::backend::Result;
use crate::store::copy::{Cell, Filling, Frozen, Kind, Table};

/// Makes a store's tables in a new file, and has `fill` fill them. The file gets the permissions of `like`.
pub(in crate::store) fn create(
    to: &Path,
    like: Option<&Path>,
    fill: impl FnOnce(&dyn Filling) -> Result<()>,
) -> Result<()> {
    let name = to.display().to_string();
    let write = |partial: &Path| {
        let store = Sqlite::new(name.clone(), Pool::for_memory(open::blank(partial)?));
        let writing = store.writing().map_err(Fault::Store)?;
        fill(&writing).map_err(Fault::Store)?;
        run(&writing.connection, "COMMIT")?;
        Ok(writing.connection.pragma_update(None, "journal_mode", "WAL")?)
    };
    file::write_new(to, like, write).map_err(|fault| fault.named(&name))
}

impl Frozen for Open<'_> {
    fn weigh(&self, table: &Table) -> Result<u64> {
        self.with(|connection| Ok(connection.query_row(&table.weighing(), [], |row| unsigned(row, 0))?))
    }

    fn scan(&self, table: &Table, visit: &mut dyn FnMut(Vec<Cell>) -> Result<()>) -> Result<()> {
        self.with(|connection| {
            let mut select = connection.prepare(&table.selection())?;
            let mut rows = select.query([])?;
            while let Some(row) = rows.next()? {
                let cell = |(column, (_, kind)): (usize, &(&str, Kind))| {
                    let value = row.get_ref(column)?;
                    Ok(match kind {
                        Kind::Number => value.as_i64_or_null()?.map_or(Cell::Null, Cell::Number),
                        Kind::Text | Kind::Bytes => {
                            value.as_bytes_or_null()?.map_or(Cell::Null, |it| Cell::Bytes(it.into()))
                        }
                    })
                };
                visit(table.columns.iter().enumerate().map(cell).collect::<Sql<_>>()?).map_err(Fault::Store)?;
            }
            Ok(())
        })
    }
}

impl Filling for Open<'_> {
    fn add_chunks(&self, chunks: &[NewChunk]) -> Result<Vec<ChunkId>> {
        self.with(|connection| write::chunks(connection, chunks))
    }

    fn add_rows(&self, table: &Table, rows: &[Vec<Cell>]) -> Result<()> {
        let blanks = vec!["?"; table.columns.len()].join(", ");
        self.with(|connection| {
            let mut insert =
                connection.prepare(&format!("INSERT INTO {} ({}) VALUES ({blanks})", table.name, table.names()))?;
            for row in rows {
                let values = row.iter().zip(table.columns).map(|(cell, (_, kind))| match (cell, kind) {
                    (Cell::Null, _) => ValueRef::Null,
                    (Cell::Number(number), _) => ValueRef::Integer(*number),
                    (Cell::Bytes(text), Kind::Text) => ValueRef::Text(text),
                    (Cell::Bytes(bytes), _) => ValueRef::Blob(bytes),
                });
                insert.execute(params_from_iter(values))?;
            }
            Ok(())
        })
    }
}
