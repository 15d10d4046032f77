//! Runs what bash would execute: a program, another shell or a script, for the shell or for a program such as `xargs`.

use std::borrow::Cow;
use std::rc::Rc;

use bstr::ByteSlice;
use wentle_commands::common::charset::Charset;
use wentle_commands::{Args, Effects, Environment, Launch, Parent, Prepared, bytes};
use wentle_runtime::{Exit, Halt, Job, Signal, Task};
use wentle_vfs::Errno;

use super::custom::Declared;
use super::lookup::{Executable, STANDARD_PATH, in_bin};
use super::shell::is_binary;
use super::simple::Target;
use super::{Event, Flow, Interpreter, Unwind};
use crate::builtins::number;
use crate::options::{Family, Opt};
use crate::programs::Installed;
use crate::syntax::print;
use crate::variables::Variable;

/// How many scripts may be each other's interpreter, as in Linux.
const MOST_INTERPRETERS: u32 = 4;

/// The most bytes in one argument of a program, with its NUL, as in Linux.
const LONGEST_ARGUMENT: usize = 128 << 10;
/// The most bytes in all of them, as in Linux with a stack of 8 MiB.
const LONGEST_ARGUMENTS: usize = 2 << 20;

/// What becomes of the shell that executes a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Handover {
    /// It forks, and waits.
    Child,
    /// It was forked for this stage of a pipeline, and is replaced.
    Stage,
    /// It is replaced, and so no longer counts in `SHLVL`.
    Exec,
}

/// A command that is no function and no builtin.
pub(super) struct External {
    /// `None` if the search found nothing.
    path: Option<Vec<u8>>,
    action: Result<Action, Errno>,
    exported: Exported,
    handover: Handover,
}

enum Action {
    Program(&'static str, Prepared),
    Custom(Declared),
    Shell,
    /// `nesting` counts the scripts that this one is the interpreter of.
    Script {
        nesting: u32,
    },
}

/// A program's environment. That of the shell is not put together unless the program asks for all of it.
#[derive(Clone)]
pub(super) enum Exported {
    /// The shell's exported variables, with the program's path as `_`.
    Shell {
        path: Rc<[u8]>,
        handover: Handover,
    },
    Given(Rc<Environment>),
}

/// The shell as a program sees it.
pub(super) struct Starter<'a, 't> {
    pub(super) shell: &'a Interpreter<'t>,
    pub(super) exported: &'a Exported,
}

/// The options of `exec`.
pub struct Replacement<'a> {
    /// What the program is told its name is.
    pub name: &'a [u8],
    pub clears_environment: bool,
}

impl External {
    /// What the hooks know the command by: no link or `hash -p` disguises a program.
    pub(super) fn name<'a>(&self, typed: &'a [u8]) -> Cow<'a, [u8]> {
        match (&self.action, wentle_vfs::path::file_name(typed)) {
            (Ok(Action::Program(name, _)), _) => name.as_bytes().into(),
            (Ok(Action::Custom(declared)), _) => declared.command.name.clone().into_bytes().into(),
            (Ok(Action::Shell), name) if name != b"sh" => Cow::Borrowed(b"bash"),
            (_, name) => name.into(),
        }
    }

    pub(super) fn declare(&self, effects: &mut Effects) {
        match (&self.action, &self.path) {
            (Ok(Action::Program(_, prepared)), _) => *effects = prepared.effects(),
            (Ok(Action::Custom(declared)), _) => declared.effects(effects),
            (Ok(Action::Script { .. }), Some(path)) => effects.read(path),
            _ => {}
        }
    }
}

