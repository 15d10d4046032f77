//! `echo` as a program, which `/bin/echo`, `xargs` and `find -exec` run. The shell has a builtin of its own.

use crate::common::escape::{self, Dialect, Flow};
use crate::{Args, Context, Effects, Invocation, Options, Result, Spec, options};

pub(super) const SPEC: Spec =
    Spec::new("echo", "[-neE]... [STRING]...", "Print the arguments on one line.", Flag::TABLE, prepare)
        .details(r"The escapes are \\ \a \b \e \f \n \r \t \v, \0NNN in octal, \xHH, and \c to end the output.");

options! {
    enum Flag {
        NoNewline "-n" "print no final newline";
        Escapes "-e" "replace backslash escapes";
        NoEscapes "-E" "leave backslashes as they are (the default)";
    }
}

struct Echo {
    newline: bool,
    escapes: bool,
    words: Vec<Vec<u8>>,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let count = match args.words {
        [only] if only == b"--help" || only == b"--version" => 1,
        words => words.iter().take_while(|word| is_option(word)).count(),
    };
    let (options, words) = args.words.split_at(count);
    let mut echo = Echo { newline: true, escapes: false, words: words.to_vec() };
    let mut getopt = Args { words: options, ..args }.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::NoNewline => echo.newline = false,
            Flag::Escapes | Flag::NoEscapes => echo.escapes = flag == Flag::Escapes,
        }
    }
    Ok(Box::new(echo))
}

/// A word with any other letter is text, and so is `--`.
fn is_option(word: &[u8]) -> bool {
    matches!(word, [b'-', letters @ ..] if !letters.is_empty() && letters.iter().all(|letter| b"neE".contains(letter)))
}

impl Invocation for Echo {
    fn effects(&self, _: &mut Effects) {}

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        for (index, word) in self.words.iter().enumerate() {
            if index > 0 {
                cx.out.write_byte(b' ')?;
            }
            let mut flow = Flow::Continue;
            if self.escapes {
                cx.out.append(|out| flow = escape::expand(word, Dialect::ProgramEcho, cx.charset, out, drop))?;
            } else {
                cx.out.write(word)?;
            }
            if flow == Flow::Quit {
                return Ok(0);
            }
        }
        if self.newline {
            cx.out.write_byte(b'\n')?;
        }
        Ok(0)
    }
}
