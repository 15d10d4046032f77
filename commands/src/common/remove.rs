//! Removing files and trees, for `rm` and for a move between filesystems.

use wentle_vfs::{Errno, Kind, Metadata, Permission};

use crate::common::destination::ends_in_dots;
use crate::common::prompt::Prompt;
use crate::common::walk::{Links, Visit, Walk, tidy_root};
use crate::{Context, Result, bytes};

/// What to remove, and how.
#[derive(Clone, Copy, Default)]
pub(crate) struct Removal {
    pub directories: Directories,
    pub ignores_missing: bool,
    pub asks: bool,
    pub allows_root: bool,
    pub is_verbose: bool,
}

/// Which directories are removed. The stronger option wins, whichever comes first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Directories {
    #[default]
    None,
    Empty,
    All,
}

/// What became of one file.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Proceeds,
    /// It stays, and so the directories above it are not even tried.
    Blocks,
    Declined,
}

impl Removal {
    /// Removes `root`, and reports each failure.
    pub fn remove(self, cx: &mut Context<'_>, prompt: &mut Prompt<'_>, root: &[u8]) -> Result<()> {
        let mut walk = Walk::new(cx.fs, tidy_root(root), Links::Never);
        // The directories above this depth hold something that stays.
        let mut blocked = 0;
        let mut was_empty = false;
        while let Some(visit) = walk.advance()? {
            let depth = walk.depth();
            let fate = match visit {
                Visit::Enter => {
                    was_empty = self.asks && walk.read_dir()?.is_ok_and(|entries| entries.is_empty());
                    let fate = self.enter(cx, prompt, &walk, was_empty)?;
                    if fate != Fate::Proceeds {
                        blocked = depth + 1;
                    }
                    if fate != Fate::Proceeds || self.directories == Directories::Empty {
                        walk.prune();
                    }
                    continue;
                }
                Visit::Leave | Visit::Unreadable(_) if depth < blocked => Fate::Blocks,
                Visit::Missing(errno) if self.asks => self.fail(cx, walk.path(), errno)?,
                _ if self.asks && !self.confirm(cx, prompt, &walk)? => Fate::Declined,
                _ => self.unlink(cx, walk.path(), visit)?,
            };
            if fate == Fate::Blocks || fate == Fate::Declined && was_empty {
                blocked = depth;
            }
            was_empty = false;
        }
        Ok(())
    }

    /// Decides whether to go on with a directory.
    fn enter(self, cx: &mut Context<'_>, prompt: &mut Prompt<'_>, walk: &Walk<'_>, is_empty: bool) -> Result<Fate> {
        let path = walk.path();
        if self.directories == Directories::None {
            return self.fail(cx, path, Errno::IsDirectory);
        }
        if self.directories == Directories::All && walk.depth() == 0 {
            if ends_in_dots(path) {
                cx.error(bytes!["refusing to remove '.' or '..' directory: skipping ", cx.charset.quote_always(path)])?;
                return Ok(Fate::Blocks);
            }
            if !self.allows_root && refuse_root(cx, path)? {
                return Ok(Fate::Blocks);
            }
        }
        if !self.asks || is_empty {
            return Ok(Fate::Proceeds);
        }
        match (walk.read_dir()?, self.directories) {
            (Ok(_), Directories::All) => {
                let (protected, name) = (self.protection(cx, path)?, cx.charset.quote_always(path));
                let agreed = prompt.ask(cx, format!("descend into {protected}directory {name}"))?;
                Ok(if agreed { Fate::Proceeds } else { Fate::Blocks })
            }
            (Ok(_), _) => self.fail(cx, path, Errno::IsDirectory),
            (Err(errno), Directories::All) => self.fail(cx, path, errno),
            (Err(_), _) => Ok(Fate::Proceeds),
        }
    }

    fn confirm(self, cx: &mut Context<'_>, prompt: &mut Prompt<'_>, walk: &Walk<'_>) -> Result<bool> {
        let Some(metadata) = walk.metadata() else { return Ok(true) };
        let name = cx.charset.quote_always(walk.path());
        if metadata.is_dir() && walk.read_dir()?.is_err() {
            return prompt.ask(cx, format!("attempt removal of inaccessible directory {name}"));
        }
        let protected = if metadata.is_link() { "" } else { self.protection(cx, walk.path())? };
        prompt.ask(cx, format!("remove {protected}{} {name}", kind_name(metadata)))
    }

    fn protection(self, cx: &Context<'_>, path: &[u8]) -> Result<&'static str> {
        let is_protected = !self.ignores_missing && cx.fs.may(path, Permission::Write)? == Err(Errno::Denied);
        Ok(if is_protected { "write-protected " } else { "" })
    }

    fn unlink(self, cx: &mut Context<'_>, path: &[u8], visit: Visit) -> Result<Fate> {
        let is_dir = matches!(visit, Visit::Leave | Visit::Unreadable(_));
        match (if is_dir { cx.fs.remove_dir(path)? } else { cx.fs.remove_file(path)? }, visit) {
            (Ok(()), _) if self.is_verbose => {
                let what = if is_dir { "removed directory " } else { "removed " };
                cx.out.write(bytes![what, cx.charset.quote_always(path), "\n"]).map(|()| Fate::Proceeds)
            }
            (Ok(()), _) => Ok(Fate::Proceeds),
            (Err(Errno::NotEmpty), Visit::Unreadable(cause)) => self.fail(cx, path, cause),
            (Err(Errno::ReadOnly), Visit::Missing(Errno::NotFound)) => self.fail(cx, path, Errno::NotFound),
            (Err(errno), _) => self.fail(cx, path, errno),
        }
    }

    fn fail(self, cx: &mut Context<'_>, path: &[u8], errno: Errno) -> Result<Fate> {
        if self.ignores_missing && matches!(errno, Errno::NotFound | Errno::NotDirectory | Errno::Invalid) {
            return Ok(Fate::Proceeds);
        }
        cx.action_error("cannot remove", path, errno).map(|()| Fate::Blocks)
    }
}

/// What messages call a file of this kind.
pub(crate) fn kind_name(metadata: &Metadata) -> &'static str {
    match metadata.kind {
        Kind::File if metadata.size == 0 => "regular empty file",
        Kind::File => "regular file",
        Kind::Directory => "directory",
        Kind::Link => "symbolic link",
        Kind::Device => "character special file",
        Kind::Pipe => "fifo",
    }
}

/// The check of `--preserve-root`: complains, and says so, if `path` leads to the root directory.
pub(crate) fn refuse_root(cx: &mut Context<'_>, path: &[u8]) -> Result<bool> {
    if !cx.fs.canonicalize(path)?.is_ok_and(|physical| physical == b"/") {
        return Ok(false);
    }
    let alias = if path == b"/" { "" } else { " (same as '/')" };
    cx.error(bytes!["it is dangerous to operate recursively on ", cx.charset.quote_always(path), alias])?;
    cx.error("use --no-preserve-root to override this failsafe")?;
    Ok(true)
}
