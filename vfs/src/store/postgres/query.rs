//! A statement with its parameters, and the ways to send some.

use std::borrow::Cow;

use tokio_postgres::Row;
use tokio_postgres::types::{FromSql, ToSql, Type};

use super::fault::{Fault, Sql};
use super::pool::Pool;
use crate::store::backend::Result;

pub(super) struct Query {
    pub sql: Cow<'static, str>,
    pub parameters: Vec<(Box<dyn ToSql + Send + Sync>, Type)>,
}

impl Query {
    pub fn new(sql: impl Into<Cow<'static, str>>) -> Query {
        Query { sql: sql.into(), parameters: Vec::new() }
    }

    pub fn with<P: Parameter>(mut self, value: P) -> Query {
        self.parameters.push((Box::new(value), P::TYPE));
        self
    }

    pub fn with_all<P>(self, values: impl IntoIterator<Item = P>) -> Query
    where
        Vec<P>: Parameter,
    {
        self.with(Vec::from_iter(values))
    }
}

/// A value whose SQL type is known without asking the server, which would cost a round trip.
pub(super) trait Parameter: ToSql + Send + Sync + 'static {
    const TYPE: Type;
}

macro_rules! parameters {
    ($($sql:ident: $($rust:ty),+;)+) => {
        $($(impl Parameter for $rust {
            const TYPE: Type = Type::$sql;
        })+)+
    };
}

parameters! {
    BOOL: bool;
    TEXT: String;
    INT8: i64, Option<i64>;
    BYTEA: Vec<u8>, Option<Vec<u8>>;
    INT8_ARRAY: Vec<i64>, Vec<Option<i64>>;
    BYTEA_ARRAY: Vec<Vec<u8>>, Vec<Option<Vec<u8>>>;
}

/// Takes each row, with the index of its query.
pub(super) type Visit<'a> = &'a mut dyn FnMut(usize, Row) -> Sql<()>;

/// Where queries go: to any connection of the pool, or to that of one transaction.
pub(super) trait Session {
    fn pool(&self) -> &Pool;

    /// The store's name in errors.
    fn name(&self) -> &str {
        &self.pool().name
    }

    /// Runs the queries in order, in one round trip.
    fn send(&self, queries: Vec<Query>, visit: Visit) -> Sql<()>;

    fn fetch<const N: usize>(&self, queries: [Query; N]) -> Sql<[Vec<Row>; N]> {
        let mut answers = [const { Vec::new() }; N];
        self.send(queries.into(), &mut |index, row| {
            answers[index].push(row);
            Ok(())
        })?;
        Ok(answers)
    }

    /// Visits each row of a query as it arrives.
    fn each(&self, query: Query, mut visit: impl FnMut(&Row) -> Sql<()>) -> Sql<()> {
        self.send(vec![query], &mut |_, row| visit(&row))
    }

    fn all<T>(&self, query: Query, read: impl Fn(&Row) -> Sql<T>) -> Sql<Vec<T>> {
        let mut values = Vec::new();
        self.each(query, |row| read(row).map(|value| values.push(value)))?;
        Ok(values)
    }

    /// The value of a query that gives one.
    fn one<T>(&self, query: Query, read: impl Fn(&Row) -> Sql<T>) -> Sql<T> {
        self.all(query, read)?.pop().ok_or_else(|| Fault::Corrupt("a row is missing".into()))
    }

    fn named<T>(&self, result: Sql<T>) -> Result<T> {
        result.map_err(|fault| fault.named(self.name()))
    }
}

pub(super) fn get<'a, T: FromSql<'a>>(row: &'a Row, column: usize) -> Sql<T> {
    row.try_get(column).map_err(|_| unreadable(row, column))
}

pub(super) fn unsigned(row: &Row, column: usize) -> Sql<u64> {
    get::<i64>(row, column)?.try_into().map_err(|_| unreadable(row, column))
}

/// A hash or a token.
pub(super) fn fixed<const N: usize>(row: &Row, column: usize) -> Sql<[u8; N]> {
    get::<&[u8]>(row, column)?.try_into().map_err(|_| unreadable(row, column))
}

/// Text is stored as bytes, since the server's own type takes no NUL and depends on the database's encoding.
pub(super) fn text(row: &Row, column: usize) -> Sql<Option<String>> {
    get::<Option<Vec<u8>>>(row, column)?.map(String::from_utf8).transpose().map_err(|_| unreadable(row, column))
}

fn unreadable(row: &Row, column: usize) -> Fault {
    let name = row.columns().get(column).map_or("?", |column| column.name());
    Fault::Corrupt(format!("a value of the column '{name}' is unreadable"))
}
