//! `wentle replay`: runs recorded cases, and compares each with what the real tools did.

mod builtin_options;
pub mod cases;
mod coverage;
mod fixture;
mod formatted;
mod home;
mod lines;
pub mod options;
mod recording;
pub mod serve;
mod stage;
mod verdict;

use std::io::{self, Write};
use std::num::NonZero;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use cases::{Case, Topic};
use fixture::Fixture;
use options::OptionsUsed;
use stage::{Stage, Watch};
use verdict::Verdict;
use wentle::Store;

use crate::args::ReplayArgs;
use crate::error::{Error, Result};

#[derive(Default)]
struct Tally {
    passed: usize,
    pinned: usize,
    failed: usize,
}

/// What each case is put through.
#[derive(Clone, Copy)]
enum Trial<'a> {
    /// Its call is compared with its recording, and the options that it uses may be noted.
    Recorded(Option<&'a OptionsUsed>),
    Formatted,
}

pub fn run(args: &ReplayArgs) -> Result<u8> {
    let topics = cases::read_topics(&args.folder, &args.topics)?;
    let fixture = Fixture::read(&args.folder.join("fixture.txt"))?;
    if args.check {
        return coverage::run(&topics, &fixture);
    }
    let cases: Vec<&Case> = topics.iter().flat_map(|topic| &topic.cases).collect();
    let used = OptionsUsed::default();
    let trial = if args.formatted { Trial::Formatted } else { Trial::Recorded(args.options.then_some(&used)) };
    let store = args.db.as_deref().map(|db| stage::create_at(db, &fixture)).transpose()?;
    let verdicts = judge_all(&cases, &fixture, store.as_ref(), trial, args.fail_fast)?;
    let untested = match args.options {
        true => used.missing(Stage::new(&fixture, Watch::Nothing)?.shell()?, &args.topics)?,
        false => Vec::new(),
    };
    let total = print(&mut io::stdout().lock(), &topics, verdicts, &untested).map_err(Error::Output)?;
    Ok(u8::from(total.failed > 0))
}

/// Shares the cases out among the cores, and gives their verdicts in order.
fn judge_all(
    cases: &[&Case],
    fixture: &Fixture,
    store: Option<&Store>,
    trial: Trial<'_>,
    fails_fast: bool,
) -> Result<Vec<Verdict>> {
    let next = AtomicUsize::new(0);
    let work = || -> Result<Vec<(usize, Verdict)>> {
        let watch = if matches!(trial, Trial::Recorded(Some(_))) { Watch::Commands } else { Watch::Nothing };
        let mut stage = match store {
            Some(store) => Stage::on(store.clone(), fixture, watch)?,
            None => Stage::new(fixture, watch)?,
        };
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let mine = indices.map_while(|index| Some((index, cases.get(index)?)));
        let verdicts = mine.map(|(index, case)| (index, judge(case, &mut stage, fixture, trial)));
        let end_early = |(_, verdict): &(usize, Verdict)| {
            if fails_fast && matches!(verdict, Verdict::Failed(_)) {
                next.store(cases.len(), Ordering::Relaxed);
            }
        };
        Ok(verdicts.inspect(end_early).collect())
    };
    let cores = thread::available_parallelism().map_or(1, NonZero::get).min(cases.len());
    let shares: Result<Vec<_>> = thread::scope(|scope| {
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        workers.into_iter().map(|worker| worker.join().unwrap_or_else(|panic| panic::resume_unwind(panic))).collect()
    });
    let mut verdicts: Vec<_> = shares?.into_iter().flatten().collect();
    verdicts.sort_by_key(|&(index, _)| index);
    Ok(verdicts.into_iter().map(|(_, verdict)| verdict).collect())
}

fn judge(case: &Case, stage: &mut Stage<'_>, fixture: &Fixture, trial: Trial<'_>) -> Verdict {
    let attempt = || match trial {
        Trial::Recorded(used) => judge_recorded(case, stage, fixture, used),
        Trial::Formatted => formatted::judge(case, stage, fixture),
    };
    match panic::catch_unwind(AssertUnwindSafe(attempt)) {
        Ok(Ok(verdict)) => verdict,
        Ok(Err(error)) => Verdict::Failed(format!("{error}\n")),
        Err(panic) => {
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            Verdict::Failed(format!("panicked: {}\n", message.unwrap_or("no message")))
        }
    }
}

fn judge_recorded(
    case: &Case,
    stage: &mut Stage<'_>,
    fixture: &Fixture,
    used: Option<&OptionsUsed>,
) -> Result<Verdict> {
    let played = stage.play(&case.call)?;
    let verdict = verdict::judge(case, &played, fixture);
    if let (Verdict::Exact, Some(used)) = (&verdict, used) {
        used.add(&played.commands);
    }
    Ok(verdict)
}

/// Prints each failure, then the counts by topic, then the total.
fn print(out: &mut impl Write, topics: &[Topic], verdicts: Vec<Verdict>, untested: &[String]) -> io::Result<Tally> {
    let mut verdicts = verdicts.into_iter();
    let tallies: Vec<_> =
        topics.iter().map(|topic| print_failures(out, topic, &mut verdicts)).collect::<Result<_, _>>()?;
    for option in untested {
        writeln!(out, "UNTESTED {option}: no case or shape that passes uses this option")?;
    }
    let mut total = Tally { failed: untested.len(), ..Tally::default() };
    for (topic, Tally { passed, pinned, failed }) in topics.iter().zip(tallies) {
        writeln!(out, "{}: {} exact, {pinned} pinned, {failed} wrong", topic.name, passed - pinned)?;
        total = Tally { passed: total.passed + passed, pinned: total.pinned + pinned, failed: total.failed + failed };
    }
    writeln!(out, "{} passed, {} failed", total.passed, total.failed)?;
    Ok(total)
}

fn print_failures(out: &mut impl Write, topic: &Topic, verdicts: impl Iterator<Item = Verdict>) -> io::Result<Tally> {
    let mut tally = Tally { failed: topic.orphans.len(), ..Tally::default() };
    for (case, verdict) in topic.cases.iter().zip(verdicts) {
        tally.pinned += usize::from(matches!(verdict, Verdict::Pinned));
        let Verdict::Failed(why) = verdict else {
            tally.passed += 1;
            continue;
        };
        tally.failed += 1;
        writeln!(out, "FAILED {}/{}\n  $ {}", topic.name, case.name, case.call.replace('\n', "\n    "))?;
        why.lines().try_for_each(|line| writeln!(out, "  {line}"))?;
    }
    for name in &topic.orphans {
        writeln!(out, "FAILED {}/{name}\n  this recording has no case: run record.py", topic.name)?;
    }
    Ok(tally)
}
