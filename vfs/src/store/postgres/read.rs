//! The statements that read. Each sees one state of the database, whatever commits meanwhile.

use bstr::BString;
use tokio_postgres::Row as Answer;

use super::fault::{Fault, Sql};
use super::query::{Query, Session, fixed, get, unsigned};
use crate::Time;
use crate::content::{ChunkId, ChunkRead};
use crate::index::{self, SignatureRow};
use crate::store::backend::{BranchId, Effect, Findings, Head, Inquiry, Layer, Lease, Lineage, Logged, Slot};
use crate::store::row::Row;
use crate::store::{Key, NodeId, StoreError};

/// Gives a row numbered 0 if garbage collection has passed the top layer. It keeps what forks see of the others.
macro_rules! or_expired {
    ($sql:literal, $nulls:literal) => {
        concat!(
            $sql,
            " UNION ALL SELECT 0, ",
            $nulls,
            " WHERE NOT EXISTS (SELECT FROM branches WHERE id = $1[1] AND horizon <= $2[1])"
        )
    };
}

const HEAD: &str = "SELECT head, next_id, horizon, sweeps, lease, lease_until FROM branches WHERE id = $1";

const LOOKUP: &str = or_expired!(
    "SELECT k.n, found.entry FROM unnest($3, $4) WITH ORDINALITY k(parent, name, n), LATERAL ( \
        SELECT v.entry FROM unnest($1, $2) WITH ORDINALITY l(branch, upto, depth), LATERAL ( \
            SELECT entry FROM entries WHERE branch = l.branch AND parent = k.parent AND name = k.name AND since <= l.upto \
            UNION ALL SELECT entry FROM ( \
                SELECT since, entry FROM history \
                WHERE branch = l.branch AND parent = k.parent AND name = k.name AND until > l.upto ORDER BY until LIMIT 1 \
            ) past WHERE since <= l.upto LIMIT 1 \
        ) v ORDER BY l.depth LIMIT 1 \
    ) found",
    "NULL"
);

const LIST: &str = or_expired!(
    "WITH l AS MATERIALIZED ( \
        SELECT *, upto < (SELECT head FROM branches WHERE id = branch) AS has_moved \
        FROM unnest($1, $2) WITH ORDINALITY l(branch, upto, depth) \
    ) (SELECT d.n, slots.* FROM unnest($3) WITH ORDINALITY d(id, n), LATERAL ( \
        SELECT l.depth, v.* FROM l, LATERAL ( \
            SELECT name, entry FROM entries WHERE branch = l.branch AND parent = d.id AND since <= l.upto \
            UNION ALL SELECT name, entry FROM history \
            WHERE l.has_moved AND branch = l.branch AND parent = d.id AND since <= l.upto AND until > l.upto OFFSET 0 \
        ) v OFFSET 0 \
    ) slots ORDER BY d.n LIMIT $4)",
    "NULL, NULL, NULL"
);

const EXPIRED: Fault = Fault::Store(StoreError::Expired);

pub(super) fn head(session: &impl Session, branch: BranchId) -> Sql<Head> {
    session.all(Query::new(HEAD).with(branch.0), head_of)?.pop().ok_or(EXPIRED)
}

/// A row that starts with the columns of [`HEAD`].
pub(super) fn head_of(row: &Answer) -> Sql<Head> {
    let lease = match get::<Option<&[u8]>>(row, 4)? {
        Some(_) => Some(Lease { holder: fixed(row, 4)?, until: Time(get(row, 5)?) }),
        None => None,
    };
    let [commit, next_id, horizon, sweeps] = [0, 1, 2, 3].map(|column| unsigned(row, column));
    Ok(Head { commit: commit?, next_id: next_id?, horizon: horizon?, sweeps: sweeps?, lease })
}