impl Interpreter<'_> {
    /// Looks for the file that `fields` names, in `directories` if they are given.
    pub(super) fn find_external(
        &mut self,
        fields: &[Vec<u8>],
        directories: Option<&[u8]>,
        handover: Handover,
    ) -> Flow<External> {
        let name = &fields[0][..];
        let path = match directories {
            Some(_) if !name.contains(&b'/') => self.search(name, directories)?,
            _ => self.locate(name)?,
        };
        let exported = Exported::Shell { path: path.as_deref().unwrap_or_default().into(), handover };
        self.load(path, name, &fields[1..], exported, handover)
    }

    fn load(
        &self,
        path: Option<Vec<u8>>,
        program: &[u8],
        words: &[Vec<u8>],
        exported: Exported,
        handover: Handover,
    ) -> Flow<External> {
        let executable = path.as_ref().map_or(Ok(Err(Errno::NotFound)), |path| self.examine(path))?;
        let action = match executable {
            Ok(Executable::Installed(Installed::Program(_) | Installed::Shell) | Executable::Script)
                if !fits_in_exec(words.iter().map(Vec::len)) || !self.can_pass(&exported) =>
            {
                Err(Errno::TooManyArguments)
            }
            Ok(Executable::Installed(Installed::Program(spec))) => {
                let charset = Starter { shell: self, exported: &exported }.charset();
                Ok(Action::Program(spec.name, spec.prepare(Args { program, words, charset })))
            }
            Ok(Executable::Installed(Installed::Custom(command))) => {
                Ok(Action::Custom(self.declare_custom(command, words)?))
            }
            Ok(Executable::Installed(Installed::Shell)) => Ok(Action::Shell),
            Ok(Executable::Script) => Ok(Action::Script { nesting: 0 }),
            Err(errno) => Err(errno),
        };
        Ok(External { path, action, exported, handover })
    }

    /// Whether the kernel could take this environment. The shell's is put together only if it could be too large.
    fn can_pass(&self, exported: &Exported) -> bool {
        let fits = |all: &Environment| fits_in_exec(all.iter().map(|(name, value)| name.len() + 1 + value.len()));
        match exported {
            Exported::Given(given) => fits(given),
            Exported::Shell { .. } => {
                self.state.variables.meter().bytes() < LONGEST_ARGUMENT || fits(&self.state.variables.environment())
            }
        }
    }

    /// Runs a command that has been admitted and redirected.
    pub(super) fn run_external(&mut self, external: External, fields: &[Vec<u8>]) -> Flow {
        let External { path, action, exported, handover } = external;
        let Some(path) = path else { return self.not_found(fields) };
        let action = match action {
            Ok(action) => action,
            Err(errno) => return self.cannot_execute(&path, errno),
        };
        if self.now.jobs.own().next().is_some() || !self.now.substitution_pipes.is_empty() {
            // A real program takes long enough to start for the background jobs to get ahead of it.
            self.task.end_turn()?;
        }
        let pid = self.now.process.next_pid();
        if handover == Handover::Child && matches!(action, Action::Program(..) | Action::Custom(_)) {
            self.now.process.take_pid();
        }
        let exit = match action {
            Action::Program(_, prepared) => {
                let starter = Starter { shell: self, exported: &exported };
                self.with_fs(|fs| Ok(prepared.run(fs, &self.descriptors, &starter)?))?
            }
            Action::Custom(declared) => {
                self.run_custom(declared, &fields[1..], Starter { shell: self, exported: &exported }.environment())?
            }
            Action::Shell => self.run_shell(fields, &exported, handover)?,
            Action::Script { nesting } => return self.run_interpreter(&path, fields, exported, handover, nesting),
        };
        match exit {
            Exit::Signal(signal) if handover != Handover::Child => Err(Unwind::Signal(signal)),
            exit => self.report_death(exit, pid, || self.current_command()).map(|()| exit.status()),
        }
    }

    /// Runs the script at `path` through its interpreter, which is a command of its own to the hooks.
    fn run_interpreter(
        &mut self,
        path: &[u8],
        fields: &[Vec<u8>],
        exported: Exported,
        handover: Handover,
        nesting: u32,
    ) -> Flow {
        let mut argv = match self.read_file(path)?.map(|text| (interpreter_of(&text), is_binary(&text))) {
            Err(errno) => return self.cannot_execute(path, errno),
            Ok((Some(argv), _)) if nesting >= MOST_INTERPRETERS => {
                return self.bad_interpreter(path, &argv[0], Errno::Loop);
            }
            Ok((Some(argv), _)) => argv,
            Ok((None, false)) => vec![b"/usr/bin/bash".to_vec(), b"--".to_vec()],
            Ok((None, true)) => {
                return self.error(bytes![path, ": cannot execute binary file: Exec format error"]).map(|()| 126);
            }
        };
        argv.extend([path.to_vec()].into_iter().chain(fields[1..].iter().cloned()));
        let mut interpreter = self.load(Some(argv[0].clone()), &argv[0], &argv[1..], exported, handover)?;
        match &mut interpreter.action {
            Ok(Action::Script { nesting: inner }) => *inner = nesting + 1,
            Ok(_) => {}
            Err(Errno::NotFound) => {
                self.note_missing(&argv[0])?;
                return self.error(bytes![path, ": cannot execute: required file not found"]).map(|()| 127);
            }
            Err(_) => return self.bad_interpreter(path, &argv[0], Errno::Denied),
        }
        self.run_target(Target::External(interpreter), &argv)
    }

    fn bad_interpreter(&self, script: &[u8], interpreter: &[u8], errno: Errno) -> Flow {
        let message =
            bytes![self.state.source_name(), ": ", script, ": ", interpreter, ": bad interpreter: ", errno, "\n"];
        self.write_stderr(message).map(|()| 126)
    }

    fn not_found(&mut self, fields: &[Vec<u8>]) -> Flow {
        const HANDLER: &[u8] = b"command_not_found_handle";
        let name = &fields[0][..];
        if let Some(handler) = self.state.functions.get(HANDLER).cloned() {
            let fields = [&[HANDLER.to_vec()], fields].concat();
            return Ok(self.fork().run(self.task, |child| child.call_function(&handler, &fields))?.status());
        }
        if !name.is_empty() {
            self.call.missing(name)?;
        }
        self.now.process.take_pid();
        let charset = self.state.variables.charset();
        self.error(bytes![crate::variables::print::legible(name, charset), ": command not found"]).map(|()| 127)
    }

    fn cannot_execute(&self, path: &[u8], errno: Errno) -> Flow {
        if errno == Errno::NotFound {
            self.note_missing(path)?;
        }
        self.error(bytes![path, ": ", errno])?;
        Ok(if errno == Errno::NotFound { 127 } else { 126 })
    }

    fn note_missing(&self, path: &[u8]) -> Flow<()> {
        Ok(in_bin(path).map_or(Ok(()), |name| self.call.missing(name))?)
    }

    /// Replaces the shell with a program, as `exec` does. It returns only under `execfail` or `bash -i`.
    pub fn replace_shell(&mut self, fields: &[Vec<u8>], replacement: &Replacement<'_>) -> Flow {
        let name = &fields[0][..];
        let path = self.locate(name)?;
        let exported = match replacement.clears_environment {
            true => Exported::Given(Rc::default()),
            false => Exported::Shell { path: Rc::default(), handover: Handover::Exec },
        };
        let external = self.load(path, replacement.name, &fields[1..], exported, Handover::Exec)?;
        let status = match (&external.path, &external.action) {
            (None, _) => {
                self.call.missing(name)?;
                self.error(bytes!["exec: ", name, ": not found"]).map(|()| 127)?
            }
            (Some(path), &Err(errno)) => {
                let path = wentle_vfs::path::join(&self.state.logical_cwd, path.strip_prefix(b"./").unwrap_or(path));
                let status = self.cannot_execute(&path, errno)?;
                if errno != Errno::NotFound {
                    self.error(bytes!["exec: ", path, ": cannot execute: ", errno])?;
                }
                status
            }
            (Some(_), Ok(action)) => {
                self.set_trap(Event::Exit, None);
                self.now.process.forget_handlers();
                let mut fields = fields.to_vec();
                if let Action::Shell = action {
                    fields[0] = replacement.name.to_vec();
                }
                return Err(Unwind::Exit(self.run_target(Target::External(external), &fields)?));
            }
        };
        let goes_on = self.is_on(Opt::ExecFail) || self.state.is_interactive;
        if goes_on && !self.now.position.is_subshell { Ok(status) } else { Err(Unwind::Exit(status)) }
    }
}

