//! `env` and `printenv`.

mod split;

use wentle_runtime::Exit;
use wentle_vfs::Errno;

use crate::common::charset::Charset;
use crate::{
    Args, Context, Directory, Effects, Environment, Failure, Invocation, Launch, Options, Result, Spec, Started, bytes,
    options,
};

pub(super) const ENV: Spec = Spec::new(
    "env",
    "[OPTION]... [-] [NAME=VALUE]... [COMMAND [ARG]...]",
    "Run a command in a changed environment, or print that environment.",
    Flag::TABLE,
    prepare,
)
.trouble(125);

pub(super) const PRINTENV: Spec = Spec::new(
    "printenv",
    "[OPTION] [NAME]...",
    "Print the values of environment variables, or the whole environment.",
    PrintFlag::TABLE,
    prepare_printenv,
)
.trouble(2);

options! {
    enum Flag {
        "-a --argv0=ARG" "use `bash -c SCRIPT NAME` to set $0";
        Ignore "-i --ignore-environment" "start from an empty environment";
        Null "-0 --null" "end each variable with NUL";
        Unset "-u --unset=NAME" "remove a variable";
        Chdir "-C --chdir=DIR" "run the command in DIR";
        "--default-signal[=SIG]" "use `trap - SIG`";
        "--ignore-signal[=SIG]" "use `trap '' SIG`";
        "--block-signal[=SIG]" "use `trap '' SIG`";
        "--list-signal-handling" "use `trap -p`";
        "-v --debug" "use `set -x`";
        Split "-S --split-string=S" "split S into arguments, as a #! line needs";
    }
}

options! {
    enum PrintFlag {
        Null "-0 --null" "end each value with NUL";
    }
}

/// How many `-S` strings may hold one another.
const MOST_SPLITS: usize = 100;

#[derive(Default)]
struct Env {
    starts_empty: bool,
    ends_with_nul: bool,
    removed: Vec<Vec<u8>>,
    directory: Option<Vec<u8>>,
    assignments: Environment,
    command: Vec<Vec<u8>>,
}

/// A command line whose `-S` string has variables in it, and so can be read only when it runs.
struct Deferred {
    program: Vec<u8>,
    words: Vec<Vec<u8>>,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut needs_variables = false;
    let env = Env::parse(args, &mut |_| {
        needs_variables = true;
        None
    });
    if needs_variables {
        return Ok(Box::new(Deferred { program: args.program.to_vec(), words: args.words.to_vec() }));
    }
    Ok(Box::new(env?))
}

impl Env {
    fn parse(args: Args<'_>, variable: split::Lookup<'_>) -> Result<Self> {
        let mut env = Self::default();
        let mut words = args.words.to_vec();
        for _ in 0..MOST_SPLITS {
            match env.read_options(Args { words: &words, ..args }, variable)? {
                Some(expanded) => words = expanded,
                None => return Ok(env),
            }
        }
        Err(Failure::unsupported("`env -S` nested so deeply", "write the arguments out"))
    }

    /// Reads to the end, or to a `-S`, after which the words that it gives are to be read.
    fn read_options(&mut self, args: Args<'_>, variable: split::Lookup<'_>) -> Result<Option<Vec<Vec<u8>>>> {
        let mut getopt = args.getopt().in_order();
        while let Some(flag) = getopt.next_flag().map_err(with_shebang_hint)? {
            match flag {
                Flag::Ignore => self.starts_empty = true,
                Flag::Null => self.ends_with_nul = true,
                Flag::Unset => self.removed.push(getopt.value().to_vec()),
                Flag::Chdir => self.directory = Some(getopt.value().to_vec()),
                Flag::Split => {
                    let rest = args.skip(getopt.words_read()).words;
                    return Ok(Some([&split::split(getopt.value(), variable)?, rest].concat()));
                }
            }
        }
        let mut operands = getopt.operands().into_iter().peekable();
        self.starts_empty |= operands.next_if(|first| first == b"-").is_some();
        while let Some(at) = operands.peek().and_then(|word| memchr::memchr(b'=', word)) {
            self.assignments.extend(operands.next().map(|word| (word[..at].to_vec(), word[at + 1..].to_vec())));
        }
        self.command = operands.collect();
        Ok(None)
    }

    fn environment(&self, cx: &Context<'_>) -> Result<Environment> {
        let mut environment = if self.starts_empty { Vec::new() } else { cx.environment() };
        for removed in self.removed.iter().filter(|_| !self.starts_empty) {
            if removed.is_empty() || removed.contains(&b'=') {
                return Err(Failure::fatal(bytes!["cannot unset ", cx.charset.quote(removed), ": ", Errno::Invalid]));
            }
            environment.retain(|(name, _)| name != removed);
        }
        for assignment in &self.assignments {
            cx.task.tick_by(environment.len())?;
            match environment.iter_mut().find(|(name, _)| *name == assignment.0) {
                Some(old) => old.clone_from(assignment),
                None => environment.push(assignment.clone()),
            }
        }
        Ok(environment)
    }

