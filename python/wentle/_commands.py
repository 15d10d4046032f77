"""Commands that the host writes itself."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeAlias, overload

from ._errors import ConfigError, WentleError
from ._hooks import MaybeAwaitable

Function: TypeAlias = Callable[..., MaybeAwaitable[str | bytes | None]]
#: From a command's arguments to the paths of some files.
Files: TypeAlias = Callable[[list[str]], Iterable[str]]

_SUPPLIED = ("stdin", "context")


class CommandError(WentleError):
    """Raise this in a command for a mistake of the model's: the message goes to stderr, and the call goes on."""

    def __init__(self, message: str = "", status: int = 1) -> None:
        if not 0 <= status <= 255:
            raise ValueError(f"an exit status is from 0 to 255, not {status}")
        super().__init__(message)
        self.status = status


@dataclass(slots=True, eq=False)
class CommandContext:
    """What a running command is given as `context`. What it writes is delivered when it ends.

    `env` has the exported variables. In a dry run, hold back from whatever the shell could not take back.
    """

    args: list[str]
    cwd: str
    actor: str
    env: dict[str, str] = field(repr=False)
    is_dry_run: bool
    #: For each declared file its content, or what went wrong.
    _files: dict[str, bytes | str] = field(repr=False)
    _output: list[tuple[int, str | bytes]] = field(default_factory=list, init=False, repr=False)
    _writes: list[tuple[str, str | bytes]] = field(default_factory=list, init=False, repr=False)

    def write_stdout(self, output: str | bytes) -> None:
        """Writes exactly this to the standard output."""
        self._output.append((1, output))

    def write_stderr(self, output: str | bytes) -> None:
        """Writes exactly this to the standard error."""
        self._output.append((2, output))

    def read_file(self, path: str) -> bytes:
        """The content that a file had when the command started. Name it as `reads` did.

        Raises `CommandError` if the tree refused, so that the model is told as by any other program.
        """
        if path not in self._files:
            raise LookupError(f"the command has not declared that it reads {path!r}")
        content = self._files[path]
        if isinstance(content, str):
            raise CommandError(f"{path}: {content}")
        return content

    def write_file(self, path: str, content: str | bytes) -> None:
        """Creates or replaces a file when the command ends. If the tree refuses, the status is 1."""
        self._writes.append((path, content))


class Command:
    """A function as a program of the shell. `wentle.command` says how, and makes one."""

    def __init__(
        self,
        function: Function,
        *,
        name: str | None = None,
        summary: str | None = None,
        usage: str | None = None,
        reads: Files | None = None,
        writes: Files | None = None,
    ) -> None:
        self.function, self.reads, self.writes = function, reads, writes
        self.name: str = getattr(function, "__name__", "") if name is None else name
        if self.name in ("", "<lambda>"):
            raise ConfigError(f"{function!r} needs a name: use wentle.command(function, name=...)")
        self.summary = (inspect.getdoc(function) or "").partition("\n")[0] if summary is None else summary
        parameters = inspect.signature(function).parameters.values()
        self._operands = [each for each in parameters if each.kind not in (each.KEYWORD_ONLY, each.VAR_KEYWORD)]
        self._keywords = {each.name: each for each in parameters if each.kind is each.KEYWORD_ONLY}
        for each in self._keywords.values():
            if each.default is each.empty and each.name not in _SUPPLIED:
                raise ConfigError(f"the command {self.name!r} wants {each.name!r}, but can get only stdin and context")
        self.usage = " ".join(map(_placeholder, self._operands)) if usage is None else usage
        self.reads_stdin = "stdin" in self._keywords

    def __call__(self, *args: object, **kwargs: object) -> MaybeAwaitable[str | bytes | None]:
        """Calls the function itself."""
        return self.function(*args, **kwargs)

    def __repr__(self) -> str:
        return f"<Command {self._synopsis()}>"

    def _synopsis(self) -> str:
        return f"{self.name} {self.usage}".rstrip()

    def _start(self, context: CommandContext, stdin: bytes | None) -> object:
        keywords: dict[str, Any] = {"context": context} if "context" in self._keywords else {}
        if stdin is not None:
            is_raw = self._keywords["stdin"].annotation in (bytes, "bytes")
            keywords["stdin"] = stdin if is_raw else stdin.decode(errors="surrogateescape")
        return self.function(*self._bind(context.args), **keywords)

    def _bind(self, args: list[str]) -> list[object]:
        operands = self._operands
        least = sum(each.default is each.empty and each.kind is not each.VAR_POSITIONAL for each in operands)
        if operands and operands[-1].kind is inspect.Parameter.VAR_POSITIONAL:
            operands = operands + operands[-1:] * len(args)
        if not least <= len(args) <= len(operands):
            raise CommandError(f"usage: {self._synopsis()}", 2)
        return [_convert(operand, arg) for operand, arg in zip(operands, args, strict=False)]


