"""The host's say in a call: approval before each command, a record after it, and approval of the commit."""

from collections.abc import Awaitable
from dataclasses import dataclass
from typing import Literal, TypeAlias, TypeVar

from ._results import Change, Diff, Read, Stop

T = TypeVar("T")
#: Any callback may be `async`.
MaybeAwaitable: TypeAlias = T | Awaitable[T]


@dataclass(frozen=True, slots=True)
class Deny:
    """A hook's refusal, for a reason that the model is told."""

    reason: str


#: `None` and `True` allow; `False` and a `Deny` refuse. Anything else stops the call.
Verdict: TypeAlias = Deny | bool | None


@dataclass(frozen=True, slots=True)
class Effect:
    """A read, listing or write that a command means to do, of an absolute path or of all that is below it."""

    path: str
    access: Literal["read", "list", "write"]
    reach: Literal["path", "subtree"]


@dataclass(frozen=True, slots=True)
class Request:
    """A command that is about to run, with its words expanded. It can touch nothing but its `effects` unasked.

    `name` is empty for what the shell does itself, such as a glob. `attempt` is over 1 if the call is running again
    after a conflict. If `is_late`, the command is already running, and has met a path that it could not name before.
    """

    name: str
    args: tuple[str, ...]
    effects: tuple[Effect, ...]
    cwd: str
    actor: str
    line: int
    attempt: int
    is_late: bool


@dataclass(frozen=True, slots=True)
class Record:
    """What a command did. `output` is the first 2,000 characters that it wrote, and `denial` a hook's reason."""

    request: Request
    status: int
    reads: tuple[Read, ...]
    output: str
    denial: str | None
    stopped: Stop | None


@dataclass(frozen=True, slots=True)
class Proposal:
    """What a call is about to commit. `call` is its text, and `str(diff)` is for a person to read."""

    call: str
    actor: str
    status: int
    attempt: int
    diff: Diff

    @property
    def changes(self) -> list[Change]:
        """What it changes, in byte order of the paths. There is at least one change."""
        return self.diff.changes


class Hook:
    """Approves and watches what a shell does. Override any of the methods, with `def` or `async def`.

    The time that a hook takes does not count against the call, so it may wait for a person.
    """

    def before(self, request: Request, /) -> MaybeAwaitable[Verdict]:
        """Decides whether a command may run. A denied one fails with status 126, and the call goes on."""
        return None

    def after(self, record: Record, /) -> MaybeAwaitable[None]:
        """Learns what a command did, also one that was denied or stopped."""
        return None

    def before_commit(self, proposal: Proposal, /) -> MaybeAwaitable[Verdict]:
        """Decides whether a call's changes are kept. A denial stops the call with status 125.

        It is not asked about a dry run, or a call that changed nothing.
        """
        return None


def denial(verdict: object) -> str | None:
    """The reason for which a hook's answer refuses, if it does."""
    if verdict is None or verdict is True:
        return None
    if verdict is False:
        return "the host did not allow it"
    if isinstance(verdict, Deny):
        return str(verdict.reason)
    raise TypeError(f"a hook returns None, True, False or wentle.Deny(reason), not {verdict!r}")
