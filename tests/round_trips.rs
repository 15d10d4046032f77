//! The queries that calls send to a real PostgreSQL, counted at a proxy. Each answer is compared with SQLite's.

#[path = "support/proxy.rs"]
mod proxy;

use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use proxy::{Proxy, Traffic};
use tempfile::TempDir;
use wentle::{Hook, Mount, Proposal, Shell, ShellBuilder, StopKind, Store, Verdict};

const TOP: &[u8] = b"/home/agent/t";

/// One folder, imported into both kinds of store.
struct Twins {
    proxy: Proxy,
    /// The store in PostgreSQL, by way of the proxy.
    url: String,
    sqlite: Store,
    folder: TempDir,
}

impl Twins {
    fn new(name: &str, fill: impl FnOnce(&Path)) -> Twins {
        let (proxy, folder) = (Proxy::start(Duration::ZERO), tempfile::tempdir().unwrap());
        fill(folder.path());
        let url = format!("{}&schema=trips_{name}_{}", proxy.url(), std::process::id());
        let twins = Twins { proxy, url, sqlite: Store::memory().unwrap(), folder };
        twins.import(&twins.sqlite);
        twins.import(&twins.open());
        twins
    }

    /// `width` directories of `width` directories of `width` files. One in each of the last has the word `needle`.
    fn of_width(name: &str, width: usize) -> Twins {
        Twins::new(&format!("{name}{width}"), |top| {
            for (a, b) in (0..width * width).map(|n| (n / width, n % width)) {
                let dir = top.join(format!("a{a}/b{b}"));
                fs::create_dir_all(&dir).unwrap();
                for c in 0..width {
                    let word = if c == 1 { "needle" } else { "hay" };
                    fs::write(dir.join(format!("{c}.txt")), format!("file {a} {b} {c}\n{word}\n")).unwrap();
                }
            }
        })
    }

    fn import(&self, store: &Store) {
        store.import(self.folder.path(), TOP, "test", |_| {}).unwrap();
    }

    /// The store with nothing cached.
    fn open(&self) -> Store {
        Store::open(&self.url).unwrap()
    }

    /// Runs a call on `store` and on SQLite, and checks that both say, read and change the same.
    #[track_caller]
    fn run_on(&self, store: Store, call: &str, set_up: impl Fn(ShellBuilder) -> ShellBuilder) -> Traffic {
        let [mut remote, mut local] = [store, self.sqlite.clone()].map(|store| {
            let builder = Shell::builder(store).cwd(TOP).max_output(0).now(SystemTime::UNIX_EPOCH);
            set_up(builder.timeout(Duration::from_secs(300))).build().unwrap()
        });
        let summary = |shell: &mut Shell| {
            let outcome = shell.run(call).unwrap();
            assert_eq!((outcome.status(), outcome.stderr()), (0, &b""[..]), "{call}: {}", outcome.text());
            let changed: Vec<_> = outcome.changes().iter().map(|change| change.path()).collect();
            format!("{}\n{:?}\n{changed:?}", outcome.text(), outcome.reads())
        };
        let (answer, traffic) = self.proxy.watch(|| summary(&mut remote));
        assert!(answer == summary(&mut local), "{call}: the stores differ");
        traffic
    }

    #[track_caller]
    fn run(&self, call: &str) -> Traffic {
        self.run_on(self.open(), call, |builder| builder)
    }
}

