//! The kernel's errors, with the C library's words for them.

/// Why the kernel would refuse an operation. It prints as `strerror` does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Errno {
    /// `EPERM`.
    #[error("Operation not permitted")]
    NotPermitted = 1,
    /// `ENOENT`.
    #[error("No such file or directory")]
    NotFound = 2,
    /// `EIO`.
    #[error("Input/output error")]
    Io = 5,
    /// `E2BIG`.
    #[error("Argument list too long")]
    TooManyArguments = 7,
    /// `EBADF`.
    #[error("Bad file descriptor")]
    BadDescriptor = 9,
    /// `EACCES`.
    #[error("Permission denied")]
    Denied = 13,
    /// `EBUSY`.
    #[error("Device or resource busy")]
    Busy = 16,
    /// `EEXIST`.
    #[error("File exists")]
    Exists = 17,
    /// `EXDEV`.
    #[error("Invalid cross-device link")]
    CrossDevice = 18,
    /// `ENOTDIR`.
    #[error("Not a directory")]
    NotDirectory = 20,
    /// `EISDIR`.
    #[error("Is a directory")]
    IsDirectory = 21,
    /// `EINVAL`.
    #[error("Invalid argument")]
    Invalid = 22,
    /// `EFBIG`.
    #[error("File too large")]
    TooLarge = 27,
    /// `ENOSPC`.
    #[error("No space left on device")]
    NoSpace = 28,
    /// `ESPIPE`.
    #[error("Illegal seek")]
    IllegalSeek = 29,
    /// `EROFS`.
    #[error("Read-only file system")]
    ReadOnly = 30,
    /// `EPIPE`.
    #[error("Broken pipe")]
    BrokenPipe = 32,
    /// `ENAMETOOLONG`.
    #[error("File name too long")]
    NameTooLong = 36,
    /// `ENOTEMPTY`.
    #[error("Directory not empty")]
    NotEmpty = 39,
    /// `ELOOP`.
    #[error("Too many levels of symbolic links")]
    Loop = 40,
}

impl Errno {
    /// Linux's number for this error.
    pub fn number(self) -> i32 {
        self as i32
    }
}
