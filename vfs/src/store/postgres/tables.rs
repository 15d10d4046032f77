//! Whole tables in and out, for a copy.

use super::fault::{Fault, Sql};
use super::query::{Query, Session, get, unsigned};
use super::transaction::Open;
use super::{Postgres, open, write};
use crate::content::{ChunkId, NewChunk};
use crate::store::backend::Result;
use crate::store::copy::{Cell, Filling, Frozen, Kind, Table};

impl Postgres {
    /// Makes the store's tables and has `fill` fill them. Nobody sees them before that has succeeded.
    pub fn create(&self, fill: impl FnOnce(&dyn Filling) -> Result<()>) -> Result<()> {
        const SEQUENCES: &str =
            "SELECT setval('branch_ids', max(id)), setval('commit_numbers', max(head)) FROM branches";
        let transaction = self.named(open::blank(self))?;
        fill(&transaction)?;
        self.named(transaction.commit_after(vec![Query::new(SEQUENCES)], &mut |_, _| Ok(())))
    }
}

impl Frozen for Open<'_> {
    fn weigh(&self, table: &Table) -> Result<u64> {
        self.named(self.one(Query::new(table.weighing()), |row| unsigned(row, 0)))
    }

    fn scan(&self, table: &Table, visit: &mut dyn FnMut(Vec<Cell>) -> Result<()>) -> Result<()> {
        self.named(self.each(Query::new(table.selection()), |row| {
            let cell = |(column, (_, kind)): (usize, &(&str, Kind))| {
                Ok(match kind {
                    Kind::Number => get::<Option<_>>(row, column)?.map_or(Cell::Null, Cell::Number),
                    Kind::Text | Kind::Bytes => get::<Option<_>>(row, column)?.map_or(Cell::Null, Cell::Bytes),
                })
            };
            visit(table.columns.iter().enumerate().map(cell).collect::<Sql<_>>()?).map_err(Fault::Store)
        }))
    }
}

impl Filling for Open<'_> {
    fn add_chunks(&self, chunks: &[NewChunk]) -> Result<Vec<ChunkId>> {
        self.named(write::chunks(self, chunks))
    }

    fn add_rows(&self, table: &Table, rows: &[Vec<Cell>]) -> Result<()> {
        let arrays: Vec<String> = (1..=table.columns.len()).map(|number| format!("${number}")).collect();
        let sql = format!("INSERT INTO {} ({}) SELECT * FROM unnest({})", table.name, table.names(), arrays.join(", "));
        let with_column = |query: Query, (column, (_, kind)): (usize, &(&str, Kind))| match kind {
            Kind::Number => {
                query.with_all(rows.iter().map(|row| if let Cell::Number(it) = row[column] { Some(it) } else { None }))
            }
            Kind::Text | Kind::Bytes => query.with_all(rows.iter().map(|row| row[column].bytes().map(Vec::from))),
        };
        self.named(self.fetch([table.columns.iter().enumerate().fold(Query::new(sql), with_column)]).map(drop))
    }
}