/// Whether the kernel could take texts of these lengths. It counts arguments and environment together, and a pointer
/// for each, which `xargs` would have to learn by trying.
fn fits_in_exec(lengths: impl Iterator<Item = usize> + Clone) -> bool {
    let sizes = || lengths.clone().map(|length| length + 1);
    sizes().all(|size| size <= LONGEST_ARGUMENT) && sizes().sum::<usize>() <= LONGEST_ARGUMENTS
}

/// The interpreter that a `#!` line names, and its one argument if it has any.
fn interpreter_of(script: &[u8]) -> Option<Vec<Vec<u8>>> {
    let is_blank = |c: char| c == ' ' || c == '\t';
    let line = script.strip_prefix(b"#!")?.split(|&byte| byte == b'\n').next()?.trim_with(is_blank);
    let (interpreter, argument) = line.split_at(line.find_byteset(" \t").unwrap_or(line.len()));
    let words = [interpreter, argument.trim_start_with(is_blank)].into_iter().filter(|word| !word.is_empty());
    (!interpreter.is_empty()).then(|| words.map(<[u8]>::to_vec).collect())
}

impl Starter<'_, '_> {
    fn value(&self, name: &[u8]) -> Option<&[u8]> {
        match self.exported {
            Exported::Shell { .. } => self.shell.state.variables.exported(name),
            Exported::Given(given) => given.iter().find(|(key, _)| key == name).map(|(_, value)| &value[..]),
        }
    }

