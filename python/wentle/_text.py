"""What can be told of a call from its text alone: its layout, and all that it may do."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from . import _native

#: From the mildest to the gravest. Under `unknown`, a part is decided at run time and may do anything.
Gravity: TypeAlias = Literal["read-only", "writes", "unknown", "refused"]
Fact: TypeAlias = Literal[
    "program",
    "builtin",
    "function",
    "script",
    "read",
    "list",
    "write",
    "unknown-read",
    "unknown-list",
    "unknown-write",
    "unknown",
    "refused",
]


@dataclass(frozen=True, slots=True)
class Finding:
    """One thing that a call may do.

    `subject` is the command's name, the absolute path or the reason, and a path has a `reach`. `message` says it all
    in words. `text` is the part of the call that it is about, and `span` its start and end in bytes of UTF-8.
    """

    fact: Fact
    subject: str
    reach: Literal["path", "subtree"] | None
    verdict: Gravity
    message: str
    text: str
    line: int
    span: tuple[int, int]


@dataclass(frozen=True, slots=True)
class Report:
    """All that a call may do, on every branch. `is_complete` if the findings name every command and every path."""

    verdict: Gravity
    is_complete: bool
    findings: tuple[Finding, ...]

    @property
    def is_read_only(self) -> bool:
        """Whether the call changes no file and runs no script or custom command, whatever the files hold."""
        return self.verdict == "read-only"


def format(text: str | bytes) -> str:
    """Lays out a call or a script for a person to read. Raises `FormatError` if it is not bash, or is over a limit."""
    return _native.format(text)
