//! `command`, `builtin` and `type`: what a name stands for.

use wentle_commands::bytes;
use wentle_vfs::path;

use super::{Args, Builtin, Failure, Outcome};
use crate::exec::lookup::STANDARD_PATH;
use crate::exec::{Flow, Interpreter};
use crate::options::Opt;
use crate::variables::print::single_quoted;

pub static COMMAND: Builtin = Builtin::new(
    "command",
    "[-pVv] command [arg ...]",
    "Runs a builtin or a program even if a function has its name. -v and -V say what a name is.",
    command,
)
.runs_commands();

pub static BUILTIN: Builtin =
    Builtin::new("builtin", "[shell-builtin [arg ...]]", "Runs a builtin even if a function has its name.", builtin)
        .runs_commands();

pub static TYPE: Builtin = Builtin::new(
    "type",
    "[-afptP] name [name ...]",
    "Says what each name is: -t in one word, -p and -P as a path, -a in every sense.",
    describe,
);

/// The reserved words.
pub const KEYWORDS: &str =
    "if then else elif fi case esac for select while until do done in function time { } ! [[ ]] coproc";

/// One of the things that a name stands for.
enum Meaning {
    Alias(Vec<u8>),
    Keyword,
    Function,
    Builtin,
    Hashed(Vec<u8>),
    File(Vec<u8>),
}

/// Which meanings are asked for.
#[derive(Clone, Copy, Default)]
struct Query<'a> {
    /// Every one, and not just the one that would run.
    is_exhaustive: bool,
    skips_functions: bool,
    only_files: bool,
    /// Where to look instead of `PATH`.
    directories: Option<&'a [u8]>,
}

fn builtin(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    match args.options("")?.operands {
        [] => Ok(0),
        [name, ..] if shell.builtin(name).is_none() => Err(Failure::error(bytes![name, ": not a shell builtin"])),
        fields => Ok(shell.run_unshadowed(fields, None)?),
    }
}

fn command(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let options = args.options("pVv")?;
    let directories = options.has(b'p').then_some(STANDARD_PATH);
    let style = match options.last_of(b"vV") {
        _ if options.operands.is_empty() => return Ok(0),
        None => return Ok(shell.run_unshadowed(options.operands, directories)?),
        Some(style) => style,
    };
    let mut is_found = false;
    for name in options.operands {
        let meaning = meanings(shell, name, Query { directories, ..Query::default() })?.pop();
        is_found |= meaning.is_some();
        match meaning {
            None if style == b'V' => args.warn(shell, bytes![name, ": not found"])?,
            None => {}
            Some(Meaning::File(path)) if style == b'V' && !name.contains(&b'/') => {
                let path = path::join(&shell.state.logical_cwd, path.strip_prefix(b"./").unwrap_or(&path));
                shell.print(Meaning::File(path).sentence(shell, name))?;
            }
            Some(meaning) if style == b'V' => shell.print(meaning.sentence(shell, name))?,
            Some(Meaning::Alias(value)) => shell.print(bytes!["alias ", name, "=", single_quoted(&value), "\n"])?,
            Some(meaning) => shell.print(bytes![meaning.path().unwrap_or(name), "\n"])?,
        }
    }
    Ok(u8::from(!is_found))
}

fn describe(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let options = args.options("afptP")?;
    let query = Query {
        is_exhaustive: options.has(b'a'),
        skips_functions: options.has(b'f'),
        only_files: options.has(b'P'),
        directories: None,
    };
    let style = options.last_of(b"ptP");
    let mut status = 0;
    for name in options.operands {
        let meanings = meanings(shell, name, query)?;
        if meanings.is_empty() {
            status = 1;
            if style.is_none() {
                args.warn(shell, bytes![name, ": not found"])?;
            }
        }
        for meaning in meanings {
            shell.print(match style {
                None => meaning.sentence(shell, name),
                Some(b't') => bytes![meaning.word(), "\n"],
                Some(_) => meaning.path().map(|path| bytes![path, "\n"]).unwrap_or_default(),
            })?;
        }
    }
    Ok(status)
}

/// What `name` stands for, in the order in which the shell tries.
fn meanings(shell: &mut Interpreter<'_>, name: &[u8], query: Query<'_>) -> Flow<Vec<Meaning>> {
    let mut meanings = Vec::new();
    if !query.only_files {
        let alias = shell.state.aliases.get(name).filter(|_| shell.is_on(Opt::ExpandAliases));
        meanings.extend(alias.map(|value| Meaning::Alias(value.to_vec())));
        meanings.extend(KEYWORDS.split(' ').any(|keyword| keyword.as_bytes() == name).then_some(Meaning::Keyword));
        let is_function = !query.skips_functions && shell.state.functions.contains_key(name);
        meanings.extend(is_function.then_some(Meaning::Function));
        meanings.extend(shell.builtin(name).map(|_| Meaning::Builtin));
    }
    if !query.is_exhaustive && !meanings.is_empty() {
        meanings.truncate(1);
    } else if name.contains(&b'/') {
        meanings.extend(shell.is_executable(name)?.then(|| Meaning::File(name.to_vec())));
    } else if query.is_exhaustive {
        for candidate in shell.candidates(name, query.directories) {
            let is_found = !shell.is_ignored_program(&candidate)? && shell.is_executable(&candidate)?;
            meanings.extend(is_found.then_some(Meaning::File(candidate)));
        }
    } else if let Some(path) = shell.recall(name) {
        meanings.push(Meaning::Hashed(path));
    } else {
        meanings.extend(shell.search(name, query.directories)?.map(Meaning::File));
    }
    Ok(meanings)
}

impl Meaning {
    fn word(&self) -> &'static str {
        match self {
            Self::Alias(_) => "alias",
            Self::Keyword => "keyword",
            Self::Function => "function",
            Self::Builtin => "builtin",
            Self::Hashed(_) | Self::File(_) => "file",
        }
    }

    fn path(&self) -> Option<&[u8]> {
        match self {
            Self::Hashed(path) | Self::File(path) => Some(path),
            _ => None,
        }
    }

    fn sentence(&self, shell: &Interpreter<'_>, name: &[u8]) -> Vec<u8> {
        let is_special = shell.is_on(Opt::Posix) && shell.builtin(name).is_some_and(|builtin| builtin.is_special);
        let what = match self {
            Self::Alias(value) => bytes!["aliased to `", value, "'"],
            Self::Keyword => bytes!["a shell keyword"],
            Self::Function => bytes!["a function\n", shell.function_text(name).unwrap_or_default()],
            Self::Builtin => bytes!["a ", if is_special { "special " } else { "" }, "shell builtin"],
            Self::Hashed(path) => bytes!["hashed (", path, ")"],
            Self::File(path) => path.clone(),
        };
        bytes![name, " is ", what, "\n"]
    }
}
