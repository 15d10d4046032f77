"""The exceptions. None is for a model's mistake: those are in a call's `Result`."""

from collections.abc import Sequence

from ._results import Result


class WentleError(Exception):
    """The base of wentle's exceptions."""


class ConfigError(WentleError, ValueError):
    """A shell, mount or command cannot be set up as it was asked for."""


class StoreError(WentleError):
    """The store failed, or refused: it is missing, locked or damaged, or an undo would lose work."""


class StateError(WentleError, ValueError):
    """A shell's state could not be changed or restored, and is as it was."""


class FileError(WentleError, OSError):
    """The host could not read or write a file, for a reason that has no built-in exception, such as a limit."""


class TransferError(WentleError):
    """A folder could not be imported or exported."""


class OverlayError(WentleError):
    """An overlay could not be applied. If the host has changed files meanwhile, `paths` has their paths in the tree."""

    def __init__(self, message: str, paths: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.paths = list(paths)


class FormatError(WentleError, ValueError):
    """A text could not be laid out. `kind` is `syntax`, `limit`, or `changed` for a fault of wentle's own."""

    def __init__(self, message: str, kind: str = "syntax", line: int | None = None) -> None:
        super().__init__(message)
        self.kind, self.line = kind, line


class BusyError(WentleError):
    """The shell is in a callback that is waiting, or may be waiting, for the very code that wants to use it."""


class CallbackError(WentleError):
    """A hook, command, source or stream of the host's raised `__cause__`.

    The call was stopped and changed nothing, and the shell is usable. `result` has the call's output so far; it is
    `None` if this was no call, but for instance `read_file`.
    """

    def __init__(self, message: str, result: Result | None = None) -> None:
        super().__init__(message)
        self.result = result

    def __reduce__(self) -> tuple[object, ...]:
        # A result belongs to its store, and cannot go to another process.
        return type(self), self.args
