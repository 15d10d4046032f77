//! `pushd`, `popd` and `dirs`.

use std::sync::Arc;

use wentle_commands::bytes;

use super::{Args, Builtin, Failure, Outcome, cd, invalid_number, number};
use crate::exec::Interpreter;
use crate::variables::Text;

pub static PUSHD: Builtin = Builtin::new(
    "pushd",
    "[-n] [+N | -N | dir]",
    "Changes directory and saves the old one on a stack, or rotates that stack.",
    pushd,
);
pub static POPD: Builtin =
    Builtin::new("popd", "[-n] [+N | -N]", "Goes back to the directory that `pushd` saved last.", popd);
pub static DIRS: Builtin =
    Builtin::new("dirs", "[-clpv] [+N] [-N]", "Prints the directories that `pushd` has saved, or clears them.", dirs);

/// The arguments that the three read alike. Options cannot be joined, since `-N` is a place in the stack.
struct Parsed<'a> {
    letters: Vec<u8>,
    /// The last `+N` or `-N`, and where that is from the top, if it is in the stack.
    place: Option<(&'a [u8], Option<usize>)>,
    has_separator: bool,
    operands: &'a [Vec<u8>],
}

impl<'a> Parsed<'a> {
    fn new(shell: &Interpreter<'_>, args: Args<'a>, known: &[u8]) -> Outcome<Self> {
        args.operands()?;
        let mut parsed = Self { letters: Vec::new(), place: None, has_separator: false, operands: args.words };
        let last = shell.state.directories.len() as i64;
        while let [word, rest @ ..] = parsed.operands
            && !parsed.has_separator
        {
            match &word[..] {
                b"--" => parsed.has_separator = true,
                b"-" if args.name == b"pushd" => break,
                [b'-', letter] if known.contains(letter) => parsed.letters.push(*letter),
                [sign @ (b'+' | b'-'), digits @ ..] => {
                    let count = number(digits).ok_or_else(|| Failure::Usage(invalid_number(word)))?;
                    let index = if *sign == b'+' { count } else { last.saturating_sub(count) };
                    parsed.place = Some((word, (0..=last).contains(&index).then_some(index as usize)));
                }
                _ => break,
            }
            parsed.operands = rest;
        }
        Ok(parsed)
    }

    fn has(&self, letter: u8) -> bool {
        self.letters.contains(&letter)
    }
}

fn pushd(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let parsed = Parsed::new(shell, args, b"n")?;
    let here = Text::new(&shell.state.logical_cwd);
    let saved = match (parsed.place, parsed.operands) {
        (Some((word, index)), _) => {
            let mut stack = shell.directory_stack();
            stack.rotate_left(index.ok_or_else(|| out_of_range(shell, word))?);
            let top = stack.remove(0);
            shell.state.directories = Arc::new(stack);
            return if parsed.has(b'n') { Ok(0) } else { enter(shell, args, &top) };
        }
        (None, []) if parsed.has(b'n') => return Ok(0),
        (None, []) => {
            let next = Arc::make_mut(&mut shell.state.directories).first_mut();
            let top = std::mem::replace(next.ok_or_else(|| Failure::error("no other directory"))?, here);
            return enter(shell, args, &top);
        }
        (None, [directory, ..]) if parsed.has(b'n') => Text::new(directory),
        (None, operands) => match change_directory(shell, args, operands)? {
            0 => here,
            status => return Ok(status),
        },
    };
    shell.make_room(shell.state.directories.iter().chain([&saved]).map(|text| size_of::<Text>() + text.len()).sum())?;
    Arc::make_mut(&mut shell.state.directories).insert(0, saved);
    print_stack(shell)
}

fn popd(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let parsed = Parsed::new(shell, args, b"n")?;
    if let Some(extra) = parsed.operands.first().filter(|extra| !extra.is_empty() && !parsed.has_separator) {
        return Err(Failure::Usage(bytes![extra, ": invalid argument"]));
    }
    let (word, index) = parsed.place.unwrap_or((b"", Some(0)));
    let index = index.filter(|_| !shell.state.directories.is_empty()).ok_or_else(|| out_of_range(shell, word))?;
    if index == 0 && !parsed.has(b'n') {
        let next = shell.state.directories[0].to_vec();
        if let status @ 1.. = change_directory(shell, args, &[next])? {
            return Ok(status);
        }
    }
    Arc::make_mut(&mut shell.state.directories).remove(index.saturating_sub(1));
    print_stack(shell)
}

fn dirs(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let parsed = Parsed::new(shell, args, b"clpv")?;
    if let Some(extra) = parsed.operands.first().filter(|_| !parsed.has_separator) {
        return Err(Failure::Usage(bytes![extra, ": invalid option"]));
    }
    if parsed.has(b'c') {
        shell.state.directories = Arc::default();
        return Ok(0);
    }
    let chosen = parsed.place.map(|(word, index)| index.ok_or_else(|| out_of_range(shell, &word[1..]))).transpose()?;
    let stack = shell.directory_stack();
    let entries = stack.iter().enumerate().filter(|&(index, _)| chosen.is_none_or(|chosen| chosen == index));
    let entries = entries.map(|(index, directory)| {
        let shown = if parsed.has(b'l') { directory.to_vec() } else { with_tilde(shell, directory) };
        if parsed.has(b'v') { bytes![format!("{index:2}  "), shown] } else { shown }
    });
    let separator = if parsed.has(b'p') || parsed.has(b'v') { "\n" } else { " " };
    shell.print(bytes![bstr::join(separator, entries), "\n"]).map(|()| 0)
}

fn change_directory(shell: &mut Interpreter<'_>, args: Args<'_>, operands: &[Vec<u8>]) -> Outcome {
    cd::cd(shell, Args { words: &[&[b"--".to_vec()], operands].concat(), ..args })
}

fn enter(shell: &mut Interpreter<'_>, args: Args<'_>, directory: &[u8]) -> Outcome {
    match change_directory(shell, args, &[directory.to_vec()])? {
        0 => print_stack(shell),
        status => Ok(status),
    }
}

fn print_stack(shell: &mut Interpreter<'_>) -> Outcome {
    dirs(shell, Args { name: b"dirs", words: &[] })
}

fn with_tilde(shell: &Interpreter<'_>, directory: &[u8]) -> Vec<u8> {
    let home = shell.state.variables.value(b"HOME").filter(|home| home.len() > 1);
    match home.and_then(|home| directory.strip_prefix(home)) {
        Some(rest @ ([] | [b'/', ..])) => bytes!["~", rest],
        _ => directory.to_vec(),
    }
}

fn out_of_range(shell: &Interpreter<'_>, word: &[u8]) -> Failure {
    if shell.state.directories.is_empty() {
        return Failure::error("directory stack empty");
    }
    Failure::error(bytes![word, ": directory stack index out of range"])
}
