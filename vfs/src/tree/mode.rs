//! The flags of the operations on a tree.

/// How to open a file: the flags of `open(2)`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[must_use]
pub struct OpenMode {
    pub(super) direction: Direction,
    pub(super) creation: Creation,
    pub(super) truncates: bool,
    pub(super) mode: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Read,
    Write,
    Append,
    ReadWrite,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Creation {
    Never,
    IfMissing,
    Exclusive,
}

impl OpenMode {
    /// As `<`.
    pub const READ: Self = Self { direction: Direction::Read, creation: Creation::Never, ..Self::APPEND };
    /// As `>`: creates the file or truncates it.
    pub const WRITE: Self = Self { direction: Direction::Write, truncates: true, ..Self::APPEND };
    /// As `>>`: creates the file, and every write goes to its end.
    pub const APPEND: Self =
        Self { direction: Direction::Append, creation: Creation::IfMissing, truncates: false, mode: 0o666 };
    /// As `<>`: creates the file and keeps its content.
    pub const READ_WRITE: Self = Self { direction: Direction::ReadWrite, ..Self::APPEND };

    /// Creates the file, and fails with `EEXIST` if the name is taken, even by a dangling link.
    pub const fn exclusive(self) -> Self {
        Self { creation: Creation::Exclusive, ..self }
    }

    /// Does not truncate.
    pub const fn keep_content(self) -> Self {
        Self { truncates: false, ..self }
    }

    /// Fails with `ENOENT` if the file is missing.
    pub const fn no_create(self) -> Self {
        Self { creation: Creation::Never, ..self }
    }

    /// The mode of a new file, before the umask. It is `0o666` otherwise.
    pub const fn mode(self, mode: u32) -> Self {
        Self { mode, ..self }
    }

    /// Whether the file can be read.
    pub fn reads(self) -> bool {
        matches!(self.direction, Direction::Read | Direction::ReadWrite)
    }

    /// Whether the file can be written.
    pub fn writes(self) -> bool {
        self.direction != Direction::Read
    }

    /// Whether every write goes to the end.
    pub fn appends(self) -> bool {
        self.direction == Direction::Append
    }

    /// Whether opening empties the file.
    pub fn truncates(self) -> bool {
        self.truncates
    }
}

/// Whether an operation on a symbolic link is for what the link leads to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Follow {
    /// For what it leads to.
    Yes,
    /// For the link itself.
    No,
}

/// A question for `access(2)`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Permission {
    /// `R_OK`.
    Read = 0o400,
    /// `W_OK`.
    Write = 0o200,
    /// `X_OK`: to run a file or search a directory.
    Execute = 0o100,
}
