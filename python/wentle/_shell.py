"""The shell that a host holds."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import IO, Any, Literal, Self, TypeAlias, TypeVar

from . import _native, _tool
from ._call import Call, Listener, Shared
from ._commands import Command, Function
from ._errors import WentleError
from ._hooks import Hook, MaybeAwaitable, Proposal, Record, Request, Verdict
from ._mounts import Hint, Mount, names
from ._native import Cancel, ManualClock
from ._results import Kind, Result, TreePath
from ._store import HostPath, Seconds, Store
from ._text import Report
from ._tool import AsyncTool, Tool, ToolDefinition

T = TypeVar("T")
Input: TypeAlias = str | bytes | IO[bytes] | IO[str]


class Shell:
    """A bash over a virtual tree. It keeps its working directory, variables and functions from one call to the next.

    It runs one call at a time; those of other threads and tasks wait their turn. Give each agent a shell of its own.

    Args:
        db: A file, a `postgres://` URL or a `Store`. By default a new store in memory.
        cwd: The directory to start in. By default the first mount, or `/home/agent`.
        branch: The store's branch.
        at: Shows the store as it was after this commit, read-only.
        mounts: What the agent can see and change. Outside them the store shows as it is.
        groups_off: The groups of mounts that start switched off.
        actor: Who runs the calls, for access rules, hooks and the log.
        read_only: Makes the whole tree read-only.
        env: Environment variables. The host's own are never passed on.
        hooks: They are asked in order, and the first denial decides.
        before: A function that is asked as `Hook.before` is, after the `hooks`.
        after: The same for `Hook.after`.
        before_commit: The same for `Hook.before_commit`.
        reruns: Whether a call that conflicts with another writer runs again. Turn it off if a hook asks a person.
        commands: Functions as programs; see `wentle.command`.
        without_commands: Programs to turn off.
        only_commands: Turns off all of wentle's programs but these.
        hints: Advice for commands that do not exist.
        syntax: `core` accepts only what a person can check at a glance: no loops, functions or substitutions.
        tz: The time zone, such as `Europe/Berlin`.
        now: Freezes the date.
        clock: Replaces the machine's clock, for tests.
        random_seed: Makes `$RANDOM` repeatable.
        timeout: Limits a call's time, without that spent in hooks.
        max_commands: Limits a call's commands: by default 1,000,000, or 2,000 under the core syntax.
        max_memory: Limits the bytes that a call holds, with what it has written and not yet committed.
        max_written: Limits the bytes that a call writes to files.
        max_output: Cuts a call's output to this many characters; 0 keeps all of it.
        busy_timeout: How long to wait for the shell while another call is in one callback, before `BusyError`.
    """

    __slots__ = ("__weakref__", "_handle", "_shared", "_store")

    def __init__(
        self,
        db: HostPath | Store | None = None,
        *,
        cwd: TreePath | None = None,
        branch: str | None = None,
        at: int | None = None,
        mounts: Iterable[Mount] = (),
        groups_off: Iterable[str] = (),
        actor: str = "agent",
        read_only: bool = False,
        env: Mapping[str, str | bytes] | None = None,
        hooks: Iterable[Hook] = (),
        before: Callable[[Request], MaybeAwaitable[Verdict]] | None = None,
        after: Callable[[Record], object] | None = None,
        before_commit: Callable[[Proposal], MaybeAwaitable[Verdict]] | None = None,
        reruns: bool = True,
        commands: Iterable[Command | Function] = (),
        without_commands: Iterable[str] = (),
        only_commands: Iterable[str] | None = None,
        hints: Iterable[Hint] = (),
        syntax: Literal["full", "core"] = "full",
        tz: str = "UTC",
        now: datetime | None = None,
        clock: ManualClock | None = None,
        random_seed: int | None = None,
        timeout: Seconds = 10,
        max_commands: int | None = None,
        max_memory: int = 256 << 20,
        max_written: int = 1 << 30,
        max_output: int = 16_000,
        busy_timeout: Seconds = 10,
    ) -> None:
        self._shared = Shared(
            _by_event(_all_of(Hook, hooks), before=before, after=after, before_commit=before_commit),
            [each if isinstance(each, Command) else Command(each) for each in commands],
            _all_of(Mount, mounts),
            busy_timeout.total_seconds() if isinstance(busy_timeout, timedelta) else float(busy_timeout),
            [],
        )
        store = Store._of(db._native) if isinstance(db, Store) else Store(db)
        store = store if branch is None else store.branch(branch)
        self._store = store if at is None else store.at(at)
        settings = {
            "cwd": cwd,
            "mounts": self._shared.mounts,
            "groups_off": names(groups_off),
            "actor": actor,
            "read_only": read_only,
            "env": list((env or {}).items()),
            "events": list(self._shared.hooks),
            "reruns": reruns,
            "commands": self._shared.commands,
            "without_commands": names(without_commands),
            "only_commands": None if only_commands is None else names(only_commands),
            "hints": _all_of(Hint, hints),
            "syntax": syntax,
            "tz": tz,
            "now": now,
            "clock": clock,
            "random_seed": random_seed,
            "timeout": timeout,
            "max_commands": max_commands,
            "max_memory": max_memory,
            "max_written": max_written,
            "max_output": max_output,
        }
        self._handle: _native.Shell | None = self._serve(_native.Shell, self._store._native, settings)

    def run(
        self,
        command: str | bytes,
        *,
        stdin: Input | None = None,
        on_output: Listener | None = None,
        dry_run: bool = False,
        cancel: Cancel | None = None,
        argv: Sequence[str] | None = None,
    ) -> Result:
        """Runs a call. One that ends by itself commits, whatever its status; one that is stopped changes nothing.

        All that a model can cause is in the result. The GIL is released meanwhile, and Ctrl-C cancels the call.

        Args:
            command: The bash command line.
            stdin: Its standard input, or a file object that gives it.
            on_output: Gets `"stdout"` or `"stderr"` and the bytes, as they are written.
            dry_run: Reports the changes, and keeps none of them.
            cancel: Lets another thread cancel the call.
            argv: Runs the text as a script, with these as `$0`, `$1` and on.

        Raises:
            CallbackError: A hook, command, source or stream raised an exception.
            StoreError: The store itself failed.
            BusyError: Waiting for the shell might never have ended.
        """
        call = Call(self._shared)
        extras = _extras(call, stdin, on_output, argv)
        return Result(call.perform(self._native.run, call, command, cancel, dry_run, extras))

    async def arun(
        self,
        command: str | bytes,
        *,
        stdin: Input | None = None,
        on_output: Listener | None = None,
        dry_run: bool = False,
        cancel: Cancel | None = None,
        argv: Sequence[str] | None = None,
    ) -> Result:
        """Like `run`, for asyncio. Cancelling the task cancels the call, unless its commit has already begun.

        Callbacks that are `async` run in the calling task, and the others on the call's own thread.
        """
        # asyncio takes longer to import than all of wentle.
        from ._asyncio import AsyncCall

        call = AsyncCall(self._shared, cancel)
        extras = _extras(call, stdin, on_output, argv)
        return Result(await call.perform_async(self._native.run, call, command, call.cancel, dry_run, extras))

    def check(self, command: str | bytes, *, script: bool = False) -> Report:
        """Tells what a call would run, read and write if it were the next one, and what would be refused.

        It runs nothing, asks no hook and looks at no file. A `script` may be given any arguments.
        """
        return self._serve(self._native.check, command, script)

    def tool_definition(self) -> ToolDefinition:
        """What a model's API needs to offer this shell as a tool. It changes only when a group is switched."""
        return self._in_turn(self._native.tool_definition)

    def as_tool(self, name: str = "bash") -> Tool:
        """A function for an agent framework, from a command line to the text for the model.

        Its docstring has the shell's commands and mounts as they are now. A `CallbackError` or `BusyError` does not
        end the agent's run: the model is told, and it is logged to the logger `wentle`.
        """
        return _tool.tool(self.run, self.tool_definition(), name)

    def as_async_tool(self, name: str = "bash") -> AsyncTool:
        """Like `as_tool`, with `arun`."""
        return _tool.async_tool(self.arun, self.tool_definition(), name)

    @property
    def store(self) -> Store:
        """The store that this shell reads and commits to."""
        return Store._of(self._store._native)

    def set_group(self, group: str, on: bool) -> None:
        """Switches a group of mounts, and its hints, on or off for the calls that follow."""
        self._in_turn(self._native.set_group, group, on)

    def read_file(self, path: TreePath) -> bytes:
        """The content of a file. As in the four methods that follow, the actor's rules apply and no hook is asked."""
        return self._serve(self._native.read_file, path)

    def list_dir(self, path: TreePath = ".") -> dict[str, Kind]:
        """The names and kinds of a directory's entries, in byte order."""
        return dict(self._serve(self._native.list_dir, path))

    def write_file(self, path: TreePath, content: str | bytes) -> None:
        """Creates or replaces a file, and the directories that lead to it, with a commit."""
        self._serve(self._native.write_file, path, content)

    def append_file(self, path: TreePath, content: str | bytes) -> None:
        """Like `write_file`, but adds to the end."""
        self._serve(self._native.append_file, path, content)

    def remove_file(self, path: TreePath) -> None:
        """Removes a file or a link, with a commit."""
        self._serve(self._native.remove_file, path)

    @property
    def cwd(self) -> str:
        """The working directory, as `pwd` prints it. It can be set."""
        return self._in_turn(self._native.current_dir)

    @cwd.setter
    def cwd(self, directory: TreePath) -> None:
        self._serve(self._native.set_current_dir, directory)

    def variable_names(self) -> list[str]:
        """The names of the variables that have a stored value, in byte order."""
        return self._in_turn(self._native.variable_names)

    def variable(self, name: str) -> str | None:
        """The value of `$name`. What the shell computes, such as `RANDOM`, has none."""
        return self._in_turn(self._native.variable, name)

    def array(self, name: str) -> dict[str, str] | None:
        """The keys and values of an array. A scalar has the one key `"0"`."""
        pairs = self._in_turn(self._native.array, name)
        return None if pairs is None else dict(pairs)

    def set_variable(self, name: str, value: str | bytes, *, export: bool = False) -> None:
        """Gives a variable exactly this value, which is never evaluated. With `export`, programs get it too."""
        self._serve(self._native.set_variable, name, value, export)

    def set_array(self, name: str, values: Sequence[str | bytes]) -> None:
        """Like `set_variable`, for an indexed array."""
        self._serve(self._native.set_array, name, values)

    def unset_variable(self, name: str) -> None:
        """Removes a variable, even a readonly one."""
        self._serve(self._native.unset_variable, name)

    def function_names(self) -> list[str]:
        """The names of the functions, in byte order."""
        return self._in_turn(self._native.function_names)

    def function(self, name: str) -> str | None:
        """A function's definition, as `declare -f` prints it."""
        return self._in_turn(self._native.function, name)

    def define_function(self, definition: str | bytes) -> None:
        """Defines a function from a text such as `name() { ...; }`, which must hold nothing else."""
        self._serve(self._native.define_function, definition)

    def unset_function(self, name: str) -> bool:
        """Removes a function, even a readonly one, and says whether there was one."""
        return self._in_turn(self._native.unset_function, name)

    def option(self, name: str) -> bool | None:
        """Whether an option of `set -o` or `shopt` is on. `None` if there is no such option."""
        return self._in_turn(self._native.option, name)

    def set_option(self, name: str, on: bool) -> None:
        """Switches an option of `set -o` or `shopt`, such as `pipefail` or `globstar`."""
        self._serve(self._native.set_option, name, on)

    def save_state(self) -> bytes:
        """All that lasts between calls, but not the files. It has every variable, so keep it private."""
        return self._in_turn(self._native.save_state)

    def restore_state(self, saved: bytes) -> None:
        """Replaces the whole state with a saved one. No command runs."""
        self._serve(self._native.restore_state, saved)

    def reset_state(self) -> None:
        """Puts the state back as it was when the shell was made. Files are not touched."""
        self._in_turn(self._native.reset_state)

    def close(self) -> None:
        """Waits for the calls so far, and lets go of the store. A `Store` that was given as `db` stays open."""
        self._in_turn(self._store.close)
        self._handle = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return "<Shell, closed>" if self._handle is None else f"<Shell on {self._store!r}>"

    @property
    def _native(self) -> _native.Shell:
        if self._handle is None:
            raise WentleError("the shell is closed")
        return self._handle

    def _in_turn(self, work: Callable[..., T], *args: object) -> T:
        return Call(self._shared).perform(work, *args)

    def _serve(self, work: Callable[..., T], *args: object) -> T:
        """For work that may have questions for the callbacks."""
        call = Call(self._shared)
        return call.perform(work, call, *args)