/// Checks the queries of each piece of work on a tree of 27 files in 12 directories, and one of 2,197 in 182. Batches
/// start small and grow, which is what the larger one may add.
fn assert_flat(name: &str, work: impl Fn(&Twins) -> Vec<(&'static str, Traffic)>) {
    let [small, large] = [3, 13].map(|width| work(&Twins::of_width(name, width)));
    let counts = small.iter().zip(large).map(|((name, small), (_, large))| (*name, small.queries, large.queries));
    let counts = counts.inspect(|count| println!("{count:?}"));
    let excessive = Vec::from_iter(counts.filter(|&(_, small, large)| !(1..=30).contains(&small) || large > small + 6));
    assert!(excessive.is_empty(), "{excessive:?}");
}

#[test]
#[ignore = "needs PostgreSQL; tests/run starts one"]
fn the_queries_of_a_call_do_not_grow_with_each_file() {
    let calls = [
        "find . -name '*.txt'",
        "grep -rn needle .",
        "grep -rc file .",
        "grep -rvl hay .",
        "rg -n needle",
        "ls -R",
        "ls -Rr",
        "tree",
        "du -a",
        "echo */*/*.txt",
        "echo */*/1.txt",
        "shopt -s globstar; echo **",
        "cat */*/*",
        "wc -l */*/*",
        "tail -qn 1 */*/*",
        "cat */*/* > /tmp/all",
        "find . -type f | xargs grep needle",
        "find . -type f -exec grep needle {} \\;",
        "for f in */*/*; do read -r line < $f; echo $line; done",
        "tar c a* | cksum",
        "cp -r . /tmp/copy",
        "for f in /tmp/copy/*/*/*; do echo more >> $f; done",
        "diff -r . /tmp/copy | cksum",
        "sed -i s/file/edited/ */*/*",
        "chmod -R go= /tmp/copy",
        "rm -r /tmp/copy",
    ];
    assert_flat("calls", |twins| calls.map(|call| (call, twins.run(call))).into());
}

#[test]
#[ignore = "needs PostgreSQL; tests/run starts one"]
fn nor_do_those_of_history_and_transfers() {
    assert_flat("history", |twins| {
        let imported = twins.open().head().unwrap();
        twins.run("sed -i s/file/edited/ */*/*");
        let watch = |work: &dyn Fn(&Store)| {
            let store = twins.open();
            twins.proxy.watch(|| work(&store)).1
        };
        let last_diff = |store: &Store| store.log().unwrap().next().unwrap().unwrap().diff().unified().unwrap();
        let patch = last_diff(&twins.sqlite);
        let diff = |store: &Store| store.at(imported).unwrap().diff(store).unwrap().unified().unwrap();
        let out = tempfile::tempdir().unwrap();
        let counts = vec![
            ("log", watch(&|store| assert!(last_diff(store) == patch))),
            ("diff", watch(&|store| assert!(diff(store) == patch))),
            ("export", watch(&|store| drop(store.export(TOP, out.path(), |_| {}).unwrap()))),
            ("import again", watch(&|store| twins.import(store))),
        ];
        assert_eq!(fs::read_to_string(out.path().join("a2/b2/1.txt")).unwrap(), "edited 2 2 1\nneedle\n");
        counts
    });
}

/// `count` lines of 20 bytes, none like any of another `file`.
fn lines(file: usize, count: usize) -> String {
    (0..count).map(|line| format!("{file:06} line {line:07}\n")).collect()
}

#[test]
#[ignore = "needs PostgreSQL; tests/run starts one"]
fn content_travels_only_if_it_may_match_and_only_once() {
    let twins = Twins::new("sieve", |top| {
        for file in 0..100 {
            let text = lines(file, if file % 10 == 0 { 10_000 } else { 1000 });
            fs::write(top.join(file.to_string()), text + if file % 33 == 1 { "needle\n" } else { "" }).unwrap();
        }
    });
    let rare = twins.run("grep -r needle .");
    assert!(rare.bytes < 300_000, "{rare:?}");
    let store = twins.open();
    let [first, second] = [(); 2].map(|()| twins.run_on(store.clone(), "cat * | cksum", |builder| builder));
    assert!((3_800_000..4_000_000).contains(&first.bytes) && second.bytes < 50_000, "{first:?} {second:?}");
}

#[test]
#[ignore = "needs PostgreSQL; tests/run starts one"]
fn a_large_file_is_read_ahead_as_far_as_that_pays() {
    // Some 300 chunks, under two levels of lists.
    let twins = Twins::new("large", |top| fs::write(top.join("log"), lines(0, 1_000_000)).unwrap());
    for call in ["cat log | wc -c", "grep -c 0999999 log", "! grep needle log"] {
        let traffic = twins.run(call);
        assert!(traffic.queries < 30, "{call}: {traffic:?}");
    }
    for call in ["head -n 1 log", "tail -n 1 log", "sed -n '500000{p;q}' log", "! grep needle log"] {
        let traffic = twins.run(call);
        assert!(traffic.bytes < 1_500_000, "{call}: {traffic:?}");
    }
    for megabytes in [0, 1] {
        let store = Store::open(format!("{}&cache_size={megabytes}", twins.url)).unwrap();
        twins.run_on(store, "cksum log; grep -c 0999999 log", |builder| builder);
    }
}

#[test]
#[ignore = "needs PostgreSQL; tests/run starts one"]
fn a_large_directory_is_not_listed_for_the_sake_of_some_names() {
    let twins = Twins::new("wide", |top| (0..60_000).for_each(|n| fs::write(top.join(n.to_string()), "").unwrap()));
    twins.run("mkdir -p z/{1..50}/{1..3}");
    let (names, all) = (twins.run("cat {1..100}"), twins.run("find"));
    assert!(names.bytes < all.bytes / 2, "{names:?} {all:?}");
    // There are more entries than a call's cache holds.
    assert!(all.queries < 15, "{all:?}");
}

#[test]
#[ignore = "needs PostgreSQL; tests/run starts one"]
fn what_is_read_ahead_stays_hidden() {
    let twins = Twins::of_width("hidden", 3);
    let call = "cat */*/*; grep -r needle .; find; ! cat a1/b1/1.txt 2> /dev/null";
    twins.run_on(twins.open(), call, |builder| builder.mount(Mount::at("/home/agent/t/a1").hidden()));
}

/// Makes a call of its own just before each commit.
struct Rival(Store, String);

impl Hook for Rival {
    fn before_commit(&self, _: &Proposal) -> Verdict {
        assert_eq!(Shell::builder(self.0.clone()).build().unwrap().run(&self.1).unwrap().text(), "");
        Verdict::Allow
    }
}

#[test]
#[ignore = "needs PostgreSQL; tests/run starts one"]
fn what_is_read_ahead_causes_no_conflict() {
    let twins =
        Twins::new("rival", |top| (1..=30).for_each(|n| fs::write(top.join(n.to_string()), lines(n, 1)).unwrap()));
    for (file, stop) in [(25, None), (15, Some(StopKind::Conflict))] {
        let rival = Rival(twins.open(), format!("echo changed > t/{file}"));
        let mut shell = Shell::builder(twins.open()).cwd(TOP).reruns(false).hook(rival).build().unwrap();
        let outcome = shell.run(format!("cat {{1..20}} > /tmp/{file}")).unwrap();
        assert_eq!(outcome.stopped().map(|stop| stop.kind()), stop);
    }
}

#[test]
#[ignore = "needs PostgreSQL; tests/run starts one"]
fn a_known_path_takes_one_query_and_a_wrong_guess_does_no_harm() {
    let twins = Twins::of_width("paths", 3);
    let store = twins.open();
    let run = |call| twins.run_on(store.clone(), call, |builder| builder).queries;
    run("cat a1/b1/1.txt");
    // The branch's head, and the path.
    assert_eq!(run("cat a1/b1/1.txt"), 2);
    twins.run("mv a1 old; mv a2 a1; rm -r a1/b2; ln -s ../old/b0 a1/b2");
    run("cat a1/b1/1.txt a1/b2/1.txt old/b1/1.txt");
}
