"""The shell as a tool of LangChain and Pydantic AI, and in the request types of the official SDKs."""

import asyncio
import inspect

import anthropic.types
import mcp.types
import openai.types.chat
import openai.types.responses
import pydantic
import pydantic_ai
import pytest
import wentle
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

CALL = {"command": "echo tea > drink; cat drink"}


@pytest.fixture
def shell():
    return wentle.Shell(mounts=[wentle.Mount("/memory", guide='What you have "learned"')])


def test_the_tool_is_a_typed_and_documented_function(shell):
    tool = shell.as_tool()
    assert (tool.__name__, str(inspect.signature(tool))) == ("bash", "(command: str) -> str")
    assert "/memory (writable)" in tool.__doc__
    assert tool("exit 3") == "[exit status 3]\n"
    assert shell.as_async_tool("notes").__name__ == "notes"


def test_the_tool_tells_the_model_and_the_log_of_a_failed_callback(caplog):
    tool = wentle.Shell(before=lambda request: 1 / 0).as_tool()
    assert "ZeroDivisionError" in tool("ls")
    assert isinstance(caplog.records[0].exc_info[1].__cause__, ZeroDivisionError)


@pytest.mark.parametrize("is_async", [False, True])
def test_langchain(shell, is_async):
    offered = []

    class Model(GenericFakeChatModel):
        def bind_tools(self, tools, **options):
            offered.extend(convert_to_openai_tool(tool)["function"] for tool in tools)
            return self

    replies = [AIMessage("", tool_calls=[{"name": "bash", "args": CALL, "id": "1"}]), AIMessage("Noted.")]
    agent = create_agent(Model(messages=iter(replies)), [shell.as_async_tool() if is_async else shell.as_tool()])
    question = {"messages": [("user", "Remember that I like tea.")]}
    state = asyncio.run(agent.ainvoke(question)) if is_async else agent.invoke(question)
    assert [message.content for message in state["messages"][-2:]] == ["tea\n", "Noted."]
    assert shell.read_file("/memory/drink") == b"tea\n"
    assert shell.tool_definition().description in offered[0]["description"]
    assert offered[0]["parameters"]["required"] == ["command"]


@pytest.mark.parametrize("is_async", [False, True])
def test_pydantic_ai(shell, is_async):
    offered = []

    def model(messages, info):
        offered.extend(info.function_tools)
        part = ToolCallPart("bash", CALL) if len(messages) == 1 else TextPart(messages[-1].parts[0].content)
        return ModelResponse(parts=[part])

    agent = pydantic_ai.Agent(FunctionModel(model), tools=[shell.as_async_tool() if is_async else shell.as_tool()])
    assert asyncio.run(agent.run("Remember that I like tea.")).output == "tea\n"
    assert shell.read_file("/memory/drink") == b"tea\n"
    definition = shell.tool_definition()
    assert (offered[0].description, offered[0].parameters_json_schema) == (
        definition.description,
        definition.input_schema,
    )


@pytest.mark.parametrize(
    ("shape", "official"),
    [
        ("anthropic", anthropic.types.ToolParam),
        ("openai_chat", openai.types.chat.ChatCompletionFunctionToolParam),
        ("openai_responses", openai.types.responses.FunctionToolParam),
    ],
)
def test_a_definition_is_what_the_sdk_asks_for(shell, shape, official):
    definition = getattr(shell.tool_definition(), shape)()
    # Validation drops a key that the type does not have.
    assert pydantic.TypeAdapter(official).validate_python(definition) == definition


def test_a_definition_is_what_mcp_asks_for(shell):
    definition = shell.tool_definition()
    tool = mcp.types.Tool.model_validate(definition.mcp())
    assert (tool.name, tool.description, tool.input_schema) == ("bash", definition.description, definition.input_schema)
    assert tool.model_dump(by_alias=True, exclude_unset=True) == definition.mcp()
