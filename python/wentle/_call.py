"""One use of a shell: it waits for its turn, and answers the native code's questions with the host's callbacks."""

import inspect
import threading
import time
from collections.abc import Awaitable, Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import IO, Any, Literal, TypeAlias, TypeVar

from . import _commands
from ._errors import BusyError, CallbackError
from ._hooks import denial
from ._mounts import Mount, SourceEntry, names
from ._native import Outcome
from ._results import Result

T = TypeVar("T")
Listener: TypeAlias = Callable[[Literal["stdout", "stderr"], bytes], object]

#: How often a waiting call looks at why it waits, in seconds.
_NAP = 0.05
#: The calls whose callbacks the running code is inside of.
ENCLOSING: ContextVar[tuple["Call", ...]] = ContextVar("wentle.enclosing", default=())


@dataclass(frozen=True, slots=True)
class Shared:
    """What all the calls of one shell have in common."""

    hooks: dict[str, list[Callable[[Any], object]]]
    commands: list[_commands.Command]
    mounts: list[Mount]
    busy_timeout: float
    #: The first has the shell, and the others wait in order.
    queue: list["Call"]


class Call:
    """The native code holds this only while it works, and so an idle shell's callbacks are visible to the collector."""

    stdin: IO[bytes] | IO[str] | None = None
    listener: Listener | None = None
    #: The thread of an event loop that has to run for this call to go on.
    waits_for: int | None = None
    _in_callback_since: float | None = None
    _has_joined = False
    _woken: "threading.Event | None" = None
    _error: BaseException | None = None
    _interruption: BaseException | None = None

    def __init__(self, shared: Shared) -> None:
        self._shared = shared

    def join(self) -> None:
        """Takes a place in the queue ahead of `perform`, which must follow."""
        self._has_joined = True
        self._shared.queue.append(self)

    def leave(self) -> None:
        """Gives up a place that no `perform` will use."""
        self._shared.queue.remove(self)

    def perform(self, work: Callable[..., T], *args: object) -> T:
        """Does `work` when it is this call's turn, and raises what went wrong in a callback."""
        queue, value = self._shared.queue, None
        try:
            if not self._has_joined:
                queue.append(self)
            if queue[0] is not self:
                self._wait_for_turn()
            value = work(*args)
            return value
        finally:
            # No Python function comes before this, for a KeyboardInterrupt could strike at its start.
            queue.remove(self)
            for following in queue[:1]:
                if following._woken:
                    following._woken.set()
            if self._error is not None or self._interruption is not None:
                self._raise(value)

    def _wait_for_turn(self) -> None:
        self._woken, arrived = threading.Event(), time.monotonic()
        while (holder := self._shared.queue[0]) is not self:
            since = holder._in_callback_since
            if since is not None and holder in ENCLOSING.get():
                raise BusyError("a shell cannot be used from its own callback; use a second shell on the same store")
            if holder.waits_for == threading.get_ident():
                raise BusyError("the shell waits for this thread's event loop; use arun or asyncio.to_thread")
            if since is not None and time.monotonic() - max(since, arrived) > self._shared.busy_timeout:
                raise BusyError("the shell is busy with an earlier call, which waits for the host; try again after it")
            self.check_wanted()
            self._woken.wait(_NAP)

    def check_wanted(self) -> None:
        """Raises if nobody is waiting for this call any more."""

    def _raise(self, value: object) -> None:
        # A traceback refers to this object, so the fields are cleared to leave no cycle.
        error, interruption, self._error, self._interruption = self._error, self._interruption, None, None
        try:
            if interruption is not None:
                raise interruption
            result = Result(value) if isinstance(value, Outcome) else None
            raise CallbackError(f"a callback raised {type(error).__name__}: {error}", result) from error
        finally:
            del error, interruption

    def _invoke(self, callback: Callable[..., object], *args: object) -> Any:  # noqa: ANN401
        outer = ENCLOSING.get()
        try:
            ENCLOSING.set((*outer, self))
            self._in_callback_since = time.monotonic()
            answer = callback(*args)
            return self.settle(answer) if inspect.isawaitable(answer) else answer
        finally:
            self._in_callback_since = None
            ENCLOSING.set(outer)

    def settle(self, awaitable: Awaitable[T]) -> T:
        """The result of an `async` callback."""
        # asyncio takes longer to import than all of wentle.
        from ._asyncio import run_alone

        return run_alone(awaitable)

    # The native code calls the rest.

    def fail(self, error: BaseException) -> None:
        if not isinstance(error, Exception):
            self.interrupt(error)
        elif self._error is None:
            self._error = error

    def interrupt(self, error: BaseException) -> None:
        self._interruption = error

    def gets_signals(self) -> bool:
        return threading.current_thread() is threading.main_thread()

    def hook(self, event: str, subject: object) -> str | None:
        for hook in self._shared.hooks[event]:
            verdict = self._invoke(hook, subject)
            if event != "after" and (reason := denial(verdict)) is not None:
                return reason
        return None

    def list_source(self, mount: int, directory: str) -> list[SourceEntry]:
        entries = self._invoke(list, self._invoke(self._source(mount).list, directory))
        if not all(isinstance(entry, SourceEntry) for entry in entries):
            raise TypeError("a source lists wentle.SourceEntry objects")
        return list(entries)

    def read_source(self, mount: int, file: str) -> object:
        return self._invoke(self._source(mount).read, file)

    def search_source(self, mount: int, text: str, ignore_case: bool) -> object:
        search = getattr(self._source(mount), "search", None)
        found = search and self._invoke(search, text, ignore_case)
        return None if found is None else self._invoke(names, found)

    def _source(self, mount: int) -> Any:  # noqa: ANN401
        return self._shared.mounts[mount].source

    def declare_files(self, command: int, which: str, args: list[str]) -> object:
        paths: Iterable[str] = self._invoke(getattr(self._shared.commands[command], which), args)
        return self._invoke(names, paths)

    def run_command(self, command: int, context: _commands.CommandContext, stdin: bytes | None) -> object:
        return _commands.run(self._shared.commands[command], context, stdin, self._invoke)

    def read_input(self, size: int) -> object:
        # `read` would wait for a whole block from a pipe or a terminal.
        return b"" if self.stdin is None else self._invoke(getattr(self.stdin, "read1", self.stdin.read), size)

    def output(self, channel: str, output: bytes) -> None:
        if self.listener is not None:
            self._invoke(self.listener, channel, output)