def _placeholder(operand: inspect.Parameter) -> str:
    name = operand.name.upper()
    if operand.kind is operand.VAR_POSITIONAL:
        return f"[{name}...]"
    return name if operand.default is operand.empty else f"[{name}]"


def _convert(operand: inspect.Parameter, arg: str) -> object:
    for kind in (int, float):
        # Under `from __future__ import annotations` an annotation is its text.
        if operand.annotation in (kind, kind | None, kind.__name__, f"{kind.__name__} | None"):
            try:
                return kind(arg)
            except ValueError:
                raise CommandError(f"invalid number for {operand.name.upper()}: '{arg}'", 2) from None
    return arg


def run(
    command: Command, context: CommandContext, stdin: bytes | None, invoke: Callable[..., object]
) -> tuple[int, list[tuple[int, str | bytes]], list[tuple[str, str | bytes]]]:
    """The status, output and files of one run. `invoke` calls a function and waits for its result."""
    status = 0
    try:
        returned = invoke(command._start, context, stdin)
    except CommandError as error:
        status, returned = error.status, None
        if str(error):
            context.write_stderr(f"{command.name}: {error}\n")
    if isinstance(returned, str) and returned and not returned.endswith("\n"):
        returned += "\n"
    if isinstance(returned, str | bytes):
        context.write_stdout(returned)
    elif returned is not None:
        kind = type(returned).__name__
        raise TypeError(f"a command returns str, bytes or None, not {kind}; for a status, raise wentle.CommandError")
    return status, context._output, context._writes


@overload
def command(
    function: Function,
    /,
    *,
    name: str | None = None,
    summary: str | None = None,
    usage: str | None = None,
    reads: Files | None = None,
    writes: Files | None = None,
) -> Command: ...
@overload
def command(
    *,
    name: str | None = None,
    summary: str | None = None,
    usage: str | None = None,
    reads: Files | None = None,
    writes: Files | None = None,
) -> Callable[[Function], Command]: ...
def command(function: Function | None = None, /, **settings: Any) -> Command | Callable[[Function], Command]:
    """Makes a function, which may be `async`, a command for `Shell(commands=...)`. A plain function can go there too.

    Its positional parameters get the arguments, as `str` unless they are annotated `int` or `float`. A keyword-only
    `stdin` gets the standard input, as `str` unless it is annotated `bytes`, and a keyword-only `context` gets a
    `CommandContext`. A `str` that it returns is printed as lines, and `bytes` as they are. It fails by raising
    `CommandError`; any other exception stops the whole call.

    Args:
        name: By default the function's.
        summary: One line for the model. By default the first of the docstring.
        usage: What follows the name in its usage line. By default made from the parameters.
        reads: Gives, for the arguments, the files that it reads. It can read no others.
        writes: Gives the files that it writes. The hooks are asked about any other one late.
    """
    if function is None:
        return lambda function: Command(function, **settings)
    return Command(function, **settings)
