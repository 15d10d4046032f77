//! `tee`: copies the standard input to the standard output and to files.

use wentle_vfs::{Errno, OpenMode};

use crate::{Args, Context, Effects, Failure, Invocation, Options, Output, Result, Spec, bytes, options};

pub(super) const SPEC: Spec =
    Spec::new("tee", "[OPTION]... [FILE]...", "Print the input, and write it to each FILE.", Flag::TABLE, prepare);

options! {
    enum Flag {
        Append "-a --append" "add to the end of the files";
        IgnoreInterrupts "-i --ignore-interrupts" "changes nothing: there is no terminal to interrupt it";
        OutputError "-p --output-error[=MODE]" "outlive a closed pipe; MODE is warn, warn-nopipe, exit or exit-nopipe";
    }
}

struct Tee {
    mode: OpenMode,
    policy: Policy,
    files: Vec<Vec<u8>>,
}

/// What a failed write leads to, for a closed pipe and for anything else.
#[derive(Clone, Copy, PartialEq)]
struct Policy {
    pipe: Reaction,
    other: Reaction,
}

#[derive(Clone, Copy, PartialEq)]
enum Reaction {
    Die,
    Ignore,
    Warn,
    Exit,
}

const POLICIES: &[(&str, Policy)] = &[
    ("warn", Policy { pipe: Reaction::Warn, other: Reaction::Warn }),
    ("warn-nopipe", Policy { pipe: Reaction::Ignore, other: Reaction::Warn }),
    ("exit", Policy { pipe: Reaction::Exit, other: Reaction::Exit }),
    ("exit-nopipe", Policy { pipe: Reaction::Ignore, other: Reaction::Exit }),
];

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let (mut mode, mut policy) = (OpenMode::WRITE, Policy { pipe: Reaction::Die, other: Reaction::Warn });
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::Append => mode = OpenMode::APPEND,
            Flag::IgnoreInterrupts => {}
            Flag::OutputError => {
                policy = args.choice("--output-error", getopt.optional_value().unwrap_or(b"warn-nopipe"), POLICIES)?;
            }
        }
    }
    Ok(Box::new(Tee { mode, policy, files: getopt.operands() }))
}

impl Invocation for Tee {
    fn effects(&self, effects: &mut Effects) {
        self.files.iter().for_each(|file| effects.write(file));
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        // `None` stands for the standard output.
        let mut outputs: Vec<(&[u8], Option<Output<'_>>)> = vec![(b"standard output", None)];
        for name in &self.files {
            match cx.create(name, self.mode)? {
                Ok(output) => outputs.push((name, Some(output))),
                Err(errno) => self.react(cx, name, errno)?,
            }
        }
        let mut input = cx.stdin();
        while !outputs.is_empty()
            && let Some(block) = input.block()?
        {
            let mut at = 0;
            while let Some((name, output)) = outputs.get_mut(at) {
                let output = output.as_mut().unwrap_or(&mut cx.out);
                match output.write(block).and_then(|()| output.flush()) {
                    Ok(()) => at += 1,
                    Err(Failure::Write(errno)) => {
                        self.react(cx, name, errno)?;
                        outputs.remove(at);
                    }
                    Err(failure) => return Err(failure),
                }
            }
        }
        Ok(cx.status())
    }
}

impl Tee {
    fn react(&self, cx: &mut Context<'_>, name: &[u8], errno: Errno) -> Result<()> {
        match if errno == Errno::BrokenPipe { self.policy.pipe } else { self.policy.other } {
            Reaction::Die => Err(Failure::Write(errno)),
            Reaction::Ignore => Ok(()),
            Reaction::Warn => cx.file_error(name, errno),
            Reaction::Exit => Err(Failure::fatal(bytes![cx.charset.quote_name(name), ": ", errno])),
        }
    }
}
