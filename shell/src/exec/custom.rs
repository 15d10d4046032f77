//! Runs a command of the host's: gathers its input, calls it on the host's stack, and delivers its results.

use std::collections::BTreeMap;
use std::sync::Arc;

use wentle_commands::{Effects, Environment, Stream, bytes};
use wentle_runtime::{Exit, Reservation, Signal, Stop, StopKind};
use wentle_vfs::{Errno, Exposure, Fs, OpenMode};

use super::{Flow, Interpreter};
use crate::custom::{CommandContext, CustomCommand, Results};

const BLOCK: usize = 64 << 10;

/// A custom command that has named its files.
pub(super) struct Declared {
    pub(super) command: Arc<CustomCommand>,
    reads: Vec<Vec<u8>>,
    writes: Vec<Vec<u8>>,
}

impl Declared {
    pub(super) fn effects(&self, effects: &mut Effects) {
        self.reads.iter().for_each(|path| effects.read(path));
        self.writes.iter().for_each(|path| effects.write(path));
    }
}

/// What has been read for a command.
struct Gathered {
    streams: Vec<Stream>,
    memory: Reservation,
    size: usize,
}

impl Interpreter<'_> {
    pub(super) fn declare_custom(&self, command: Arc<CustomCommand>, args: &[Vec<u8>]) -> Flow<Declared> {
        let name_files = || [&command.reads, &command.writes].map(|paths| paths.as_ref().map(|paths| paths(args)));
        let [reads, writes] = self.task.on_host(name_files)?.map(Option::unwrap_or_default);
        Ok(Declared { command, reads, writes })
    }

    pub(super) fn run_custom(&self, declared: Declared, args: &[Vec<u8>], environment: Environment) -> Flow<Exit> {
        let (command, budget) = (&declared.command, self.task.budget());
        let mut gathered = Gathered { streams: Vec::new(), memory: budget.reservation(), size: 0 };
        let stdin = command.reads_stdin.then(|| self.gather(self.descriptors.stream(0), &mut gathered));
        let stdin = match stdin.transpose()?.transpose() {
            Ok(stdin) => stdin,
            Err(errno) => return self.custom_failure(command, b"read error", errno),
        };
        let mut files = BTreeMap::new();
        for path in declared.reads {
            let content = match self.with_fs(|fs| Ok(self.descriptors.open(fs, &path, OpenMode::READ)?))? {
                Ok(stream) => self.gather(stream, &mut gathered)?,
                Err(errno) => Err(errno),
            };
            files.insert(path, content);
        }
        let mut cx = CommandContext {
            args: args.to_vec(),
            cwd: Arc::clone(&self.state.cwd),
            actor: Arc::clone(&self.call.setup.tree.actor),
            environment,
            is_dry_run: self.call.is_dry_run,
            stdin,
            files,
            results: Results { most: budget.limits().memory.saturating_sub(gathered.size), ..Results::default() },
        };
        self.call.has_run_custom_command.set(true);
        let ended = self.task.on_host(|| (command.run)(&mut cx).map_err(|error| error.to_string()))?;
        budget.check()?;
        // This comes before the command's error, since a refused write is the likely cause of that.
        gathered.memory.grow(cx.results.size)?;
        let failed = |error| budget.stop(Stop::new(StopKind::Host, format!("`{}` failed: {error}", command.name)));
        let status = ended.map_err(failed)?;
        self.with_fs(|fs| {
            if cx.results.output.iter().any(|&(descriptor, _)| self.descriptors.stream(descriptor).may_be_seen()) {
                for file in gathered.streams.iter().filter_map(Stream::file) {
                    fs.gate.witness(file.path(), file.version(), Exposure::Shown);
                }
            }
            Ok(self.deliver(fs, command, &cx.results)?.unwrap_or(Exit::Code(status)))
        })
    }

    fn gather(&self, stream: Stream, gathered: &mut Gathered) -> Flow<Result<Vec<u8>, Errno>> {
        let mut content = Vec::new();
        loop {
            match stream.read(self.task, &mut content, BLOCK)? {
                Ok(0) => break,
                Ok(count) => gathered.memory.grow(count)?,
                Err(errno) => return Ok(Err(errno)),
            }
            self.task.tick()?;
        }
        gathered.size += content.len();
        gathered.streams.push(stream);
        Ok(Ok(content))
    }

    /// Gives the exit that a failure imposes, if there is one.
    fn deliver(&self, fs: Fs<'_>, command: &CustomCommand, results: &Results) -> Flow<Option<Exit>> {
        let mut exit = None;
        for (path, content) in &results.files {
            let written = match self.descriptors.open(fs, path, OpenMode::WRITE)? {
                Ok(stream) => stream.write(self.task, content)?,
                Err(errno) => Err(errno),
            };
            if let Err(errno) = written {
                exit = Some(self.custom_failure(command, path, errno)?);
            }
        }
        for (descriptor, bytes) in &results.output {
            match self.descriptors.stream(*descriptor).write(self.task, bytes)? {
                Err(Errno::BrokenPipe) => return Ok(Some(Exit::Signal(Signal::PIPE))),
                Err(errno) if *descriptor == 1 => return self.custom_failure(command, b"write error", errno).map(Some),
                _ => {}
            }
        }
        Ok(exit)
    }

    fn custom_failure(&self, command: &CustomCommand, subject: &[u8], errno: Errno) -> Flow<Exit> {
        self.write_stderr(bytes![command.name.as_str(), ": ", subject, ": ", errno, "\n"]).map(|()| Exit::Code(1))
    }
}
