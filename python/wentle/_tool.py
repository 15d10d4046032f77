"""The shell as a tool, for a model's API or an agent framework."""

import json
import logging
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeAlias

from ._errors import BusyError, CallbackError
from ._results import Result

#: Not a `dict`, which a type checker would refuse where an SDK asks for a `TypedDict` of its own.
Json: TypeAlias = Any


@dataclass(frozen=True, slots=True)
class ToolDefinition:
    """What a model's API needs to offer the shell as a tool. Its one argument is `command`."""

    name: str
    description: str
    _schema: str = field(repr=False)
    _shapes: tuple[str, str, str, str] = field(repr=False)

    @property
    def input_schema(self) -> Json:
        """The JSON Schema of its arguments."""
        return json.loads(self._schema)

    def anthropic(self) -> Json:
        """An element of `tools` in Anthropic's Messages API."""
        return json.loads(self._shapes[0])

    def openai_chat(self) -> Json:
        """An element of `tools` in OpenAI's Chat Completions API."""
        return json.loads(self._shapes[1])

    def openai_responses(self) -> Json:
        """An element of `tools` in OpenAI's Responses API."""
        return json.loads(self._shapes[2])

    def mcp(self) -> Json:
        """An element of `tools` in the result of MCP's `tools/list`."""
        return json.loads(self._shapes[3])


class Tool(Protocol):
    """A function from a command line to the text for the model. Its docstring describes the shell."""

    __name__: str

    def __call__(self, command: str) -> str: ...


class AsyncTool(Protocol):
    """A `Tool` that is awaited."""

    __name__: str

    def __call__(self, command: str) -> Coroutine[Any, Any, str]: ...


def tool(run: Callable[[str], Result], definition: ToolDefinition, name: str) -> Tool:
    def bash(command: str) -> str:
        try:
            return run(command).text
        except (BusyError, CallbackError) as error:
            return _report(error)

    _describe(bash, definition, name)
    return bash


def async_tool(run: Callable[[str], Awaitable[Result]], definition: ToolDefinition, name: str) -> AsyncTool:
    async def bash(command: str) -> str:
        try:
            return (await run(command)).text
        except (BusyError, CallbackError) as error:
            return _report(error)

    _describe(bash, definition, name)
    return bash


def _describe(function: Tool | AsyncTool, definition: ToolDefinition, name: str) -> None:
    function.__name__ = name
    # In Google's style, a docstring's parser would take the list of folders for a section, and drop it.
    argument = definition.input_schema["properties"]["command"]["description"]
    function.__doc__ = f"{definition.description}\n\n:param command: {argument}\n"


def _report(error: BusyError | CallbackError) -> str:
    """The agent goes on: the model is told, and the host finds the traceback in its log."""
    logging.getLogger("wentle").error("a tool call failed", exc_info=error)
    if isinstance(error, CallbackError) and error.result:
        return error.result.text
    return f"wentle: {error}. The call was not run.\n"
