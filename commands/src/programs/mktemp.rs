//! `mktemp`: makes a file or directory with a random name, and prints the name.

use std::ops::Range;

use wentle_vfs::{Access, Errno, OpenMode, Sys, path};

use crate::common::destination::below;
use crate::{Args, Context, Effects, Failure, Invocation, Options, Recover, Result, Spec, bytes, options};

pub(super) const SPEC: Spec = Spec::new(
    "mktemp",
    "[OPTION]... [TEMPLATE]",
    "Make a file with a random name, and print the name.",
    Flag::TABLE,
    prepare,
)
.details("TEMPLATE has three or more X in a row. Without one, it is tmp.XXXXXXXXXX in $TMPDIR or /tmp.");

options! {
    enum Flag {
        Directory "-d --directory" "make a directory";
        Quiet "-q --quiet" "do not say why it could not be made";
        DryRun "-u --dry-run" "only print a name";
        Suffix "--suffix=SUFFIX" "end the name with SUFFIX";
        In "-p DIR" "make it in DIR";
        InOrTemporary "--tmpdir[=DIR]" "make it in DIR, $TMPDIR or /tmp";
        Temporary "-t" "make it in $TMPDIR, the directory of -p, or /tmp";
        "-V" "`help` names the versions that these commands follow";
    }
}

const LETTERS: &[u8; 62] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
/// As many as the shortest template has names.
const ATTEMPTS: usize = LETTERS.len().pow(3);

#[derive(Default)]
struct Mktemp {
    template: Vec<u8>,
    /// Where the X are, counted from the end of the template.
    random: Range<usize>,
    place: Place,
    directory: Option<Vec<u8>>,
    makes_directory: bool,
    is_dry_run: bool,
    is_quiet: bool,
}

/// What the template is relative to. The stronger option wins, whichever comes first.
#[derive(Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    #[default]
    WorkingDirectory,
    OptionFirst,
    VariableFirst,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let (mut mktemp, mut suffix) = (Mktemp::default(), None);
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::Directory => mktemp.makes_directory = true,
            Flag::Quiet => mktemp.is_quiet = true,
            Flag::DryRun => mktemp.is_dry_run = true,
            Flag::Suffix => suffix = Some(getopt.value()),
            Flag::In | Flag::InOrTemporary => {
                mktemp.directory = Some(getopt.value().to_vec()).filter(|directory| !directory.is_empty());
                mktemp.place = mktemp.place.max(Place::OptionFirst);
            }
            Flag::Temporary => mktemp.place = Place::VariableFirst,
        }
    }
    match &getopt.operands()[..] {
        [] => {
            mktemp.place = mktemp.place.max(Place::OptionFirst);
            mktemp.set_template(args, b"tmp.XXXXXXXXXX", suffix)?;
        }
        [template] => mktemp.set_template(args, template, suffix)?,
        _ => return Err(Failure::usage("too many templates")),
    }
    Ok(Box::new(mktemp))
}

impl Mktemp {
    fn set_template(&mut self, args: Args<'_>, given: &[u8], suffix: Option<&[u8]>) -> Result<()> {
        let fatal = |before, text, after| Err(Failure::fatal(bytes![before, args.charset.quote(text), after]));
        if suffix.is_some() && !given.ends_with(b"X") {
            return fatal("with --suffix, template ", given, " must end in X");
        }
        let end = memchr::memrchr(b'X', given).map_or(given.len(), |last| last + 1);
        let count = given[..end].iter().rev().take_while(|&&byte| byte == b'X').count();
        let suffix = suffix.unwrap_or(&given[end..]);
        self.template = bytes![given[..end], suffix];
        self.random = suffix.len()..suffix.len() + count;
        match self.place {
            _ if suffix.contains(&b'/') => fatal("invalid suffix ", suffix, ", contains directory separator"),
            _ if count < 3 => fatal("too few X's in template ", given, ""),
            Place::VariableFirst if given.contains(&b'/') => {
                fatal("invalid template, ", &self.template, ", contains directory separator")
            }
            Place::OptionFirst if path::is_absolute(given) => {
                fatal("invalid template, ", &self.template, "; with --tmpdir, it may not be absolute")
            }
            _ => Ok(()),
        }
    }

    fn full_template(&self, cx: &Context<'_>) -> Vec<u8> {
        let variable = cx.var("TMPDIR").filter(|directory| !directory.is_empty());
        let directory = match self.place {
            Place::WorkingDirectory => return self.template.clone(),
            Place::OptionFirst => self.directory.clone().or(variable),
            Place::VariableFirst => variable.or(self.directory.clone()),
        };
        below(directory.as_deref().unwrap_or(b"/tmp"), &self.template)
    }

    /// Tries random names until one is free.
    fn make(&self, cx: &Context<'_>, mut name: Vec<u8>) -> Result<Result<Vec<u8>, Errno>> {
        let random = name.len() - self.random.end..name.len() - self.random.start;
        for _ in 0..ATTEMPTS {
            cx.task.tick()?;
            let letters = &mut name[random.clone()];
            if getrandom::fill(letters).is_err() {
                return Ok(Err(Errno::Io));
            }
            letters.iter_mut().for_each(|byte| *byte = LETTERS[usize::from(*byte) % LETTERS.len()]);
            match self.claim(cx, &name)? {
                Err(Errno::Exists) => {}
                result => return Ok(result.map(|()| name)),
            }
        }
        Ok(Err(Errno::Exists))
    }

    fn claim(&self, cx: &Context<'_>, name: &[u8]) -> Sys<()> {
        if self.is_dry_run {
            return Ok(match cx.fs.lstat(name)? {
                Ok(_) => Err(Errno::Exists),
                Err(Errno::NotFound) => Ok(()),
                Err(errno) => Err(errno),
            });
        }
        if self.makes_directory {
            return cx.fs.create_dir(name, 0o700);
        }
        Ok(cx.fs.open(name, OpenMode::WRITE.exclusive().mode(0o600))?.map(drop))
    }
}

impl Invocation for Mktemp {
    fn effects(&self, effects: &mut Effects) {
        effects.unknown_paths(if self.is_dry_run { Access::List } else { Access::Write }, "a file with a random name");
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        let template = self.full_template(cx);
        let complaint = match self.make(cx, template.clone())? {
            Ok(name) => match cx.out.write(bytes![name, "\n"]).and_then(|()| cx.out.flush()).write_error()? {
                Ok(()) => return Ok(0),
                Err(errno) => {
                    // Nobody has learnt the name, so nobody else could remove it.
                    let _ = if self.makes_directory { cx.fs.remove_dir(&name)? } else { cx.fs.remove_file(&name)? };
                    bytes!["write error: ", errno]
                }
            },
            Err(errno) => {
                let what = if self.makes_directory { "directory" } else { "file" };
                bytes!["failed to create ", what, " via template ", cx.charset.quote(&template), ": ", errno]
            }
        };
        if self.is_quiet { Ok(1) } else { Err(Failure::fatal(complaint)) }
    }
}
