//! Takes a command through the hooks: asks before it runs, holds it to what was approved, and reports afterwards.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use bstr::ByteSlice;
use foldhash::HashMap;
use wentle_commands::{Effect, Reach, Tap};
use wentle_runtime::{Reservation, Stop, Task};
use wentle_vfs::{Access, Exposure, Gate, Version, path};

use super::Call;
use super::ledger::Ledger;
use crate::hook::Identity;
use crate::{Record, Request, Verdict};

/// How many characters of output a record has.
const RECORDED: usize = 2000;

/// A command, as the hooks will see it.
#[derive(Clone, Copy)]
pub struct Command<'a> {
    /// Without its directory. Empty for what the shell does itself.
    pub name: &'a [u8],
    pub args: &'a [Vec<u8>],
    pub line: u32,
    /// With no link in it.
    pub cwd: &'a [u8],
}

/// A hook refused the command. Its notice and its record have been written.
pub struct Denied;

impl Denied {
    pub const STATUS: u8 = 126;
}

/// A running command's gate to the tree. End it with [`finish`](Self::finish).
pub struct Guard {
    call: Rc<Call>,
    /// `None` without hooks, so that a command then costs nothing here.
    watch: Option<Box<Watch>>,
}

struct Watch {
    command: Arc<Identity>,
    grants: RefCell<Grants>,
    reads: RefCell<Ledger>,
    output: Rc<Tap>,
}

impl Call {
    /// Asks the hooks whether a command may run. `effects`, with paths as written, is called only if there are hooks.
    pub fn admit(
        self: &Rc<Self>,
        task: Task<'_>,
        command: Command<'_>,
        effects: impl FnOnce() -> Vec<Effect>,
    ) -> Result<Result<Guard, Denied>, Stop> {
        let guard = self.guard(command);
        let Some(watch) = &guard.watch else { return Ok(Ok(guard)) };
        let effects = effects().iter().map(|effect| effect.from_dir(command.cwd)).collect();
        let request = Request { command: Arc::clone(&watch.command), effects, is_late: false };
        let Some(reason) = self.objection(task, &request)? else {
            watch.grants.borrow_mut().extend(request.effects)?;
            return Ok(Ok(guard));
        };
        let name = if request.name().is_empty() { "the redirection".into() } else { format!("`{}`", request.name()) };
        self.notice(format!("{name} was denied: {reason}"));
        let (reads, output) = Default::default();
        self.report(
            task,
            &Record { request, status: Denied::STATUS, stop: None, denial: Some(reason), reads, output },
        )?;
        Ok(Err(Denied))
    }

    /// A gate that has been granted nothing and asks about each path, for a glob and the like.
    pub fn guard(self: &Rc<Self>, command: Command<'_>) -> Guard {
        let watch = (!self.setup.hooks.is_empty()).then(|| {
            let command = Arc::new(Identity {
                name: command.name.to_str_lossy().into_owned(),
                args: command.args.to_vec(),
                line: command.line,
                cwd: command.cwd.to_vec(),
                actor: Arc::clone(&self.setup.tree.actor),
                attempt: self.attempt,
            });
            let output = Tap::new(RECORDED * char::MAX_LEN_UTF8);
            let budget = self.tree.budget();
            let (grants, reads) = (Grants::new(budget.reservation()), Ledger::new(budget.reservation()));
            Box::new(Watch { command, grants: grants.into(), reads: reads.into(), output })
        });
        Guard { call: Rc::clone(self), watch }
    }

    /// The reason of the first hook that denies `request`.
    fn objection(&self, task: Task<'_>, request: &Request) -> Result<Option<String>, Stop> {
        let hooks = &self.setup.hooks;
        let ask = || {
            hooks.iter().find_map(|hook| match hook.before(request) {
                Verdict::Allow => None,
                Verdict::Deny(reason) => Some(reason),
            })
        };
        let objection = self.tree.wait_for_host(|| task.on_host(ask))?;
        // The host may have cancelled the call while its hook waited.
        task.budget().check()?;
        Ok(objection)
    }

