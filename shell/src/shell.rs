//! The shell that a host holds, and the way of a call through it: parse, run, commit.

use std::rc::Rc;
use std::sync::Arc;

use wentle_runtime::{Budget, Stop, StopKind};
use wentle_vfs::store::{self, Snapshot};
use wentle_vfs::{MountError, Store, StoreError, Tree};

use crate::call::{Call, Console, Keep};
use crate::call_options::Script;
use crate::setup::Setup;
use crate::state::{Input, State};
use crate::syntax::ast::Program;
use crate::syntax::{self, Origin, SyntaxErrorKind, profile};
use crate::tool::ToolReach;
use crate::write_through::write_through;
use crate::{CallOptions, Outcome, Proposal, ShellBuilder, Syntax, ToolDefinition, exec};

/// A call that has met this many conflicts takes the branch's write lock before its next attempt, so it cannot starve.
const ATTEMPTS_WITHOUT_LOCK: u32 = 3;
/// The lock expires, so even an attempt that took it can meet a conflict.
pub(crate) const MOST_ATTEMPTS: u32 = 6;

/// A bash over a virtual tree. It keeps its working directory, variables and functions from one call to the next.
///
/// ```
/// use wentle::{Shell, Store};
///
/// let mut shell = Shell::builder(Store::memory()?).build()?;
/// shell.run("echo 'buy flour' > list.txt")?;
/// assert_eq!(shell.run("wc -w list.txt")?.text(), "2 list.txt\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Shell {
    pub(crate) setup: Arc<Setup>,
    pub(crate) state: State,
    /// What a reset goes back to.
    pub(crate) first_state: State,
}

impl Shell {
    /// Starts to set up a shell over `store`.
    pub fn builder(store: Store) -> ShellBuilder {
        ShellBuilder::new(store)
    }

    pub(crate) fn new(setup: Setup, state: State) -> Self {
        Self { setup: Arc::new(setup), first_state: state.clone(), state }
    }

    /// Runs a call. One that ends by itself commits, whatever its status; one that is stopped changes nothing.
    ///
    /// # Errors
    ///
    /// Only if the store itself fails. Everything that the model can cause is in the [`Outcome`].
    pub fn run(&mut self, call: impl AsRef<[u8]>) -> Result<Outcome, StoreError> {
        self.run_with(call, CallOptions::new())
    }

    /// Like [`run`](Self::run), with input, live output, a way to cancel and more.
    pub fn run_with(&mut self, call: impl AsRef<[u8]>, mut options: CallOptions) -> Result<Outcome, StoreError> {
        let text = call.as_ref();
        let console = Console::new(options.stdin.take(), options.listener.take(), self.setup.max_output);
        let state_before = self.setup.mounts.writes_through().then(|| self.state.clone());
        let mut outcome = match self.parse(text, options.script.as_ref(), &console) {
            Ok(program) => self.run_until_settled(text, &Arc::new(program), &console, &options)?,
            Err((stop, status)) => Outcome { status, stop: Some(stop), ..Outcome::default() },
        };
        if let Some(state) = state_before {
            write_through(&self.setup, &mut outcome)?;
            if outcome.stop.is_some() {
                self.state = state;
            }
        }
        let (printed, cuts) =
            console.take_transcript().finish(if outcome.status == 0 { Keep::Head } else { Keep::Tail });
        outcome.printed = printed;
        outcome.notices.extend(cuts);
        if let Some(stop) = outcome.stop.clone() {
            outcome.add_notice(&format!("{stop}. The call was stopped and changed nothing."));
        }
        Ok(outcome)
    }

    /// What a model's API needs to offer this shell as a tool. It changes only when a group is switched.
    pub fn tool_definition(&self) -> ToolDefinition {
        let setup = &self.setup;
        let can_write = !setup.tree.read_only && setup.mounts.may_be_writable_by(&setup.tree.actor);
        let reach = match setup.programs.custom().next() {
            Some(_) => ToolReach::Anywhere,
            None if can_write => ToolReach::Writes,
            None => ToolReach::Reads,
        };
        ToolDefinition { description: setup.tool_description(), reach }
    }

    /// Switches a group of mounts, and its hints, on or off for the calls that follow.
    pub fn set_group(&mut self, group: &str, on: bool) -> Result<(), MountError> {
        Arc::make_mut(&mut Arc::make_mut(&mut self.setup).mounts).set_group(group, on)
    }

    /// The store that this shell reads and commits to.
    pub fn store(&self) -> &Store {
        &self.setup.store
    }

    /// The whole call as a tree, or the stop and the status with which it is refused.
    fn parse(&self, text: &[u8], script: Option<&Script>, console: &Console) -> Result<Program, (Stop, u8)> {
        let origin = script.map_or(Origin::CALL, |script| Origin { name: &script.name, context: "", first_line: 1 });
        let refuse = |stop: Stop| (stop.clone(), stop.kind().status());
        if syntax::text_size(text) > self.setup.limits.memory {
            return Err(refuse(Stop::limit(
                "the call is too long for its limit of memory; split it into smaller calls",
            )));
        }
        let program = syntax::parse(text, origin).map_err(|error| match error.kind {
            SyntaxErrorKind::TooLarge => refuse(syntax::too_large()),
            SyntaxErrorKind::TooDeep => refuse(Stop::limit(format!(
                "the call nests deeper than the limit of {} levels; flatten it",
                syntax::MAX_NESTING
            ))),
            SyntaxErrorKind::Invalid | SyntaxErrorKind::Incomplete => {
                console.complain(&error.message);
                (Stop::new(StopKind::Syntax, "because of the syntax error, no part of the call was run"), error.status)
            }
        })?;
        if self.setup.syntax == Syntax::Core {
            profile::check_core(&program)
                .map_err(|found| refuse(Stop::new(StopKind::Unsupported, found.to_string())))?;
        }
        Ok(program)
    }