pub(super) fn lineage(session: &impl Session, name: &str) -> Sql<Option<Lineage>> {
    // A parent is always older than its fork, and asking for that rules out a cycle.
    const SQL: &str = "WITH RECURSIVE line AS ( \
            SELECT id, parent, base FROM branches WHERE name = $1 UNION ALL \
            SELECT b.* FROM line, LATERAL ( \
                SELECT id, parent, base FROM branches WHERE id = line.parent AND id < line.id LIMIT 1) b \
        ) SELECT * FROM line ORDER BY id DESC";
    let link = |row: &Answer| Ok((BranchId(get(row, 0)?), get::<Option<i64>>(row, 1)?, unsigned(row, 2)?));
    let line = session.all(Query::new(SQL).with(Vec::from(name)), link)?;
    if line.last().is_some_and(|(_, parent, _)| parent.is_some()) {
        return Err(Fault::Corrupt(format!("an ancestor of the branch '{name}' is missing")));
    }
    let ancestors = line.iter().filter_map(|&(_, parent, commit)| Some(Layer { branch: BranchId(parent?), commit }));
    Ok(line.first().map(|&(id, ..)| Lineage { id, ancestors: ancestors.collect() }))
}

pub(super) fn branch_of(session: &impl Session, commit: u64) -> Sql<Option<BranchId>> {
    let query = Query::new("SELECT branch FROM commits WHERE number = $1").with(commit as i64);
    Ok(session.all(query, |row| get(row, 0).map(BranchId))?.pop())
}

pub(super) fn inquire(session: &impl Session, inquiry: &Inquiry) -> Sql<(Head, Findings)> {
    const LANDED: &str = "SELECT number FROM commits WHERE branch = $1 AND number > $2 AND token = $3";
    const LOG: &str =
        "SELECT parent, name, path, effect FROM changes WHERE branch = $1 AND number > $2 AND effect != $3";
    let Inquiry { since, token, layers, keys } = *inquiry;
    let after = |sql| Query::new(sql).with(since.branch.0).with(since.commit as i64);
    let [head, landed, log, rows] = session.fetch([
        Query::new(HEAD).with(since.branch.0),
        after(LANDED).with(token.to_vec()),
        after(LOG).with(Effect::Touched as i64),
        lookup_query(layers, keys),
    ])?;
    let findings = Findings {
        landed: landed.first().map(|row| unsigned(row, 0)).transpose()?,
        log: log.iter().map(logged).collect::<Sql<_>>()?,
        rows: looked_up(keys, &rows)?,
    };
    Ok((head_of(head.first().ok_or(EXPIRED)?)?, findings))
}

/// A row that starts with a change's parent, name, path and effect.
pub(super) fn logged(row: &Answer) -> Sql<Logged> {
    let effect = u8::try_from(unsigned(row, 3)?).ok().and_then(Effect::from_code);
    Ok(Logged {
        key: Key::new(NodeId(unsigned(row, 0)?), get::<&[u8]>(row, 1)?),
        path: get::<&[u8]>(row, 2)?.into(),
        effect: effect.ok_or_else(|| Fault::Corrupt("the log is unreadable".into()))?,
    })
}

fn slot(row: &Answer, column: usize) -> Sql<Slot> {
    let decode = |bytes| Row::decode(bytes).ok_or_else(|| Fault::Corrupt("an entry is unreadable".into()));
    get::<Option<&[u8]>>(row, column)?.map(decode).transpose()
}

/// The item that a row answers for. Its first column counts from 1.
pub(super) fn asked<'a, T>(items: &'a mut [T], row: &Answer) -> Sql<&'a mut T> {
    (unsigned(row, 0)? as usize).checked_sub(1).and_then(|index| items.get_mut(index)).ok_or(EXPIRED)
}

fn over_layers(sql: &'static str, layers: &[Layer]) -> Query {
    let query = Query::new(sql).with_all(layers.iter().map(|layer| layer.branch.0));
    query.with_all(layers.iter().map(|layer| layer.commit as i64))
}

fn lookup_query(layers: &[Layer], keys: &[Key]) -> Query {
    let query = over_layers(LOOKUP, layers).with_all(keys.iter().map(|key| key.parent.0 as i64));
    query.with_all(keys.iter().map(|key| key.name.to_vec()))
}

fn looked_up(keys: &[Key], answers: &[Answer]) -> Sql<Vec<Option<Row>>> {
    let mut rows = vec![None; keys.len()];
    for answer in answers {
        *asked(&mut rows, answer)? = slot(answer, 1)?;
    }
    Ok(rows)
}

pub(super) fn lookup(session: &impl Session, layers: &[Layer], keys: &[Key]) -> Sql<Vec<Option<Row>>> {
    let [answers] = session.fetch([lookup_query(layers, keys)])?;
    looked_up(keys, &answers)
}

