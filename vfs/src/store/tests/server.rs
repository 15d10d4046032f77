//! What only PostgreSQL has: schemas, a lock for each branch, and a pool.

use std::process::Command;
use std::thread;

use super::copy::everything;
use super::history::{assert_sound, large, nothing};
use super::*;
use crate::content::NewChunk;
use crate::index::Signature;

/// Runs statements in the schema of the store at `url`, which is made if it is missing.
fn sql(url: &str, statements: &str) -> String {
    let (server, schema) = url.split_once("&schema=").unwrap();
    let script = format!("CREATE SCHEMA IF NOT EXISTS {schema}; SET search_path = {schema}; {statements}");
    let psql = std::env::var("WENTLE_TEST_POSTGRES_BIN").unwrap() + "/psql";
    let output = Command::new(psql).args(["-XqAt", "-c", &script, server]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

#[test]
#[ignore = "needs PostgreSQL; tests/run starts one"]
fn a_schema_that_is_not_ours_or_is_newer_is_left_alone() {
    const TABLES: &str = "SELECT count(*) FROM pg_tables WHERE schemaname = current_schema";
    let [foreign, newer, empty] = [(); 3].map(|()| Place::server().vacant());
    sql(&foreign, "CREATE TABLE entries (name text)");
    assert!(matches!(Store::open(&foreign), Err(StoreError::Foreign { .. })));
    assert!(matches!(Store::memory().unwrap().copy_to(&foreign, |_| {}), Err(StoreError::NotEmpty { .. })));
    assert_eq!(sql(&foreign, TABLES), "1");

    Store::open(&newer).unwrap();
    sql(&newer, "UPDATE wentle_format SET version = 2");
    assert!(matches!(Store::open(&newer), Err(StoreError::Newer { found: 2, supported: 1, .. })));

    sql(&empty, "");
    assert!(matches!(Store::open_existing(&empty), Err(StoreError::Missing { .. })));
    assert_eq!(sql(&empty, TABLES), "0");
    assert_sound(&Store::open(&empty).unwrap());
}

#[test]
#[ignore = "needs PostgreSQL; tests/run starts one"]
fn hosts_that_start_at_once_make_one_store() {
    let url = Place::server().vacant();
    thread::scope(|scope| {
        for host in 0..6 {
            // Each has a pool of its own.
            let url = format!("{url}&application_name=host{host}");
            scope.spawn(move || Call::on(&Store::open(url).unwrap()).write(&format!("/{host}"), "").commit());
        }
    });
    assert_eq!(Store::open(&url).unwrap().log().unwrap().count(), 7);
}

#[test]
#[ignore = "needs PostgreSQL; tests/run starts one"]
fn a_writer_holds_up_only_its_own_branch_even_with_the_same_chunks() {
    let url = Place::server().vacant();
    let open =
        |more: &str| Store::options().lock_timeout(Duration::from_millis(200)).open(format!("{url}{more}")).unwrap();
    let (store, elsewhere) = (open("&pool_size=2"), open(""));
    let fork = store.fork("fork").unwrap();
    let text = "the same\n";
    let chunk = NewChunk {
        hash: Content::from_bytes(text.as_bytes()).hash(),
        data: text.as_bytes(),
        signature: Signature::NONE,
    };
    let slow = store.0.backend.begin(store.0.lineage.id).unwrap();
    slow.put_chunks(&[chunk]).unwrap();
    slow.head(store.0.lineage.id).unwrap();

    Call::on(&fork).write("/f", text).commit();
    for store in [&store, &elsewhere] {
        let mut call = Call::on(store);
        assert_eq!(call.read("/f"), None);
        call.write("/g", "");
        assert!(matches!(call.snapshot.commit(&call.changes, &call.reads), Err(StoreError::Locked { .. })));
    }
    slow.commit().unwrap();
    assert_eq!(sql(&url, "SELECT count(*), count(DISTINCT hash) FROM chunks"), "2|1");

    Call::on(&store).write("/f", text).commit();
    let file = Place::folder();
    let copy = file.vacant();
    store.backup(&copy).unwrap();
    let copy = Store::open(copy).unwrap();
    assert!(everything(&copy) == everything(&store));
    assert_eq!(copy.verify().unwrap().chunks, 1);
}

#[test]
#[ignore = "needs PostgreSQL; tests/run starts one"]
fn branches_that_store_the_same_files_race_each_other_and_the_collector() {
    let store = Store::options().lock_timeout(Duration::from_secs(60)).open(Place::server().vacant()).unwrap();
    let texts = ["a", "b", "c"].map(large);
    let write = |branch: Store| {
        for text in texts.iter().cycle().take(12) {
            loop {
                let mut call = Call::on(&branch);
                let body = Body::File(Content::from_bytes(text.as_bytes()));
                call.changes.put(Key::new(NodeId::ROOT, "f"), Entry::new(call.snapshot.new_id(), body, 0o644, Time(0)));
                match call.snapshot.commit(&call.changes, &call.reads) {
                    Err(StoreError::Expired) => {}
                    outcome => break assert!(matches!(outcome, Ok(Outcome::Committed(_))), "{outcome:?}"),
                }
            }
            assert_eq!(&Call::on(&branch).read("/f").unwrap(), text);
        }
    };
    thread::scope(|scope| {
        let forks = ["x", "y", "z"].map(|name| store.fork(name).unwrap());
        let writers = forks.map(|fork| scope.spawn(|| write(fork)));
        while !writers.iter().all(|writer| writer.is_finished()) {
            store.gc(nothing()).unwrap();
        }
    });
    assert_sound(&store);
    let folder = Place::folder();
    let copy = folder.vacant();
    store.backup(&copy).unwrap();
    assert_sound(&Store::open(copy).unwrap());
}

#[test]
#[ignore = "needs PostgreSQL; tests/run starts one"]
fn stores_on_one_url_share_a_pool_and_a_snapshot_holds_no_connection() {
    let url = Place::server().vacant();
    let name = url.rsplit('=').next().unwrap();
    let pooled = format!("{url}&pool_size=2&application_name={name}");
    let stores: Vec<Store> = (0..16).map(|_| Store::open(&pooled).unwrap()).collect();
    let _waiting = stores[0].fork("leased").unwrap().exclusive_snapshot(Duration::MAX).unwrap();
    thread::scope(|scope| {
        for (index, store) in stores.iter().enumerate() {
            scope.spawn(move || Call::on(store).write(&format!("/{index}"), "text").commit());
        }
    });
    let states = sql(&url, &format!("SELECT state FROM pg_stat_activity WHERE application_name = '{name}'"));
    assert!(["idle", "idle\nidle"].contains(&&*states), "{states}");
}

#[test]
#[ignore = "needs PostgreSQL; tests/run starts one"]
fn damage_is_an_error_and_verify_finds_it() {
    for (damage, problem) in [
        ("DELETE FROM chunks", "is missing"),
        ("UPDATE chunks SET data = 'tex'", "does not match"),
        ("UPDATE chunks SET data = 'next'", "does not match"),
        ("UPDATE entries SET entry = 'x'", "is unreadable"),
        ("DROP TABLE entries", "does not exist"),
    ] {
        let url = Place::server().vacant();
        let store = Store::open(&url).unwrap();
        Call::on(&store).write("/f", "text").commit();
        sql(&url, damage);
        let read = || store.snapshot()?.lookup(NodeId::ROOT, b"f")?.unwrap().content().unwrap().to_vec();
        assert!(matches!(read(), Err(StoreError::Corrupt { .. })), "{damage}");
        assert!(store.verify().unwrap().problems.iter().any(|found| found.contains(problem)), "{damage}");
    }
    let url = Place::server().vacant();
    let store = Store::open(&url).unwrap();
    sql(&url, "ALTER SEQUENCE commit_numbers RESTART");
    assert_eq!(
        store.verify().unwrap().problems,
        ["the database: the sequence commit_numbers is behind the numbers in use"]
    );
}