    fn start_failure(&self, charset: Charset, errno: Errno) -> Failure {
        let failure = cannot_run("", &charset.quote(&self.command[0]), errno);
        let has_blank = self.command[0].iter().any(u8::is_ascii_whitespace);
        if has_blank && errno == Errno::NotFound { add_shebang_hint(failure) } else { failure }
    }
}

/// A blank among the letters of an option shows that a `#!` line has passed several arguments as one.
fn with_shebang_hint(failure: Failure) -> Failure {
    let is_blank = matches!(&failure, Failure::Fatal(fatal) if fatal.message.ends_with(b"-- ' '"));
    if is_blank { add_shebang_hint(failure) } else { failure }
}

fn add_shebang_hint(mut failure: Failure) -> Failure {
    if let Failure::Fatal(fatal) = &mut failure {
        fatal.message.extend(b"\nenv: use -[v]S to pass options in shebang lines");
    }
    failure
}

/// The end of a program that could not execute the command that it was given.
pub(super) fn cannot_run(preface: &str, quoted_name: &str, errno: Errno) -> Failure {
    Failure::fatal(bytes![preface, quoted_name, ": ", errno]).status(if errno == Errno::NotFound { 127 } else { 126 })
}

impl Invocation for Env {
    fn effects(&self, effects: &mut Effects) {
        effects.list(self.directory.as_deref().unwrap_or_default());
        let removed = self.removed.iter().map(|name| (name.clone(), None));
        let assigned = self.assignments.iter().map(|(name, value)| (name.clone(), Some(value.clone())));
        effects.commands.extend((!self.command.is_empty()).then(|| Started {
            directory: self.directory.clone().map_or(Directory::Inherited, Directory::Given),
            clears_environment: self.starts_empty,
            variables: removed.chain(assigned).collect(),
            ..Started::exactly(self.command.clone())
        }));
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let environment = self.environment(cx)?;
        match (self.command.is_empty(), &self.directory) {
            (false, _) if self.ends_with_nul => return Err(Failure::usage("cannot specify --null (-0) with command")),
            (true, Some(_)) => return Err(Failure::usage("must specify command with --chdir (-C)")),
            (true, None) => return print_all(cx, &environment, if self.ends_with_nul { 0 } else { b'\n' }),
            (false, _) => {}
        }
        let mut launch = Launch { environment: Some(environment), ..cx.launch(self.command.clone()) };
        if let Some(directory) = &self.directory {
            let cannot_enter =
                |errno| bytes!["cannot change directory to ", cx.charset.quote_always(directory), ": ", errno];
            launch.cwd = Some(cx.fs.enter(directory)?.map_err(|errno: Errno| Failure::fatal(cannot_enter(errno)))?);
        }
        match cx.run(launch)? {
            Ok(Exit::Code(status)) => Ok(status),
            Ok(Exit::Signal(signal)) => Err(Failure::Signal(signal)),
            Err(errno) => Err(self.start_failure(cx.charset, errno)),
        }
    }
}

impl Invocation for Deferred {
    fn effects(&self, effects: &mut Effects) {
        effects.unknown_commands("the command that `env -S` makes from variables");
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let args = Args { program: &self.program, words: &self.words, charset: cx.charset };
        let mut memory = cx.reservation();
        let env = Env::parse(args, &mut |name| cx.var(name).filter(|value| memory.grow(value.len()).is_ok()));
        cx.budget().check()?;
        Box::new(env?).run(cx)
    }
}

fn print_all(cx: &mut Context<'_>, environment: &Environment, end: u8) -> Result<u8> {
    environment.iter().try_for_each(|(name, value)| cx.out.write(bytes![name, "=", value, [end]])).map(|()| 0)
}

struct PrintEnv {
    end: u8,
    names: Vec<Vec<u8>>,
}

fn prepare_printenv(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut end = b'\n';
    let mut getopt = args.getopt().in_order();
    while let Some(PrintFlag::Null) = getopt.next_flag()? {
        end = 0;
    }
    Ok(Box::new(PrintEnv { end, names: getopt.operands() }))
}

impl Invocation for PrintEnv {
    fn effects(&self, _: &mut Effects) {}

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let environment = cx.environment();
        if self.names.is_empty() {
            return print_all(cx, &environment, self.end);
        }
        let mut status = 0;
        for wanted in &self.names {
            match environment.iter().find(|(name, _)| name == wanted) {
                Some((_, value)) => cx.out.write(bytes![value, [self.end]])?,
                None => status = 1,
            }
        }
        Ok(status)
    }
}
