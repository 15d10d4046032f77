//! Takes each command through the hooks, and lends it the tree behind the gate that they set.

use wentle_commands::Effect;
use wentle_runtime::{Halt, Reservation};
use wentle_vfs::{Errno, Fs, Gate, OpenMode};

use super::{Flow, Interpreter, Unwind};
use crate::call::{Command, Denied, Guard};

/// What a field takes besides its bytes.
const FIELD_SIZE: usize = size_of::<Vec<u8>>();

impl Interpreter<'_> {
    /// Runs `work` as the command `name` if the hooks allow it, and then gives them its record.
    #[inline]
    pub(super) fn admitted(
        &mut self,
        name: &[u8],
        args: &[Vec<u8>],
        effects: Vec<Effect>,
        work: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow<Result<u8, Denied>> {
        let command = Command { name, args, line: self.state.line, cwd: &self.state.cwd };
        let guard = match self.call.admit(self.task, command, || effects)? {
            Ok(guard) => guard,
            Err(denied) => return Ok(Err(denied)),
        };
        let outer = self.now.guard.replace(guard);
        let result = work(self);
        if let Some(guard) = std::mem::replace(&mut self.now.guard, outer) {
            self.record(guard, result.as_ref().copied())?;
        }
        result.map(Ok)
    }

    /// Whether anything looks at the effects of commands.
    #[inline]
    pub(super) fn has_hooks(&self) -> bool {
        !self.call.setup.hooks.is_empty()
    }

    #[inline]
    fn record(&self, guard: Guard, result: Result<u8, &Unwind>) -> Flow<()> {
        let end = match result {
            Ok(status) | Err(&(Unwind::Exit(status) | Unwind::Return(status) | Unwind::Jump { status, .. })) => {
                Ok(status)
            }
            Err(Unwind::Abandon | Unwind::Reset | Unwind::Fatal) => Ok(1),
            Err(Unwind::Signal(signal) | Unwind::Halt(Halt::Killed(signal))) => Ok(128 + signal.0),
            Err(Unwind::Halt(Halt::Stop(stop))) => Err(stop),
        };
        Ok(guard.finish(self.task, end)?)
    }

    /// Runs other commands from within an admitted one. What it was granted does not extend to them.
    #[inline]
    pub(super) fn unguarded<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let guard = self.now.guard.take();
        let result = work(self);
        self.now.guard = guard;
        result
    }

    /// Runs `work` so that the start of what it prints goes into the record of the admitted command.
    #[inline]
    pub(super) fn tapped(&mut self, work: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let Some(tap) = self.now.guard.as_ref().and_then(Guard::tap) else { return work(self) };
        self.descriptors.attach(&tap);
        let result = work(self);
        self.descriptors.detach(&tap);
        result
    }

    /// Lends the tree to the running command, or for the shell's own use as in a glob, behind the hooks.
    pub fn with_fs<T>(&self, work: impl FnOnce(Fs<'_>) -> Flow<T>) -> Flow<T> {
        if let Some(guard) = &self.now.guard {
            return work(self.fs(guard));
        }
        let guard = self.call.guard(Command { name: b"", args: &[], line: self.state.line, cwd: &self.state.cwd });
        let result = work(self.fs(&guard));
        self.record(guard, result.as_ref().map(|_| 0))?;
        result
    }

    fn fs<'a>(&'a self, gate: &'a dyn Gate) -> Fs<'a> {
        let (cwd, umask) = (&self.state.cwd, self.state.umask);
        Fs { tree: &self.call.tree, task: self.task, gate, open_files: &self.descriptors, cwd, umask }
    }

    /// The content of a file of commands.
    pub fn read_file(&self, path: &[u8]) -> Flow<Result<Vec<u8>, Errno>> {
        let stream = match self.with_fs(|fs| Ok(self.descriptors.open(fs, path, OpenMode::READ)?))? {
            Ok(stream) => stream,
            Err(errno) => return Ok(Err(errno)),
        };
        let mut content = Vec::new();
        loop {
            self.task.budget().fits(content.len())?;
            match stream.read(self.task, &mut content, 64 << 10)? {
                Ok(0) => return Ok(Ok(content)),
                Ok(_) => {}
                Err(errno) => return Ok(Err(errno)),
            }
        }
    }

    /// Charges for fields that stay in memory while other commands run.
    pub(super) fn hold(&self, fields: &[Vec<u8>]) -> Flow<Reservation> {
        let mut held = self.task.budget().reservation();
        held.grow(fields.iter().map(|field| field.len() + FIELD_SIZE).sum())?;
        Ok(held)
    }
}
