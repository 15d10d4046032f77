//! The programs `bash` and `sh`: a new shell that knows only its arguments and its environment.

use std::rc::Rc;
use std::sync::Arc;

use bstr::ByteSlice;
use wentle_commands::{Environment, Parent, bytes};
use wentle_runtime::{Exit, Stop};
use wentle_vfs::{Errno, path};

use super::launch::{Exported, Handover, Starter};
use super::subshell::Fork;
use super::text::Source;
use super::{Flow, Interpreter, Position, Transient, Unwind};
use crate::options::{Family, Opt};
use crate::state::{Frame, FrameKind, Input};
use crate::syntax::ast::CommandKind;
use crate::syntax::parse_template;
use crate::variables::{Attributes, Value};

/// The names of the shell in `/usr/bin`.
pub const SHELLS: [&str; 2] = ["bash", "sh"];

const VERSION: &str = "wentle, which runs the language of GNU bash, version 5.2.37(1)-release\n";
const USAGE: &str = "[-abefhiklmnpstuvxBCEHPT] [-o OPTION] [-O SHOPT] [--posix] [-c COMMANDS [NAME] | SCRIPT] [ARG...]";
/// How a real program starts.
const ELF: &[u8] = b"\x7fELF";
/// What a login shell sources: the first that exists.
const PROFILES: [&str; 3] = [".bash_profile", ".bash_login", ".profile"];

/// What the options of `bash` ask for, besides those of `set` and `shopt`.
#[derive(Default)]
struct Request {
    has_commands: bool,
    reads_stdin: bool,
    is_login: bool,
    skips_profile: bool,
    is_interactive: bool,
    skips_rc: bool,
    /// What an interactive shell sources in place of `~/.bashrc`.
    rc_file: Option<Vec<u8>>,
}

/// Whether a file looks like machine code to bash: it has a NUL early in its first line.
pub(super) fn is_binary(content: &[u8]) -> bool {
    let first_line = content.iter().take(80).take_while(|&&byte| byte != b'\n');
    content.starts_with(ELF) || first_line.into_iter().any(|&byte| byte == 0)
}

