//! What the options of `cp`, `mv` and `install` come to.

use crate::common::walk::Links;
use crate::{Args, Result};

#[derive(Clone, Copy, Default)]
pub(crate) struct Settings {
    pub method: Method,
    /// Which links among the sources are followed.
    pub links: Links,
    pub keep: Attributes,
    pub update: Update,
    pub removing: Removing,
    pub asks: bool,
    pub is_recursive: bool,
    pub is_verbose: bool,
    /// Whether a device or a pipe is read like a file.
    pub reads_special_files: bool,
    /// Whether a link to a directory will do as the destination of a directory.
    pub keeps_directory_links: bool,
    pub omits_content: bool,
    /// `--reflink=always`, which ext4 refuses.
    pub demands_clone: bool,
}

/// What becomes of a source.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Method {
    #[default]
    Copy,
    /// A symbolic link to it is made.
    Link,
    /// A hard link would be made, which stops the call.
    HardLink,
    Install,
    /// It is renamed or else, between filesystems, copied and removed.
    Move,
    Rename,
    Exchange,
}

/// What a copy takes over from its source.
#[derive(Clone, Copy, Default)]
pub(crate) struct Attributes {
    pub mode: Mode,
    pub times: bool,
    /// Whether two ways to one file become hard links.
    pub identity: bool,
}

/// The mode of a copy.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Mode {
    /// The source's, less the umask, if the copy is new.
    #[default]
    Masked,
    /// The source's.
    Kept,
    /// That of any new file, if the copy is new.
    Fresh,
}

/// Which files are replaced.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Update {
    #[default]
    All,
    None,
    /// None, and each one is an error.
    NoneFail,
    Older,
}

/// When a destination is removed, rather than written to.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Removing {
    #[default]
    Never,
    IfUnwritable,
    Always,
}

impl Settings {
    pub(super) fn moves(&self) -> bool {
        matches!(self.method, Method::Move | Method::Rename | Method::Exchange)
    }
}

impl Attributes {
    pub const ALL: Self = Self { mode: Mode::Kept, times: true, identity: true };
}

impl Update {
    /// The meaning of `--update[=WHICH]`.
    pub fn parse(args: Args<'_>, which: Option<&[u8]>) -> Result<Self> {
        let choices = [("all", Self::All), ("none", Self::None), ("none-fail", Self::NoneFail), ("older", Self::Older)];
        which.map_or(Ok(Self::Older), |which| args.choice("--update", which, &choices))
    }

    pub fn replaces_nothing(self) -> bool {
        matches!(self, Self::None | Self::NoneFail)
    }
}
