//! `cd` and `pwd`.

use wentle_commands::bytes;
use wentle_vfs::{Errno, Fs, Sys, path};

use super::{Args, Builtin, Failure, Outcome};
use crate::exec::{Flow, Interpreter};
use crate::options::Opt;

pub static CD: Builtin = Builtin::new(
    "cd",
    "[-L|[-P [-e]] [-@]] [dir]",
    "Changes the working directory: to $HOME by default, and back with `-`. -P resolves links.",
    cd,
);

pub static PWD: Builtin = Builtin::new("pwd", "[-LP]", "Prints the working directory. -P resolves links.", pwd);

/// What to do with the links in a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Links {
    /// `..` takes away the name before it.
    Keep,
    Resolve,
}

impl Links {
    /// What the option `letter` asks for, or else `set -P`.
    pub fn chosen(shell: &Interpreter<'_>, letter: Option<u8>) -> Self {
        if letter.map_or(shell.is_on(Opt::Physical), |letter| letter == b'P') { Self::Resolve } else { Self::Keep }
    }
}

fn pwd(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let directory = match Links::chosen(shell, args.options("LP")?.last_of(b"LP")) {
        Links::Keep => Ok(shell.state.logical_cwd.to_vec()),
        Links::Resolve => shell.with_fs(|fs| Ok(fs.canonicalize(b".")?))?,
    };
    match directory {
        Ok(directory) => shell.print(bytes![directory, "\n"]).map(|()| 0),
        Err(errno) => {
            let cause = "error retrieving current directory: getcwd: cannot access parent directories";
            Ok(shell.write_stderr(bytes!["pwd: ", cause, ": ", errno, "\n"]).map(|()| 1)?)
        }
    }
}

pub(super) fn cd(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let options = args.options("LPe")?;
    let links = Links::chosen(shell, options.last_of(b"LP"));
    let mut variable = |name: &str| -> Outcome<Vec<u8>> {
        shell.variable(name.as_bytes())?.map(Vec::from).ok_or_else(|| Failure::error(bytes![name, " not set"]))
    };
    let (directory, is_printed) = match options.operands {
        [] => (variable("HOME")?, false),
        [dash] if dash == b"-" => (variable("OLDPWD")?, true),
        [directory] => return go_to(shell, directory, links),
        _ => return Err(Failure::error("too many arguments")),
    };
    change_directory(shell, &directory, links)?.map_err(|errno| cannot_enter(shell, &directory, errno))?;
    if is_printed {
        shell.print(bytes![directory, "\n"])?;
    }
    Ok(update_variables(shell)?)
}

/// Changes to a directory that the user has named, which `CDPATH` and `cdable_vars` help to find.
pub fn go_to(shell: &mut Interpreter<'_>, directory: &[u8], links: Links) -> Outcome {
    let is_anchored = path::is_absolute(directory) || matches!(path::components(directory).next(), Some(b"." | b".."));
    let bases = if is_anchored { None } else { shell.variable(b"CDPATH")? };
    for base in bases.iter().flat_map(|bases| bases.split(|&byte| byte == b':')) {
        shell.task.tick()?;
        let candidate = path::join(base, directory);
        if change_directory(shell, &candidate, links)?.is_ok() {
            if !base.is_empty() {
                let shown = if links == Links::Resolve { &candidate[..] } else { &shell.state.logical_cwd };
                shell.print(bytes![shown, "\n"])?;
            }
            return Ok(update_variables(shell)?);
        }
    }
    if let Err(errno) = change_directory(shell, directory, links)? {
        let named = shell.state.variables.value(directory).filter(|_| shell.is_on(Opt::CdableVars)).map(<[u8]>::to_vec);
        match named {
            Some(named) if change_directory(shell, &named, links)?.is_ok() => shell.print(bytes![named, "\n"])?,
            _ => return Err(cannot_enter(shell, directory, errno)),
        }
    }
    Ok(update_variables(shell)?)
}

fn cannot_enter(shell: &Interpreter<'_>, directory: &[u8], errno: Errno) -> Failure {
    let name = crate::variables::print::legible(directory, shell.state.variables.charset());
    Failure::error(bytes![name, ": ", errno])
}

fn update_variables(shell: &mut Interpreter<'_>) -> Flow {
    let previous = shell.variable(b"PWD")?.unwrap_or_default();
    let has_previous = shell.set_variable(b"OLDPWD", previous)?;
    let current = shell.state.logical_cwd.to_vec();
    Ok(u8::from(!(shell.set_variable(b"PWD", current)? && has_previous)))
}

fn change_directory(shell: &mut Interpreter<'_>, directory: &[u8], links: Links) -> Flow<Result<(), Errno>> {
    let entered = shell.with_fs(|fs| {
        let physically = || Ok(fs.enter(directory)?.map(|physical| (physical.clone(), physical)));
        if links == Links::Resolve && !directory.is_empty() {
            return physically();
        }
        let Ok(logical) = without_dots(fs, &path::join(&shell.state.logical_cwd, directory))? else {
            return physically();
        };
        match fs.enter(&logical)? {
            Ok(physical) => Ok(Ok((logical, physical))),
            Err(errno) => Ok(physically()?.or(Err(errno))),
        }
    })?;
    Ok(entered
        .map(|(logical, physical)| (shell.state.logical_cwd, shell.state.cwd) = (logical.into(), physical.into())))
}

/// An absolute path in its shortest form. What a `..` takes away has to be a directory.
fn without_dots(fs: Fs<'_>, absolute: &[u8]) -> Sys<Vec<u8>> {
    // POSIX lets exactly two leading slashes mean something else, so bash keeps them.
    let root = if absolute.starts_with(b"//") && !absolute.starts_with(b"///") { 2 } else { 1 };
    let mut short = absolute[..root].to_vec();
    for name in path::components(absolute) {
        match name {
            b"." => {}
            b".." if fs.stat(&short)?.is_ok_and(|metadata| metadata.is_dir()) => {
                short.truncate(memchr::memrchr(b'/', &short).unwrap_or(0).max(root));
            }
            b".." => return Ok(Err(Errno::NotDirectory)),
            name => path::push(&mut short, name),
        }
    }
    Ok(Ok(short))
}
