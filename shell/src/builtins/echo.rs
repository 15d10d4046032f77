//! `echo`.

use wentle_commands::common::escape::{self, Dialect};

use super::{Args, Builtin, Outcome};
use crate::exec::Interpreter;
use crate::options::Opt;

pub static ECHO: Builtin = Builtin::new(
    "echo",
    "[-neE] [arg ...]",
    "Prints its arguments. -n leaves out the newline, and -e reads backslash escapes.",
    echo,
);

fn echo(shell: &mut Interpreter<'_>, args: Args<'_>) -> Outcome {
    let mut reads_escapes = shell.is_on(Opt::XpgEcho);
    let takes_options = !(reads_escapes && shell.is_on(Opt::Posix));
    let mut ends_line = true;
    let mut words = args.words;
    while let [word, rest @ ..] = words
        && let [b'-', letters @ ..] = word.as_slice()
        && takes_options
        && !letters.is_empty()
        && letters.iter().all(|letter| b"neE".contains(letter))
    {
        ends_line &= !letters.contains(&b'n');
        reads_escapes = letters.iter().rfind(|&&letter| letter != b'n').map_or(reads_escapes, |&last| last == b'e');
        words = rest;
    }
    let mut text = Vec::with_capacity(words.iter().map(|word| word.len() + 1).sum());
    for (index, word) in words.iter().enumerate() {
        if index > 0 {
            text.push(b' ');
        }
        if !reads_escapes {
            text.extend_from_slice(word);
        } else if escape::expand(word, Dialect::BashEcho, shell.state.variables.charset(), &mut text, drop)
            == escape::Flow::Quit
        {
            ends_line = false;
            break;
        }
    }
    if ends_line {
        text.push(b'\n');
    }
    shell.print(text).map(|()| 0)
}
