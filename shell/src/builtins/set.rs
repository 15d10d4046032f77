//! `set` and `shopt`.

use wentle_commands::bytes;
use wentle_runtime::Stop;

use super::{Args, Builtin, Failure, Outcome};
use crate::exec::Interpreter;
use crate::options::{Family, Opt};

pub static SET: Builtin = Builtin::new(
    "set",
    "[-abefhkmnptuvxBCEHPT] [-o option-name] [--] [-] [arg ...]",
    "Turns options on with - and off with +, and sets $1 and on. Alone, it lists the variables and functions.",
    set,
)
.special();

pub static SHOPT: Builtin = Builtin::new(
    "shopt",
    "[-pqsu] [-o] [optname ...]",
    "Turns options on with -s and off with -u, or shows them.",
    shopt,
);

/// How an option and its value are printed.
#[derive(Clone, Copy)]
enum Style {
    Table,
    /// As the command that would restore it.
    Command,
}

fn set(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    if args.words.is_empty() {
        return super::variables::list_all(shell);
    }
    check_letters(args.words)?;
    let mut words = args.words;
    let mut replaces_parameters = false;
    while let [word, rest @ ..] = words
        && let [sign @ (b'-' | b'+'), letters @ ..] = word.as_slice()
    {
        words = rest;
        match (sign, letters) {
            (b'-', b"-") => replaces_parameters = true,
            (b'-', b"") => {
                [Opt::XTrace, Opt::Verbose].into_iter().try_for_each(|option| shell.switch(option, false))?
            }
            _ => {
                for &letter in letters {
                    set_letter(shell, letter, *sign == b'-', &mut words)?;
                }
                continue;
            }
        }
        break;
    }
    if replaces_parameters || !words.is_empty() {
        shell.make_room(words.iter().map(|word| word.len() + size_of::<Vec<u8>>()).sum())?;
        shell.state.positional = words.into();
        shell.now.has_set_parameters |= shell.state.variables.function_level().is_none();
    }
    Ok(0)
}

/// Rejects a wrong letter before any option has changed.
fn check_letters(mut words: &[Vec<u8>]) -> Outcome<()> {
    while let [word, rest @ ..] = words
        && let [sign @ (b'-' | b'+'), letters @ ..] = word.as_slice()
        && !matches!(word.as_slice(), b"-" | b"--")
    {
        if word == b"--help" {
            return Err(Failure::Help);
        }
        let is_wrong = |letter: &&u8| !b"or".contains(letter) && Opt::with_letter(**letter).is_none();
        if let Some(&letter) = letters.iter().find(is_wrong) {
            return Err(Failure::Usage(bytes![[*sign, letter], ": invalid option"]));
        }
        words = if letters.contains(&b'o') && names_option(rest) { &rest[1..] } else { rest };
    }
    Ok(())
}

/// Whether the first of `words` is the value of an `-o` before it.
fn names_option(words: &[Vec<u8>]) -> bool {
    words.first().is_some_and(|word| !matches!(word.as_slice(), [] | [b'-' | b'+', ..]))
}

fn set_letter(shell: &mut Interpreter<'_>, letter: u8, on: bool, words: &mut &[Vec<u8>]) -> Outcome<()> {
    match Opt::with_letter(letter) {
        Some(option) => Ok(shell.switch(option, on)?),
        None if letter == b'r' && on => Err(Stop::unsupported("the restricted shell, `set -r`,", "").into()),
        None if letter == b'r' => Ok(()),
        None if names_option(words) => {
            let name = words.split_off_first().map_or(&[][..], Vec::as_slice);
            match Opt::named(Family::Set, name) {
                Some(option) => Ok(shell.switch(option, on)?),
                None => Err(Failure::Misuse(bytes![name, ": invalid option name"])),
            }
        }
        None => show(shell, Opt::all(Family::Set), if on { Style::Table } else { Style::Command }),
    }
}

fn show(shell: &Interpreter<'_>, options: impl Iterator<Item = Opt>, style: Style) -> Outcome<()> {
    let line = |option: Opt| {
        let (name, is_on) = (option.about().name, shell.is_on(option));
        match (style, option.about().family) {
            (Style::Table, _) => format!("{name:15}\t{}\n", if is_on { "on" } else { "off" }),
            (Style::Command, Family::Set) => format!("set {}o {name}\n", if is_on { '-' } else { '+' }),
            (Style::Command, Family::Shopt) => format!("shopt -{} {name}\n", if is_on { 's' } else { 'u' }),
        }
    };
    shell.print(options.map(line).collect::<String>())
}

fn shopt(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let options = args.options("pqsuo")?;
    if options.has(b's') && options.has(b'u') {
        return Err(Failure::error("cannot set and unset shell options simultaneously"));
    }
    let family = if options.has(b'o') { Family::Set } else { Family::Shopt };
    let style = (!options.has(b'q')).then_some(if options.has(b'p') { Style::Command } else { Style::Table });
    let wanted = options.last_of(b"su").map(|letter| letter == b's');
    if let (Some(style), []) = (style, options.operands) {
        show(shell, Opt::all(family).filter(|&option| wanted.is_none_or(|on| on == shell.is_on(option))), style)?;
    }
    let mut has_failed = false;
    for name in options.operands {
        match (Opt::named(family, name), wanted) {
            (Some(option), Some(on)) => shell.switch(option, on)?,
            (Some(option), None) => {
                has_failed |= !shell.is_on(option);
                style.map_or(Ok(()), |style| show(shell, [option].into_iter(), style))?;
            }
            (None, _) => {
                has_failed |= family == Family::Shopt || wanted.is_none();
                let kind = if family == Family::Shopt { "shell option" } else { "option" };
                args.warn(shell, bytes![name, ": invalid ", kind, " name"])?;
            }
        }
    }
    Ok(u8::from(has_failed))
}