def _all_of(kind: type[T], given: Iterable[T]) -> list[T]:
    items = list(given)
    for item in items:
        if not isinstance(item, kind):
            advice = "; give a function as before=, after= or before_commit=" if kind is Hook else ""
            raise TypeError(f"{item!r} is not a wentle.{kind.__name__}{advice}")
    return items


def _by_event(
    hooks: list[Hook], **functions: Callable[[Any], object] | None
) -> dict[str, list[Callable[[Any], object]]]:
    """Leaves out the methods that are not overridden, so that a call does not stop to ask them."""
    found = {}
    for event, function in functions.items():
        methods = [getattr(hook, event) for hook in hooks]
        wanted = [method for method in methods if getattr(method, "__func__", None) is not getattr(Hook, event)]
        found[event] = wanted if function is None else [*wanted, function]
    return {event: wanted for event, wanted in found.items() if wanted}


def _extras(
    call: Call, stdin: Input | None, listener: Listener | None, argv: Sequence[str] | None
) -> "_native._Extras":
    whole = None
    if stdin is None or isinstance(stdin, str | bytes):
        whole = stdin
    elif hasattr(stdin, "read"):
        call.stdin = stdin
    else:
        raise TypeError(f"stdin is str, bytes or a file object, not {type(stdin).__name__}")
    if isinstance(argv, str):
        raise TypeError("argv is a list of strings, not one string")
    call.listener = listener
    script = (argv[0], argv[1:]) if argv else None
    return whole, call.stdin is not None, listener is not None, script