    fn report(&self, task: Task<'_>, record: &Record) -> Result<(), Stop> {
        let hooks = &self.setup.hooks;
        self.tree.wait_for_host(|| task.on_host(|| hooks.iter().for_each(|hook| hook.after(record))))
    }
}

impl Guard {
    /// What keeps the start of the command's output, if there will be a record.
    pub fn tap(&self) -> Option<Rc<Tap>> {
        self.watch.as_ref().map(|watch| Rc::clone(&watch.output))
    }

    /// Gives the hooks the record of a command that ended with a status or a stop.
    /// What the shell does itself gets one only if it touched the tree.
    pub fn finish(self, task: Task<'_>, end: Result<u8, &Stop>) -> Result<(), Stop> {
        let Some(watch) = self.watch else { return Ok(()) };
        let request = Request { command: watch.command, effects: watch.grants.into_inner().in_order, is_late: false };
        if request.name().is_empty() && request.effects.is_empty() {
            return Ok(());
        }
        let record = Record {
            request,
            status: end.unwrap_or_else(|stop| stop.kind().status()),
            stop: end.err().cloned(),
            denial: None,
            reads: watch.reads.into_inner().take(),
            output: watch.output.bytes().chars().take(RECORDED).collect(),
        };
        self.call.report(task, &record)
    }
}

impl Guard {
    /// Asks the hooks late about `access` to `path`, unless they have approved it.
    fn ask(&self, task: Task<'_>, access: Access, reach: Reach, path: &[u8]) -> Result<bool, Stop> {
        let Some(watch) = self.watch.as_ref().filter(|watch| !watch.grants.borrow().cover(access, reach, path)) else {
            return Ok(true);
        };
        let effects = vec![Effect::new(access, reach, path)];
        let request = Request { command: Arc::clone(&watch.command), effects, is_late: true };
        if let Some(reason) = self.call.objection(task, &request)? {
            self.call.notice(format!("access to {} was denied: {reason}", path.as_bstr()));
            return Ok(false);
        }
        watch.grants.borrow_mut().extend(request.effects)?;
        Ok(true)
    }
}

impl Gate for Guard {
    fn permit(&self, task: Task<'_>, access: Access, path: &[u8]) -> Result<bool, Stop> {
        self.ask(task, access, Reach::Path, path)
    }

    fn permit_move(&self, task: Task<'_>, path: &[u8]) -> Result<bool, Stop> {
        self.ask(task, Access::Write, Reach::Subtree, path)
    }

    fn witness(&self, path: &[u8], version: Option<Version>, exposure: Exposure) {
        self.call.reads.borrow_mut().note(path, version, exposure);
        if let Some(watch) = &self.watch {
            watch.reads.borrow_mut().note(path, version, exposure);
        }
    }
}

/// The approved effects, indexed by path since a glob can give a command 100,000 of them.
struct Grants {
    in_order: Vec<Effect>,
    by_path: HashMap<Vec<u8>, Vec<usize>>,
    memory: Reservation,
}

impl Grants {
    fn new(memory: Reservation) -> Self {
        Self { in_order: Vec::new(), by_path: HashMap::default(), memory }
    }

    fn extend(&mut self, effects: Vec<Effect>) -> Result<(), Stop> {
        for effect in effects {
            self.memory.grow(2 * (effect.path().len() + size_of::<(Effect, Vec<usize>)>()))?;
            self.by_path.entry(effect.path().to_vec()).or_default().push(self.in_order.len());
            self.in_order.push(effect);
        }
        Ok(())
    }

    fn cover(&self, access: Access, reach: Reach, target: &[u8]) -> bool {
        let ancestors = std::iter::successors(Some(target), |at| (*at != b"/").then(|| path::parent(at)));
        let mut nearby = ancestors.filter_map(|ancestor| self.by_path.get(ancestor)).flatten();
        let is_enough = |effect: &Effect| effect.reach() == Reach::Subtree || reach == Reach::Path;
        nearby.any(|&index| is_enough(&self.in_order[index]) && self.in_order[index].covers(access, target))
    }
}
