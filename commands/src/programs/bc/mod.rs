//! `bc`: a calculator of arbitrary precision. Each complete line is compiled, and then run.

mod code;
mod compiler;
mod expression;
mod lexer;
mod library;
mod machine;
mod number;
mod radix;

use self::compiler::{Compiler, Item};
use self::lexer::Lexer;
use self::machine::{Ending, Machine};
use crate::{Args, Context, Effects, Failure, Invocation, Options, Result, Shows, Spec, options};

pub(super) const SPEC: Spec = Spec::new(
    "bc",
    "[OPTION]... [FILE]...",
    "Calculate to any precision: run the files, then the standard input.",
    Flag::TABLE,
    prepare,
)
.shows(Shows::Marked);

options! {
    enum Flag {
        "-c --compile" "run the program instead";
        Help "-h --help" "print this help";
        "-i --interactive" "pipe the program in, without this option";
        Library "-l --mathlib" "set scale to 20, and define s, c, a, l, e and j";
        Quiet "-q --quiet" "changes nothing";
        "-s --standard" "leave it out";
        "-v --version" "`help` names the versions that these commands follow";
        "-w --warn" "leave it out";
    }
}

struct Bc {
    library: bool,
    files: Vec<Vec<u8>>,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut library = false;
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::Help => return Err(Failure::Help),
            Flag::Library => library = true,
            Flag::Quiet => {}
        }
    }
    Ok(Box::new(Bc { library, files: getopt.operands() }))
}

impl Invocation for Bc {
    fn effects(&self, effects: &mut Effects) {
        self.files.iter().for_each(|file| effects.read(file));
    }

    fn run(mut self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        self.take_environment(cx)?;
        let mut machine = Machine::new(cx)?;
        let mut compiler = Compiler::new(Lexer::new(cx, self.files));
        if self.library {
            library::define(&mut compiler.program);
            machine.scale = 20;
        }
        loop {
            match compiler.item()? {
                Item::Nothing => {}
                Item::End => break,
                Item::Run(code) => {
                    if machine.run(&mut compiler.lexer, &compiler.program, &code)? == Ending::Halt {
                        break;
                    }
                }
            }
        }
        if machine.may_differ {
            cx.notice("bc's s(), c() and j() give the true digits, cut at the scale; GNU's last digit may be another");
        }
        Ok(0)
    }
}

impl Bc {
    fn take_environment(&mut self, cx: &Context<'_>) -> Result<()> {
        if cx.var("POSIXLY_CORRECT").is_some() {
            return Err(Failure::unsupported("bc under POSIXLY_CORRECT", "unset it"));
        }
        for word in cx.var("BC_ENV_ARGS").unwrap_or_default().split(|&byte| byte == b' ') {
            match word {
                b"" | b"-q" | b"--quiet" => {}
                b"-l" | b"-lq" | b"-ql" | b"--mathlib" => self.library = true,
                _ => return Err(Failure::unsupported("BC_ENV_ARGS beyond -l and -q", "give the arguments to bc")),
            }
        }
        Ok(())
    }
}