    fn charset(&self) -> Charset {
        let locales = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().filter_map(|name| self.value(name.as_bytes()));
        locales.into_iter().find(|name| !name.is_empty()).map_or(Charset::Bytes, Charset::of_locale)
    }

    fn start_job(&self, task: Task<'_>, launch: Launch) -> Flow<Result<Job, Errno>> {
        let Launch { argv, descriptors, environment, cwd } = launch;
        let exported = environment.map_or_else(|| self.exported.clone(), |given| Exported::Given(Rc::new(given)));
        let mut fork = self.shell.fork();
        fork.descriptors = descriptors;
        if let Some(cwd) = cwd {
            fork.state.cwd = cwd.into();
            fork.state.logical_cwd = fork.state.cwd.clone();
        }
        let child = fork.beside(task);
        let Some(name) = argv.first() else { return Ok(Err(Errno::NotFound)) };
        let directories =
            Starter { shell: &child, exported: &exported }.value(b"PATH").unwrap_or(STANDARD_PATH).to_vec();
        let path = if name.contains(&b'/') { Some(name.clone()) } else { child.search(name, Some(&directories))? };
        let external = child.load(path, name, &argv[1..], exported, Handover::Stage)?;
        match (&external.path, &external.action) {
            (None, _) if !name.is_empty() => child.call.missing(name)?,
            (Some(path), Err(Errno::NotFound)) => child.note_missing(path)?,
            _ => {}
        }
        if let Err(errno) = external.action {
            return Ok(Err(if errno == Errno::IsDirectory { Errno::Denied } else { errno }));
        }
        let started =
            child.into_fork().spawn(task, move |child| child.run_target(Target::External(external), &argv))?;
        Ok(Ok(started.job))
    }
}

impl Parent for Starter<'_, '_> {
    fn var(&self, name: &str) -> Option<Vec<u8>> {
        if matches!(name, "_" | "SHLVL") {
            return self.environment().into_iter().find(|(key, _)| key == name.as_bytes()).map(|(_, value)| value);
        }
        self.value(name.as_bytes()).map(<[u8]>::to_vec)
    }

    fn environment(&self) -> Environment {
        let (path, handover) = match self.exported {
            Exported::Shell { path, handover } => (path, *handover),
            Exported::Given(given) => return given.to_vec(),
        };
        let state = &self.shell.state;
        let mut environment = state.variables.environment();
        environment.retain(|(name, _)| name != b"_");
        for (name, family) in [(&b"SHELLOPTS"[..], Family::Set), (b"BASHOPTS", Family::Shopt)] {
            if state.variables.get(name).is_some_and(|options| options.is_exported()) {
                environment.push((name.into(), state.options.names(family)));
            }
        }
        if let Some((_, level)) =
            environment.iter_mut().find(|(name, _)| name == b"SHLVL" && handover == Handover::Exec)
        {
            *level = bytes![number(level).unwrap_or(0).saturating_sub(1).max(0)];
        }
        for (name, family) in [(&b"SHELLOPTS"[..], Family::Set), (b"BASHOPTS", Family::Shopt)] {
            if state.variables.get(name).is_some_and(Variable::is_exported) {
                environment.push((name.to_vec(), state.options.names(family)));
            }
        }
        for (name, function) in state.functions.iter().filter(|(_, function)| function.is_exported) {
            environment.push((bytes!["BASH_FUNC_", name, "%%"], print::exported_function(&function.definition).into()));
        }
        environment.extend((!path.is_empty()).then(|| (b"_".to_vec(), path.to_vec())));
        environment
    }

    fn ignores_broken_pipes(&self) -> bool {
        self.shell.now.process.ignored().contains(Signal::PIPE)
    }

    fn notice(&self, text: String) {
        self.shell.call.notice(text);
    }

    fn start(&self, task: Task<'_>, launch: Launch) -> Result<Result<Job, Errno>, Halt> {
        match self.start_job(task, launch) {
            Ok(started) => Ok(started),
            Err(Unwind::Halt(halt)) => Err(halt),
            // Looking for a file runs no commands, so nothing else unwinds.
            Err(_) => Ok(Err(Errno::Io)),
        }
    }
}
