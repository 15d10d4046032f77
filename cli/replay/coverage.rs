//! `wentle replay --check`: holds the report on each case to what the case does when it runs.

use std::collections::HashSet;
use std::io::{self, Write};

use wentle::check::{Fact, Report, Verdict};
use wentle::{Access, Effect, Exposure, Reach, Shell};
use wentle_commands::common::charset::Charset;
use wentle_vfs::path;

use super::cases::Topic;
use super::fixture::{Fixture, Kind};
use super::stage::{Command, Played, Stage, Watch};
use crate::error::{Error, Result};

/// Where the fixture is.
const HOME: &[u8] = b"/home/agent";
/// A word whose value the check cannot know.
const HIDDEN: &str = "\"$(:)\"";
/// How many commands of a case, and how many of their arguments, are checked once more with that argument hidden.
const MOST_HIDDEN: usize = 6;

#[derive(Default)]
struct Tally {
    cases: usize,
    complete: usize,
    verdicts: [usize; 4],
    /// The cases that wrote nothing.
    harmless: usize,
    hidden: usize,
    faults: usize,
}

const VERDICTS: [Verdict; 4] = [Verdict::ReadOnly, Verdict::Writes, Verdict::Unknown, Verdict::Refused];

pub fn run(topics: &[Topic], fixture: &Fixture) -> Result<u8> {
    let mut stage = Stage::new(fixture, Watch::Commands)?;
    let (shell, mut tally, out) = (stage.shell()?, Tally::default(), &mut io::stdout().lock());
    let mut tried = HashSet::new();
    for (topic, case) in topics.iter().flat_map(|topic| topic.cases.iter().map(move |case| (topic, case))) {
        let (report, played) = (shell.check(&case.call), stage.play(&case.call)?);
        let mut faults = uncovered(&report, &played, fixture);
        for command in played.commands.iter().take(MOST_HIDDEN).filter(|command| tried.insert(outline(command))) {
            faults.extend(lost_by_hiding(&shell, command, &mut tally.hidden));
        }
        faults.dedup();
        for fault in &faults {
            writeln!(out, "UNCOVERED {}/{}: {fault}", topic.name, case.name).map_err(Error::Output)?;
        }
        tally.add(&report, &played, faults.len());
    }
    tally.print(out).map_err(Error::Output)?;
    Ok(u8::from(tally.faults > 0))
}

impl Tally {
    fn add(&mut self, report: &Report, played: &Played, faults: usize) {
        self.cases += 1;
        self.complete += usize::from(report.is_complete());
        self.harmless += usize::from(writes(played).next().is_none());
        self.faults += faults;
        for (count, verdict) in self.verdicts.iter_mut().zip(VERDICTS) {
            *count += usize::from(report.verdict() == verdict);
        }
    }

    fn print(&self, out: &mut impl Write) -> io::Result<()> {
        let verdicts = VERDICTS.map(Verdict::name).into_iter().zip(self.verdicts);
        for (name, count) in verdicts.chain([("complete", self.complete), ("wrote nothing", self.harmless)]) {
            writeln!(out, "{name}: {count} ({:.1}%)", 100.0 * count as f64 / self.cases.max(1) as f64)?;
        }
        writeln!(out, "{} cases, {} calls with an argument hidden, {} uncovered", self.cases, self.hidden, self.faults)
    }
}

/// Each path that the run changed or had leave to change.
fn writes(played: &Played) -> impl Iterator<Item = &[u8]> {
    let granted = played.effects.iter().filter(|effect| effect.access() == Access::Write).map(Effect::path);
    granted
        .filter(|path| !path.starts_with(b"/dev/"))
        .chain(played.outcome.changes().iter().map(|change| change.path()))
}

