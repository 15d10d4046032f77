//! The host's side of a knowledge-base assistant: four kinds of access, approval of each diff, an audit and undo.
//!
//! ```sh
//! cargo run --example knowledge_base -- docs /tmp/assistant support
//! ```
//!
//! Each line that you type stands for a call from the model, and `undo` takes back the last one that wrote. Run it
//! twice at once, as `support` and as `manager`, for two agents on one store.

#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "this is a host, which has files of its own")]

#[cfg(test)]
mod tests;

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, process};

use bstr::ByteSlice;
use wentle::{Exposure, Hook, Mount, Outcome, Proposal, Rule, Shell, Store, Verdict};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Shows a call's whole diff to a person, before any of it is kept.
struct Approval<F>(F);

impl<F: Fn(&[u8]) -> bool + Send + Sync> Hook for Approval<F> {
    fn before_commit(&self, proposal: &Proposal) -> Verdict {
        match proposal.diff().unified() {
            Ok(diff) if self.0(&diff) => Verdict::Allow,
            Ok(_) => Verdict::deny("the user said no"),
            Err(error) => Verdict::deny(error.to_string()),
        }
    }
}

struct Assistant {
    shell: Shell,
    actor: String,
    audit: File,
    /// Where the shell's directory, variables and functions are kept.
    state: PathBuf,
}

impl Assistant {
    /// Starts `actor` where it left off. All that lasts is in the folder `data`.
    fn open(
        docs: &Path,
        data: &Path,
        actor: &str,
        ask: impl Fn(&[u8]) -> bool + Send + Sync + 'static,
    ) -> Result<Self> {
        fs::create_dir_all(data)?;
        let for_the_manager = Rule::writable().for_actor("manager");
        let mut shell = Shell::builder(Store::open(data.join("store.db"))?)
            .mount(Mount::host("/docs", docs).guide("The product manual"))
            .mount(Mount::at("/memory").guide("What you have learned"))
            .mount(Mount::at("/log").append_only().guide("One line for each thing you did"))
            .mount(Mount::at("/private").hidden().rule(for_the_manager).guide("Not for customers"))
            .actor(actor)
            .hook(Approval(ask))
            // After a conflict the model should try again, and not the person be asked twice.
            .reruns(false)
            .build()?;
        let state = data.join(format!("{actor}.state"));
        if state.exists() {
            shell.restore_state(&fs::read(&state)?)?;
        }
        let audit = File::options().create(true).append(true).open(data.join("audit.tsv"))?;
        Ok(Self { shell, actor: actor.into(), audit, state })
    }

    /// Runs one of the model's calls, and gives the text to send back to it.
    fn call(&mut self, command: &str) -> Result<String> {
        let outcome = self.shell.run(command)?;
        self.note_what_was_shown(&outcome)?;
        let next = self.state.with_extension("next");
        fs::write(&next, self.shell.save_state())?;
        fs::rename(next, &self.state)?;
        Ok(outcome.text())
    }

    /// One line a file: the actor, the commit that was read, the file's version and its path.
    fn note_what_was_shown(&mut self, outcome: &Outcome) -> io::Result<()> {
        for read in outcome.reads().iter().filter(|read| read.exposure() == Exposure::Shown) {
            if let Some((commit, version)) = outcome.snapshot().zip(read.version()) {
                let line = format!("{}\t{commit}\t{version}\t{}\n", self.actor, read.path().escape_bytes());
                self.audit.write_all(line.as_bytes())?;
            }
        }
        Ok(())
    }

    /// Takes back this actor's last call that wrote, whatever the others have done since.
    fn undo(&self) -> Result<u64> {
        let store = self.shell.store();
        for commit in store.log()? {
            let commit = commit?;
            if commit.actor() == self.actor {
                store.undo(commit.number(), &self.actor)?;
                return Ok(commit.number());
            }
        }
        Err("there is nothing to undo".into())
    }
}

fn read_line(prompt: &str) -> Option<String> {
    eprint!("{prompt}");
    io::stdin().lines().next()?.ok()
}

fn main() -> Result<()> {
    let [docs, data, actor] = &env::args().skip(1).collect::<Vec<_>>()[..] else {
        eprintln!("usage: knowledge_base DOCS_FOLDER DATA_FOLDER ACTOR");
        process::exit(2);
    };
    let ask = |diff: &[u8]| read_line(&format!("{}keep this? [y/N] ", diff.as_bstr())).is_some_and(|it| it == "y");
    let mut assistant = Assistant::open(docs.as_ref(), data.as_ref(), actor, ask)?;
    // `tool_definition().anthropic_json()` and its kin give this in the form that a model's API takes.
    println!("{}", assistant.shell.tool_definition().description());
    while let Some(line) = read_line("model> ") {
        match (line == "undo").then(|| assistant.undo()) {
            Some(Ok(commit)) => println!("undid commit {commit}"),
            Some(Err(error)) => println!("{error}"),
            None => print!("{}", assistant.call(&line)?),
        }
    }
    Ok(())
}