impl Interpreter<'_> {
    pub(super) fn run_shell(&mut self, argv: &[Vec<u8>], exported: &Exported, handover: Handover) -> Flow<Exit> {
        let environment = Starter { shell: self, exported }.environment();
        let process = match handover {
            Handover::Child => self.now.process.child(),
            Handover::Stage | Handover::Exec => Rc::clone(&self.now.process),
        };
        let mut state = self.state.of_child(&argv[0], process.pid, &environment);
        if process.pid != self.state.pid {
            let parent = if handover == Handover::Child { self.now.process.pid } else { self.state.pid };
            state.variables.store(b"PPID", bytes![parent]);
        }
        let now = Transient::new(process, Position::top(self.now.position.depth));
        let descriptors =
            if handover == Handover::Child { self.descriptors.clone() } else { std::mem::take(&mut self.descriptors) };
        let mut fork = Fork { call: Rc::clone(&self.call), state, descriptors, now };
        fork.close_pipes_to(self.now.coprocess.as_ref());
        fork.run(self.task, |shell| shell.start_up(argv, &environment))
    }

    fn start_up(&mut self, argv: &[Vec<u8>], environment: &Environment) -> Flow {
        let mut request = Request { is_login: argv[0].starts_with(b"-"), ..Request::default() };
        let operands = self.read_shell_options(&argv[1..], &mut request)?;
        self.import(environment)?;
        if self.is_on(Opt::ExtDebug) {
            return Err(Stop::unsupported(
                "starting bash with `extdebug`, which loads a debugger,",
                "use `shopt -s` inside",
            )
            .into());
        }
        let (input, source, operands) = match operands {
            [commands, rest @ ..] if request.has_commands => (Input::Argument, &commands[..], rest),
            [] if request.has_commands => return Err(self.reject(b"-c: option requires an argument", 2)),
            [script, ..] if !request.reads_stdin => (Input::Script, &script[..], operands),
            _ => (Input::Stdin, &[][..], operands),
        };
        let (name, positional) = match operands {
            [name, rest @ ..] if input != Input::Stdin => (name, rest),
            _ => (&argv[0], operands),
        };
        (self.state.input, self.state.positional) = (input, positional.into());
        let is_sh = path::file_name(&argv[0]) == b"sh";
        if request.is_interactive {
            if input != Input::Argument || is_sh {
                return Err(
                    Stop::unsupported("an interactive shell other than `bash -i -c`", "leave out the -i").into()
                );
            }
            self.become_interactive()?;
        }
        self.source_startup_files(&request, is_sh)?;
        if is_sh {
            self.switch(Opt::Posix, true)?;
        }
        match input {
            Input::Stdin => self.run_stream(|shell| shell.descriptors.stream(0), Source::FILE),
            Input::Script => self.run_script(source),
            Input::Argument => {
                self.state.name = name[..].into();
                self.state.variables.store(b"BASH_EXECUTION_STRING", source);
                let parsed = self.parse(source, Source::ARGUMENT)?;
                self.run_argument(&parsed.program, parsed.error.as_deref())
            }
        }
    }

    /// Acts on the options, and gives the operands.
    fn read_shell_options<'a>(&mut self, mut words: &'a [Vec<u8>], request: &mut Request) -> Flow<&'a [Vec<u8>]> {
        while let [word, rest @ ..] = words {
            let (sign, letters) = match word.as_slice() {
                b"-" | b"--" => return Ok(rest),
                [b'-', b'-', name @ ..] | [b'-', name @ ..] if word[1] == b'-' || is_long_option(name) => {
                    words = rest.get(self.read_long_option(name, rest, request)?..).unwrap_or_default();
                    continue;
                }
                [sign @ (b'-' | b'+'), letters @ ..] => (*sign, letters),
                _ => break,
            };
            words = rest;
            for &letter in letters {
                match letter {
                    b'c' => request.has_commands = true,
                    b's' => request.reads_stdin = true,
                    b'l' => request.is_login = true,
                    b'i' => request.is_interactive = sign == b'-',
                    b'r' | b'D' => return Err(unsupported_option(&[sign, letter])),
                    b'o' | b'O' => {
                        let name = words.split_off_first().ok_or_else(|| unsupported_option(&[sign, letter]))?;
                        self.switch_named(
                            if letter == b'o' { Family::Set } else { Family::Shopt },
                            name,
                            sign == b'-',
                        )?;
                    }
                    _ => match Opt::with_letter(letter) {
                        Some(option) => self.switch(option, sign == b'-')?,
                        None => return Err(self.reject_option(&[sign, letter])),
                    },
                }
            }
        }
        Ok(words)
    }

    /// Gives how many of the following words the option takes.
    fn read_long_option(&mut self, name: &[u8], rest: &[Vec<u8>], request: &mut Request) -> Flow<usize> {
        let text = match name {
            b"login" | b"noprofile" => {
                request.is_login |= name == b"login";
                request.skips_profile |= name == b"noprofile";
                return Ok(0);
            }
            b"posix" => return self.switch(Opt::Posix, true).map(|()| 0),
            b"verbose" => return self.switch(Opt::Verbose, true).map(|()| 0),
            b"norc" | b"noediting" => {
                request.skips_rc |= name == b"norc";
                return Ok(0);
            }
            b"rcfile" | b"init-file" => {
                request.rc_file = rest.first().cloned();
                return Ok(1);
            }
            b"version" => bytes![VERSION],
            b"help" => bytes!["Usage: ", self.state.name[..], " ", USAGE, "\n"],
            b"debug" | b"debugger" | b"dump-po-strings" | b"dump-strings" | b"pretty-print" | b"restricted" => {
                return Err(unsupported_option(&bytes!["--", name]));
            }
            _ => return Err(self.reject_option(&bytes!["--", name])),
        };
        Err(Unwind::Exit(u8::from(self.write(1, &text)?.is_err())))
    }

    fn switch_named(&mut self, family: Family, name: &[u8], on: bool) -> Flow<()> {
        match (Opt::named(family, name), family) {
            (Some(option), _) => return self.switch(option, on),
            (None, Family::Set) => self.error(bytes![self.state.name[..], ": ", name, ": invalid option name"])?,
            (None, Family::Shopt) => self.error(bytes![name, ": invalid shell option name"])?,
        }
        Err(Unwind::Exit(2))
    }

    fn reject_option(&self, option: &[u8]) -> Unwind {
        self.reject(&bytes![option, ": invalid option\nUsage: ", self.state.name[..], " ", USAGE], 2)
    }

    /// Ends a shell that cannot start.
    fn reject(&self, message: &[u8], status: u8) -> Unwind {
        self.write_stderr(bytes![self.state.name[..], ": ", message, "\n"]).err().unwrap_or(Unwind::Exit(status))
    }

    /// Takes the functions and options that another shell has exported.
    fn import(&mut self, environment: &Environment) -> Flow<()> {
        for (name, value) in environment {
            match name.as_slice() {
                b"SHELLOPTS" | b"BASHOPTS" => {
                    self.state.variables.update(0, name, |listed, _| listed.attributes.insert(Attributes::EXPORTED));
                    let family = if name == b"SHELLOPTS" { Family::Set } else { Family::Shopt };
                    for option in value.split_str(":").filter_map(|name| Opt::named(family, name)) {
                        self.switch(option, true)?;
                    }
                }
                b"OLDPWD" if self.with_fs(|fs| Ok(fs.enter(value)?.is_err()))? => {
                    self.state.variables.update(0, name, |previous, _| previous.value = Value::Unset);
                }
                b"POSIXLY_CORRECT" => self.switch(Opt::Posix, true)?,
                _ => {
                    let function = name.strip_prefix(b"BASH_FUNC_").and_then(|name| name.strip_suffix(b"%%"));
                    if let Some(function) = function.filter(|_| value.starts_with(b"() {")) {
                        self.import_function(function, value)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Defines a function if `body` is one definition and nothing else. None of it runs.
    fn import_function(&mut self, name: &[u8], body: &[u8]) -> Flow<()> {
        let parsed = self.parse(&bytes![name, " ", body], Source::string("", 0))?;
        if let ([line], None) = (parsed.program.lines.as_slice(), parsed.error)
            && let Some(command) = super::subshell::only_command(&line.list)
            && let CommandKind::Function(definition) = &command.kind
            && self.define_function(definition)? == 0
            && let Some(function) = Arc::make_mut(&mut self.state.functions).get_mut(name)
        {
            function.is_exported = true;
        }
        Ok(())
    }

    fn source_startup_files(&mut self, request: &Request, is_sh: bool) -> Flow<()> {
        if self.is_on(Opt::Posix) {
            return Ok(());
        }
        self.state.options.set(Opt::LoginShell, request.is_login);
        let home = self.state.variables.value(b"HOME").unwrap_or_default().to_vec();
        if request.is_interactive && !request.is_login && !request.skips_rc {
            self.source_if_present(request.rc_file.as_ref().unwrap_or(&path::join(&home, b".bashrc")))?;
        }
        if request.is_login && !request.skips_profile {
            for profile in &PROFILES[if is_sh { 2 } else { 0 }..] {
                if self.source_if_present(&path::join(&home, profile.as_bytes()))? {
                    break;
                }
            }
        }
        if let Some(name) = self.state.variables.value(b"BASH_ENV").filter(|_| !is_sh && !request.is_interactive) {
            let path = self.expand_template(&parse_template(name, crate::syntax::Origin::CALL).parts)?;
            self.source_if_present(&path)?;
        }
        Ok(())
    }

    fn source_if_present(&mut self, path: &[u8]) -> Flow<bool> {
        let Ok(text) = self.read_file(path)? else { return Ok(false) };
        self.run_sourced(path, &text, &[]).map(|_| true)
    }

    fn run_script(&mut self, name: &[u8]) -> Flow {
        let is_here = name.contains(&b'/') || self.with_fs(|fs| Ok(fs.stat(name)?.is_ok()))?;
        let path = if is_here { None } else { self.search(name, None)? }.unwrap_or_else(|| name.to_vec());
        let content = if self.is_program(&path) { Ok(ELF.to_vec()) } else { self.read_file(&path)? };
        if !matches!(content, Err(errno) if errno != Errno::IsDirectory) {
            self.state.name = name.into();
        }
        let text = match content {
            Err(errno) => return Err(self.reject(&bytes![name, ": ", errno], 126 + u8::from(errno == Errno::NotFound))),
            Ok(text) if is_binary(&text) => {
                return Err(self.reject(&bytes![path, ": cannot execute binary file"], 126));
            }
            Ok(text) => text,
        };
        let frame = Frame {
            kind: FrameKind::Script,
            name: b"main".to_vec(),
            source: path.into(),
            line: 0,
            arguments: None,
            outer: None,
        };
        self.state.frame = Some(Arc::new(frame));
        let parsed = self.parse(&text, Source::FILE)?;
        self.run_lines(&parsed.program, parsed.error.as_deref(), Source::FILE)
    }
}

/// Bash takes these with one dash too.
fn is_long_option(name: &[u8]) -> bool {
    matches!(name, b"help" | b"login" | b"noediting" | b"noprofile" | b"norc" | b"posix" | b"verbose" | b"version")
}

fn unsupported_option(option: &[u8]) -> Unwind {
    Stop::unsupported(format_args!("`bash {}`", option.as_bstr()), "run it without that option").into()
}