/// What the run did that the report neither names nor calls unknown.
fn uncovered(report: &Report, played: &Played, fixture: &Fixture) -> Vec<String> {
    let facts = || report.findings().iter().map(|finding| finding.fact());
    if facts().any(|fact| matches!(fact, Fact::Unknown(_))) {
        return Vec::new();
    }
    let mut faults = Vec::new();
    if report.is_read_only() && !(played.changes.is_empty() && played.outcome.changes().is_empty()) {
        faults.push("a read-only call changed files".to_owned());
    }
    for Command { name, .. } in played.commands.iter().filter(|command| !command.name.is_empty()) {
        let names = |fact: &Fact| match fact {
            Fact::Program(named) | Fact::Builtin(named) | Fact::Function(named) => named == name,
            Fact::Refused(reason) => reason.contains(&format!("`{name}`")),
            _ => false,
        };
        faults.extend((!facts().any(names)).then(|| format!("runs {name}")));
    }
    let effects = facts().filter_map(|fact| if let Fact::Path(effect) = fact { Some(effect) } else { None });
    let effects: Vec<_> = effects.flat_map(|effect| through_links(effect, fixture)).collect();
    let reads = played.outcome.reads().iter().filter(|read| read.exposure() != Exposure::Listed);
    let accesses =
        reads.map(|read| (Access::Read, read.path())).chain(writes(played).map(|path| (Access::Write, path)));
    for (access, path) in accesses {
        let is_unknown = facts().any(|fact| matches!(fact, Fact::UnknownPath(unknown, _) if *unknown == access));
        if !is_unknown && !effects.iter().any(|effect| effect.covers(access, path)) {
            faults.push(Fact::Path(Effect::new(access, Reach::Path, path)).to_string());
        }
    }
    faults
}

/// An effect, and what it comes to by way of each link of the fixture that is on its path or in its subtree.
fn through_links(effect: &Effect, fixture: &Fixture) -> Vec<Effect> {
    let mut effects = vec![effect.clone()];
    for item in fixture.items.iter().filter(|item| item.node.kind == Kind::Link) {
        let link = path::join(HOME, &item.path);
        let is_inside = effect.reach() == Reach::Subtree && path::is_within(&link, effect.path());
        if let Some(rest) = path::strip_prefix(effect.path(), &link).or(is_inside.then_some(b"")) {
            let target = path::join(&path::join(path::parent(&link), &item.node.content), rest);
            effects.push(Effect::new(effect.access(), effect.reach(), path::normalize(&target)));
        }
    }
    effects
}

/// A command's name and options, and where its other arguments stand.
fn outline(command: &Command) -> (String, Vec<Vec<u8>>) {
    let option = |word: &Vec<u8>| if word.starts_with(b"-") { word.clone() } else { Vec::new() };
    (command.name.clone(), command.args.iter().map(option).collect())
}

/// Hides each argument of a command in turn, wholly and but for its first byte. Whatever the report on the command says,
/// that on such a call has to say too, or call unknown.
fn lost_by_hiding(shell: &Shell, command: &Command, count: &mut usize) -> Vec<String> {
    let quote = |word: &[u8]| Charset::Utf8.quote_always(word);
    let words: Vec<_> =
        [quote(command.name.as_bytes())].into_iter().chain(command.args.iter().map(|arg| quote(arg))).collect();
    let plain = shell.check(words.join(" "));
    let mut faults = Vec::new();
    for (index, argument) in command.args.iter().enumerate().take(MOST_HIDDEN) {
        let start = argument.get(..1).filter(|start| start.is_ascii()).unwrap_or_default();
        for hidden in [HIDDEN.to_owned(), quote(start) + HIDDEN] {
            let call = [&words[..=index], &[hidden], &words[index + 2..]].concat().join(" ");
            let report = shell.check(&call);
            let lost = plain.findings().iter().map(|finding| finding.fact()).find(|fact| !allows_for(&report, fact));
            faults.extend(lost.map(|fact| format!("{call} leaves out: {fact}")));
            *count += 1;
        }
    }
    faults
}

fn allows_for(report: &Report, wanted: &Fact) -> bool {
    let access = match wanted {
        Fact::Refused(_) => return true,
        Fact::Path(effect) => Some(effect.access()),
        Fact::UnknownPath(access, _) => Some(*access),
        _ => None,
    };
    report.findings().iter().any(|finding| match finding.fact() {
        Fact::Unknown(_) | Fact::Refused(_) => true,
        Fact::UnknownPath(unknown, _) => access == Some(*unknown) || access == Some(Access::List),
        fact => fact == wanted,
    })
}
