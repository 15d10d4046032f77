//! Times calls on PostgreSQL from inside one process, as a host of many agents makes them, and prints Markdown.
//!
//! `python3 -m bench --parts postgres` runs it beside a throw-away server.

#[path = "../tests/support/proxy.rs"]
mod proxy;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};

use clap::Parser;
use proxy::{Proxy, server_url};
use wentle::{Shell, Store};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const CORPUS: &str = "/home/agent/corpus";
const LATENCY: Duration = Duration::from_millis(1);
const AGENTS: [usize; 3] = [1, 8, 64];
const CONNECTIONS: usize = 8;

#[derive(Parser)]
struct Args {
    /// The folder that the calls work on.
    corpus: PathBuf,
    /// A SQLite store that has it already.
    sqlite: PathBuf,
    /// How many runs each time is the median of.
    rounds: usize,
    /// How long each number of agents works.
    seconds: f64,
    /// A name and a text for each call.
    calls: Vec<String>,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let (near, far) = (server_url(), Proxy::start(LATENCY));
    load(&args.corpus, &near)?;
    calls(&args, &near, &far)?;
    agents(Duration::from_secs_f64(args.seconds), &near, far.url())
}

fn load(corpus: &Path, url: &str) -> Result<()> {
    let start = Instant::now();
    Store::open(url)?.import(corpus, CORPUS, "bench", |_| {})?;
    println!("The import into PostgreSQL takes {:.1} s.\n", start.elapsed().as_secs_f64());
    Ok(())
}

fn shell(store: Store) -> Result<Shell> {
    Ok(Shell::builder(store).cwd(CORPUS).max_output(0).timeout(Duration::from_secs(600)).build()?)
}

/// The time and the output of a call that has to succeed.
fn timed(shell: &mut Shell, call: &str) -> Result<(Duration, String)> {
    let start = Instant::now();
    let outcome = shell.run(call)?;
    let time = start.elapsed();
    if outcome.status() == 0 { Ok((time, outcome.text())) } else { Err(format!("{call}: {}", outcome.text()).into()) }
}

fn calls(args: &Args, near: &str, far: &Proxy) -> Result<()> {
    println!("| call | SQLite, ms | first, ms | again, ms | first at +1 ms | again at +1 ms | queries | MB sent |");
    println!("| --- |{}", " --: |".repeat(7));
    for [name, call] in args.calls.as_chunks().0 {
        let mut local = shell(Store::open(&args.sqlite)?)?;
        let (_, expected) = timed(&mut local, call)?;
        let checked = |shell: &mut Shell| match timed(shell, call)? {
            (time, text) if text == expected => Result::Ok(time),
            _ => Err(format!("{call}: the output is not that of SQLite").into()),
        };
        let (mut columns, mut traffic) = (<[Vec<Duration>; 5]>::default(), None);
        for _ in 0..args.rounds.max(1) {
            let (mut close, mut distant) = (shell(Store::open(near)?)?, shell(Store::open(far.url())?)?);
            let (first_distant, seen) = far.watch(|| checked(&mut distant));
            let (first, again) = (checked(&mut close)?, checked(&mut close)?);
            let times = [checked(&mut local)?, first, again, first_distant?, checked(&mut distant)?];
            columns.iter_mut().zip(times).for_each(|(column, time)| column.push(time));
            traffic = Some(seen);
        }
        let times = columns.map(|mut times| {
            times.sort();
            format!("{:.1}", 1000.0 * times[times.len() / 2].as_secs_f64())
        });
        let traffic = traffic.map(|seen| format!("{} | {:.1}", seen.queries, seen.bytes as f64 / 1e6));
        println!("| {} | {} | {} |", name.replace('|', "\\|"), times.join(" | "), traffic.unwrap_or_default());
    }
    println!();
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum Work {
    Reading,
    WritingOneBranch,
    WritingBranchEach,
}

impl Work {
    const ALL: [(Work, &str); 3] = [
        (Work::Reading, "reading"),
        (Work::WritingOneBranch, "writing, one branch"),
        (Work::WritingBranchEach, "writing, a branch each"),
    ];

    /// The `turn`th call of the agent called `name`. Each write stores a new chunk.
    fn call(self, name: &str, turn: usize) -> String {
        match self {
            Work::Reading => format!("head -n 20 small/{}.txt", turn % 400),
            _ => format!("echo {name} {turn} > /tmp/{name}"),
        }
    }
}

fn agents(time: Duration, near: &str, far: &str) -> Result<()> {
    println!("| calls a second, on {CONNECTIONS} connections | added latency | 1 agent | 8 agents | 64 agents |");
    println!("| --- |{}", " --: |".repeat(4));
    for (work, name) in Work::ALL {
        for (latency, url) in [(Duration::ZERO, near), (LATENCY, far)] {
            let store = Store::open(format!("{url}&pool_size={CONNECTIONS}"))?;
            let run =
                |count| rate(&store, work, &format!("{}-{}-{count}", work as u8, latency.as_millis()), count, time);
            let rates = AGENTS.into_iter().map(|count| Ok(format!("{:.0}", run(count)?)));
            println!("| {name} | {} ms | {} |", latency.as_millis(), rates.collect::<Result<Vec<_>>>()?.join(" | "));
        }
    }
    Ok(())
}

/// The calls a second of `count` agents together, each a shell on a thread of its own.
fn rate(store: &Store, work: Work, label: &str, count: usize, time: Duration) -> Result<f64> {
    let agent = |number| {
        let name = format!("agent-{label}-{number}");
        Ok((shell(if work == Work::WritingBranchEach { store.fork(&name)? } else { store.clone() })?, name))
    };
    let agents = (0..count).map(agent).collect::<Result<Vec<_>>>()?;
    let ready = Barrier::new(count + 1);
    let live = |(mut shell, name): (Shell, String)| {
        // The first call opens connections and prepares statements.
        let warmed = timed(&mut shell, &work.call(&name, 0));
        ready.wait();
        warmed?;
        let (start, mut turns) = (Instant::now(), 0);
        while start.elapsed() < time {
            turns += 1;
            timed(&mut shell, &work.call(&name, turns))?;
        }
        Result::Ok(turns)
    };
    thread::scope(|scope| {
        let threads: Vec<_> = agents.into_iter().map(|agent| scope.spawn(|| live(agent))).collect();
        ready.wait();
        let start = Instant::now();
        let turns = threads.into_iter().map(|thread| thread.join().expect("no agent panics")).sum::<Result<usize>>()?;
        Ok(turns as f64 / start.elapsed().as_secs_f64())
    })
}
