//! `eval`, `source` and `exec`.

use wentle_commands::{Effects, bytes};
use wentle_vfs::Errno;

use super::{Args, Builtin, Failure, Outcome};
use crate::exec::{Flow, Interpreter, Replacement};
use crate::options::Opt;

const SOURCE_USAGE: &str = "filename [arguments]";
const SOURCE_SUMMARY: &str = "Runs the commands of a file in this shell.";

pub static EVAL: Builtin =
    Builtin::new("eval", "[arg ...]", "Runs its arguments as commands.", eval).special().runs_commands();

pub static SOURCE: Builtin =
    Builtin::new("source", SOURCE_USAGE, SOURCE_SUMMARY, source).special().runs_commands().effects(sourced);

pub static DOT: Builtin =
    Builtin::new(".", SOURCE_USAGE, SOURCE_SUMMARY, source).special().runs_commands().effects(sourced);

pub static EXEC: Builtin = Builtin::new(
    "exec",
    "[-cl] [-a name] [command [argument ...]] [redirection ...]",
    "Ends the shell with a command, or without one redirects the rest of the call.",
    exec,
)
.special()
.runs_commands();

fn eval(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let text = args.options("")?.operands.join(&b' ');
    Ok(shell.run_text(&text, "eval", shell.state.line)?)
}

fn sourced(words: &[Vec<u8>], effects: &mut Effects) {
    if let Some(file) = words.iter().find(|word| *word != b"--") {
        effects.read(file);
    }
}

fn source(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let [name, arguments @ ..] = args.options("")?.operands else {
        return Err(Failure::Usage("filename argument required".into()));
    };
    let Some(path) = find_source(shell, name)? else {
        args.warn(shell, bytes![name, ": file not found"])?;
        return Ok(shell.special_failure(1)?);
    };
    let binary = || Failure::Error(bytes![path, ": cannot execute binary file"], 126);
    if shell.is_program(&path) {
        return Err(binary());
    }
    match shell.read_file(&path)? {
        // Bash drops NULs, but gives up on a file that has hundreds.
        Ok(text) if memchr::memchr_iter(0, &text).nth(256).is_some() => Err(binary()),
        Ok(text) => Ok(shell.run_sourced(&path, &text, arguments)?),
        Err(Errno::IsDirectory) => Err(Failure::error(bytes![path, ": is a directory"])),
        Err(errno) => {
            shell.report(bytes![path, ": ", errno])?;
            Ok(shell.special_failure(1)?)
        }
    }
}

fn find_source(shell: &Interpreter<'_>, name: &[u8]) -> Flow<Option<Vec<u8>>> {
    if name.contains(&b'/') {
        return Ok(Some(name.to_vec()));
    }
    if shell.is_on(Opt::SourcePath) && shell.state.variables.value(b"PATH").is_some_and(|path| !path.is_empty()) {
        for candidate in shell.candidates(name, None) {
            if shell.is_file(&candidate)? {
                return Ok(Some(candidate));
            }
        }
    }
    Ok((!shell.is_on(Opt::Posix)).then(|| name.to_vec()))
}

fn exec(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let options = args.options("cla:")?;
    let Some(command) = options.operands.first() else { return Ok(0) };
    let name = bytes![if options.has(b'l') { "-" } else { "" }, options.value(b'a').unwrap_or(command)];
    Ok(shell.replace_shell(options.operands, &Replacement { name: &name, clears_environment: options.has(b'c') })?)
}