    /// Runs the call again after a conflict, for as long as nobody outside can have noticed the attempt before.
    fn run_until_settled(
        &mut self,
        text: &[u8],
        program: &Arc<Program>,
        console: &Rc<Console>,
        options: &CallOptions,
    ) -> Result<Outcome, StoreError> {
        let mut number = 1;
        loop {
            let snapshot = self.snapshot_for(number)?;
            let outcome = match self.attempt(Attempt { number, snapshot, text, program, console, options }) {
                Err(StoreError::Expired) if self.setup.store.pinned_at().is_none() => outlived_snapshot(),
                outcome => outcome?,
            };
            let is_in_conflict = outcome.stop.as_ref().is_some_and(|stop| stop.kind() == StopKind::Conflict);
            if !is_in_conflict || !self.setup.reruns || console.has_reached_host() || number == MOST_ATTEMPTS {
                return Ok(outcome);
            }
            console.take_transcript();
            number += 1;
        }
    }

    pub(crate) fn snapshot_for(&self, attempt: u32) -> Result<Snapshot, StoreError> {
        match attempt {
            ..=ATTEMPTS_WITHOUT_LOCK => self.setup.store.snapshot(),
            _ => self.setup.store.exclusive_snapshot(self.setup.limits.time),
        }
    }

    fn attempt(&mut self, attempt: Attempt<'_>) -> Result<Outcome, StoreError> {
        let Attempt { number, snapshot, text, program, console, options } = attempt;
        let setup = &self.setup;
        let budget = Budget::new(setup.limits, Arc::clone(&setup.clock), options.cancel.clone());
        let started_from = Some(snapshot.number());
        let tree = Tree::on_snapshot(snapshot, &setup.mounts, &budget, &setup.tree)?;
        let call = Call::new(Arc::clone(setup), Rc::clone(&tree), number, options.dry_run);
        let ended = execute(&budget, &call, self.starting_state(options.script.as_ref()), console, program);
        if call.has_run_custom_command.get() {
            console.note_reached_host();
        }
        if let Some(error) = tree.store_error() {
            return Err(error.clone());
        }

        let (reads, has_exited) = (call.take_reads(), call.has_exited.get());
        let mut outcome = Outcome { reads, has_exited, snapshot: started_from, ..Outcome::default() };
        call.take_notices().iter().for_each(|notice| outcome.add_notice(notice));
        let approved = ended.and_then(|(state, status)| {
            let diff = tree.diff();
            if !options.dry_run && !diff.is_empty() && !setup.hooks.is_empty() {
                let (call, actor) = (text.to_vec(), Arc::clone(&setup.tree.actor));
                Proposal { call, actor, attempt: number, status, diff: diff.clone() }.submit(setup, &tree, &budget)?;
            }
            Ok((state, status, diff))
        });
        let stop = match approved {
            Ok((_, status, diff)) if options.dry_run => return Ok(Outcome { status, diff, ..outcome }),
            Ok((state, status, diff)) => match tree.commit(text)? {
                store::Outcome::Committed(commit) => {
                    self.state = state;
                    return Ok(Outcome { status, commit: (!diff.is_empty()).then_some(commit), diff, ..outcome });
                }
                store::Outcome::Conflict(path) => Stop::new(
                    StopKind::Conflict,
                    format!("another writer changed {path} meanwhile; run the call again"),
                ),
            },
            Err(stop) => stop,
        };
        Ok(Outcome { status: stop.kind().status(), stop: Some(stop), ..outcome })
    }

    fn starting_state(&self, script: Option<&Script>) -> State {
        let mut state = self.state.clone();
        if let Some(script) = script {
            state.name = script.name.as_slice().into();
            state.positional = script.args.as_slice().into();
            state.input = Input::Script;
        }
        state
    }
}

/// The end of a call whose snapshot garbage collection has removed. That takes a newer commit, so it is a conflict.
fn outlived_snapshot() -> Outcome {
    let stop = Stop::new(StopKind::Conflict, "the files have changed since the call began; run it again");
    Outcome { status: stop.kind().status(), stop: Some(stop), ..Outcome::default() }
}

/// One run of a call, on one snapshot.
struct Attempt<'a> {
    number: u32,
    snapshot: Snapshot,
    text: &'a [u8],
    program: &'a Arc<Program>,
    console: &'a Rc<Console>,
    options: &'a CallOptions,
}

/// Runs the program and all the jobs that it starts.
fn execute(
    budget: &Rc<Budget>,
    call: &Rc<Call>,
    state: State,
    console: &Rc<Console>,
    program: &Arc<Program>,
) -> Result<(State, u8), Stop> {
    let (call, descriptors, program) = (Rc::clone(call), console.descriptors(), Arc::clone(program));
    budget.check()?;
    budget.charge(syntax::text_size(&program.source) + program.tree_size)?;
    let ended = wentle_runtime::run(budget, move |task| {
        let ended = exec::run(task, &call, state, descriptors, &program).map_err(|stop| task.budget().stop(stop));
        task.budget().check().and(ended)
    })??;
    // A job can be stopped after the shell that started it has ended.
    match budget.check() {
        Err(stop) if stop.kind() == StopKind::Time => Err(Stop::new(
            StopKind::Time,
            "a background job was still running at the call's time limit, and no job outlives its call; \
             end it with `kill $!` before the call ends, or run it in the foreground under `timeout`",
        )),
        checked => checked.map(|()| ended),
    }
}
