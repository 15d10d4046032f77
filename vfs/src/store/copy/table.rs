//! The tables that every backend has, as far as a copy needs to know them.

use Kind::{Bytes, Number, Text};

#[derive(Clone, Copy)]
pub(in crate::store) enum Kind {
    Number,
    Text,
    Bytes,
}

/// A value in a table. Text is bytes here.
pub(in crate::store) enum Cell {
    Null,
    Number(i64),
    Bytes(Vec<u8>),
}

impl Cell {
    pub fn bytes(&self) -> Option<&[u8]> {
        if let Cell::Bytes(bytes) = self { Some(bytes) } else { None }
    }
}

pub(in crate::store) struct Table {
    pub name: &'static str,
    /// The last is of bytes, and is the measure of progress.
    pub columns: &'static [(&'static str, Kind)],
    order: &'static str,
}

/// A list of chunks is newer than its members, and so comes after them.
pub(super) const CHUNKS: Table =
    Table { name: "chunks", columns: &[("id", Number), ("hash", Bytes), ("data", Bytes)], order: " ORDER BY id" };

/// These end in an entry.
pub(super) const VERSIONS: [Table; 2] = [
    Table::new(
        "entries",
        &[("branch", Number), ("parent", Number), ("name", Bytes), ("since", Number), ("entry", Bytes)],
    ),
    Table::new(
        "history",
        &[
            ("branch", Number),
            ("parent", Number),
            ("name", Bytes),
            ("until", Number),
            ("since", Number),
            ("entry", Bytes),
        ],
    ),
];

/// These are copied as they are, but for leases.
pub(super) const PLAIN: [Table; 3] = [
    Table::new(
        "branches",
        &[
            ("id", Number),
            ("parent", Number),
            ("base", Number),
            ("head", Number),
            ("next_id", Number),
            ("horizon", Number),
            ("sweeps", Number),
            ("name", Text),
        ],
    ),
    Table::new(
        "commits",
        &[("number", Number), ("branch", Number), ("time", Number), ("actor", Text), ("token", Bytes), ("call", Bytes)],
    ),
    Table::new(
        "changes",
        &[
            ("branch", Number),
            ("number", Number),
            ("parent", Number),
            ("name", Bytes),
            ("effect", Number),
            ("path", Bytes),
        ],
    ),
];

impl Table {
    const fn new(name: &'static str, columns: &'static [(&'static str, Kind)]) -> Table {
        Table { name, columns, order: "" }
    }

    pub fn names(&self) -> String {
        self.columns.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ")
    }

    /// The statement that gives every row.
    pub fn selection(&self) -> String {
        format!("SELECT {} FROM {}{}", self.names(), self.name, self.order)
    }

    /// The statement that gives the bytes in the last column.
    pub fn weighing(&self) -> String {
        let (last, _) = self.columns[self.columns.len() - 1];
        format!("SELECT coalesce(sum(octet_length({last})), 0) FROM {}", self.name)
    }
}