/// The listings of the first directories that have no more than `most` rows together.
pub(super) fn list(
    session: &impl Session,
    layers: &[Layer],
    dirs: &[NodeId],
    most: usize,
) -> Sql<Vec<Vec<(BString, Slot)>>> {
    let limit = i64::try_from(most).ok().and_then(|most| most.checked_add(1));
    let mut listings: Vec<Vec<(BString, i64, Slot)>> = vec![Vec::new(); dirs.len()];
    session.each(over_layers(LIST, layers).with_all(dirs.iter().map(|dir| dir.0 as i64)).with(limit), |row| {
        asked(&mut listings, row)?.push((get::<&[u8]>(row, 2)?.into(), get(row, 1)?, slot(row, 3)?));
        Ok(())
    })?;
    if listings.iter().map(Vec::len).sum::<usize>() > most {
        listings.truncate(listings.iter().rposition(|slots| !slots.is_empty()).unwrap_or(0));
    }
    let topmost = |mut slots: Vec<(BString, i64, Slot)>| {
        slots.sort_by(|a, b| (&a.0, a.1).cmp(&(&b.0, b.1)));
        slots.dedup_by(|later, earlier| later.0 == earlier.0);
        slots.into_iter().map(|(name, _, slot)| (name, slot)).collect()
    };
    Ok(listings.into_iter().map(topmost).collect())
}

pub(super) fn chunks(session: &impl Session, reads: &mut [ChunkRead]) -> Sql<()> {
    const SQL: &str = "SELECT r.n, (SELECT substr(data, r.start::integer + 1, r.len::integer) FROM chunks WHERE id = r.id) \
                       FROM unnest($1, $2, $3) WITH ORDINALITY r(id, start, len, n)";
    if reads.is_empty() {
        return Ok(());
    }
    let query = Query::new(SQL)
        .with_all(reads.iter().map(|read| read.leaf.id.0))
        .with_all(reads.iter().map(|read| read.offset as i64))
        .with_all(reads.iter().map(|read| read.buffer.len() as i64));
    let mut absent = None;
    session.each(query, |row| {
        let read = asked(reads, row)?;
        match get::<Option<&[u8]>>(row, 1)? {
            Some(bytes) if bytes.len() == read.buffer.len() => read.buffer.copy_from_slice(bytes),
            Some(_) => return Err(Fault::Corrupt(format!("chunk {} is too short", read.leaf.id.0))),
            None => absent = Some(read.leaf.id),
        }
        Ok(())
    })?;
    absent.map_or(Ok(()), |id| missing(session, id))
}

pub(super) fn lists(session: &impl Session, ids: &[ChunkId]) -> Sql<Vec<Vec<u8>>> {
    const SQL: &str =
        "SELECT (SELECT data FROM chunks WHERE id = w.id) FROM unnest($1) WITH ORDINALITY w(id, n) ORDER BY n";
    let lists = session.all(Query::new(SQL).with_all(ids.iter().map(|id| id.0)), |row| get::<Option<_>>(row, 0))?;
    lists.into_iter().zip(ids).map(|(list, &id)| list.map_or_else(|| missing(session, id), Ok)).collect()
}

/// Tells a chunk that garbage collection took from one that is lost.
fn missing<T>(session: &impl Session, id: ChunkId) -> Sql<T> {
    match session.one(Query::new("SELECT EXISTS (SELECT FROM branches WHERE sweeps > 0)"), |row| get(row, 0))? {
        true => Err(EXPIRED),
        false => Err(Fault::Corrupt(format!("chunk {} is missing", id.0))),
    }
}

pub(super) fn signatures(session: &impl Session, ids: &[ChunkId]) -> Sql<Vec<SignatureRow>> {
    const SQL: &str = "SELECT first_chunk, last_chunk, data FROM signatures WHERE version = $2 AND last_chunk = ANY (ARRAY ( \
            SELECT s.last_chunk FROM unnest($1) id, LATERAL ( \
                SELECT first_chunk, last_chunk FROM signatures WHERE last_chunk >= id ORDER BY last_chunk LIMIT 1 \
            ) s WHERE first_chunk <= id))";
    session.all(Query::new(SQL).with_all(ids.iter().map(|id| id.0)).with(index::VERSION), |row| {
        Ok(SignatureRow { first: ChunkId(get(row, 0)?), last: ChunkId(get(row, 1)?), data: get(row, 2)? })
    })
}
