//! `which`, as Debian has it.

use wentle_vfs::{Fs, Permission};

use crate::{Args, Context, Effects, Failure, Invocation, Options, Result, Shows, Spec, bytes, options};

pub(super) const SPEC: Spec =
    Spec::new("which", "[-a] NAME...", "Print where each program is found in PATH.", Flag::TABLE, prepare)
        .shows(Shows::Marked);

options! {
    enum Flag {
        All "-a" "print every place, not only the first";
    }
}

/// Where `sh` looks if there is no `PATH`.
const DEFAULT_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

struct Which {
    finds_all: bool,
    names: Vec<Vec<u8>>,
    /// The first option that is not `-a`.
    unknown: Option<u8>,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut which = Which { finds_all: false, names: Vec::new(), unknown: None };
    let mut words = args.words;
    while let Some([b'-', letters @ ..]) = words.first().map(Vec::as_slice).filter(|word| word.len() > 1) {
        words = &words[1..];
        match letters {
            b"-" => break,
            b"-help" => return Err(Failure::Help),
            _ => which.finds_all = true,
        }
        which.unknown = which.unknown.or(letters.iter().copied().find(|&letter| letter != b'a'));
    }
    Ok(Box::new(Which { names: words.to_vec(), ..which }))
}

impl Invocation for Which {
    fn effects(&self, effects: &mut Effects) {
        self.names.iter().filter(|name| name.contains(&b'/')).for_each(|path| effects.list(path));
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        if let Some(letter) = self.unknown {
            cx.write_stderr(bytes!["/usr/bin/which: illegal option -- ", [letter], "\n"])?;
            return cx.out.write("Usage: /usr/bin/which [-a] args\n").map(|()| 2);
        }
        let search_path = cx.var("PATH").unwrap_or_else(|| DEFAULT_PATH.into());
        let mut status = u8::from(self.names.is_empty());
        for name in &self.names {
            let mut is_found = false;
            for candidate in candidates(name, &search_path) {
                if (self.finds_all || !is_found) && is_program(cx.fs, &candidate)? {
                    cx.out.write(bytes![candidate, "\n"])?;
                    is_found = true;
                }
            }
            status |= u8::from(!is_found);
        }
        Ok(status)
    }
}

fn candidates(name: &[u8], search_path: &[u8]) -> Vec<Vec<u8>> {
    if name.contains(&b'/') {
        return vec![name.to_vec()];
    }
    let directories = search_path.split(|&byte| byte == b':').filter(|_| !search_path.is_empty());
    directories.map(|directory| bytes![if directory.is_empty() { b"." } else { directory }, "/", name]).collect()
}

fn is_program(fs: Fs<'_>, path: &[u8]) -> Result<bool> {
    Ok(fs.stat(path)?.is_ok_and(|metadata| metadata.is_file()) && fs.may(path, Permission::Execute)?.is_ok())
}
