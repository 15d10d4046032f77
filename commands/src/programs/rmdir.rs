//! `rmdir`: removes empty directories.

use wentle_vfs::{Errno, path};

use crate::common::directories::leading_directories;
use crate::{Args, Context, Effects, Invocation, Options, Result, Spec, bytes, options};

pub(super) const SPEC: Spec =
    Spec::new("rmdir", "[OPTION]... DIRECTORY...", "Remove empty directories.", Flag::TABLE, prepare);

options! {
    enum Flag {
        IgnoreNonEmpty "--ignore-fail-on-non-empty" "pass over a directory that is not empty";
        Parents "-p --path --parents" "then remove each directory in its path";
        Verbose "-v --verbose" "name each directory that is tried";
    }
}

#[derive(Default)]
struct Rmdir {
    ignores_non_empty: bool,
    removes_parents: bool,
    is_verbose: bool,
    directories: Vec<Vec<u8>>,
}

fn prepare(args: Args<'_>) -> Result<Box<dyn Invocation>> {
    let mut rmdir = Rmdir::default();
    let mut getopt = args.getopt();
    while let Some(flag) = getopt.next_flag()? {
        match flag {
            Flag::IgnoreNonEmpty => rmdir.ignores_non_empty = true,
            Flag::Parents => rmdir.removes_parents = true,
            Flag::Verbose => rmdir.is_verbose = true,
        }
    }
    rmdir.directories = getopt.required_operands("missing operand")?;
    Ok(Box::new(rmdir))
}

impl Invocation for Rmdir {
    fn effects(&self, effects: &mut Effects) {
        for directory in &self.directories {
            effects.write(directory);
            self.parents(directory).into_iter().for_each(|parent| effects.write(parent));
        }
    }

    fn run(self: Box<Self>, cx: &mut Context<'_>) -> Result<u8> {
        for directory in &self.directories {
            match self.remove(cx, directory)? {
                Ok(true) => self.remove_parents(cx, directory)?,
                Ok(false) => {}
                Err(Errno::NotDirectory) if is_link_with_slash(cx, directory)? => {
                    let name = cx.charset.quote_always(directory);
                    cx.error(bytes!["failed to remove ", name, ": Symbolic link not followed"])?;
                }
                Err(errno) => cx.action_error("failed to remove", directory, errno)?,
            }
        }
        Ok(cx.status())
    }
}

impl Rmdir {
    /// What `-p` goes on to, innermost first.
    fn parents<'p>(&self, directory: &'p [u8]) -> Vec<&'p [u8]> {
        let root = path::is_absolute(directory).then_some(&b"/"[..]);
        let all = root.into_iter().chain(leading_directories(directory));
        let mut parents: Vec<_> = all.take_while(|_| self.removes_parents).collect();
        parents.reverse();
        parents
    }

    fn remove_parents(&self, cx: &mut Context<'_>, directory: &[u8]) -> Result<()> {
        for parent in self.parents(directory) {
            match self.remove(cx, parent)? {
                Ok(true) => {}
                Ok(false) => break,
                Err(errno @ Errno::NotDirectory) => return cx.action_error("failed to remove", parent, errno),
                Err(errno) => return cx.action_error("failed to remove directory", parent, errno),
            }
        }
        Ok(())
    }

    /// Gives false for a directory that is passed over.
    fn remove(&self, cx: &mut Context<'_>, directory: &[u8]) -> Result<Result<bool, Errno>> {
        if self.is_verbose {
            cx.out.write(bytes!["rmdir: removing directory, ", cx.charset.quote_always(directory), "\n"])?;
        }
        Ok(match cx.fs.remove_dir(directory)? {
            Err(Errno::NotEmpty) if self.ignores_non_empty => Ok(false),
            Err(Errno::Denied | Errno::NotPermitted | Errno::ReadOnly | Errno::Busy)
                if self.ignores_non_empty && cx.fs.read_dir(directory)?.is_ok_and(|entries| !entries.is_empty()) =>
            {
                Ok(false)
            }
            result => result.map(|()| true),
        })
    }
}

/// Whether `operand` is a link, written with a slash, that does not lead to a file.
fn is_link_with_slash(cx: &Context<'_>, operand: &[u8]) -> Result<bool> {
    Ok(operand.ends_with(b"/")
        && cx.fs.stat(operand)? != Err(Errno::NotDirectory)
        && cx.fs.read_link(path::trim_slashes(operand))?.is_ok())
}
