"""`wentle mcp` under the official Python client, with the handshake and without it."""

import asyncio
import json

import pytest
from mcp import Client, MCPError, StdioServerParameters

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(params=["auto", "legacy"])
def connect(request, binary, tmp_path):
    def connect(*flags):
        server = StdioServerParameters(command=binary, args=["mcp", "--timeout", "600", *flags], cwd=tmp_path)
        return Client(server, mode=request.param, read_timeout_seconds=60)

    return connect


async def bash(client, command):
    result = await client.call_tool("bash", {"command": command})
    [content] = result.content
    return content.text, result.is_error


async def test_the_tool_describes_the_real_shell(connect, tmp_path):
    (tmp_path / "agent.toml").write_text('[[mount]]\npath = "/memory"\nguide = "What you have learned"\n')
    async with connect("--config", "agent.toml") as client:
        [tool] = (await client.list_tools()).tools
    assert (tool.name, tool.input_schema["required"]) == ("bash", ["command"])
    assert "/memory (writable): What you have learned" in tool.description
    assert (tool.annotations.read_only_hint, tool.annotations.open_world_hint) == (False, False)


async def test_a_read_only_shell_says_so_and_is(connect):
    async with connect("--read-only") as client:
        [tool] = (await client.list_tools()).tools
        text, is_error = await bash(client, "touch /tmp/f")
    assert tool.annotations.read_only_hint is True
    assert is_error and "Read-only file system" in text


async def test_state_lasts_between_calls_and_files_between_servers(connect):
    async with connect("--db", "s.db") as client:
        assert await bash(client, "cd /tmp; name=Zoë; greet() { echo hi $name; }") == ("", False)
        assert await bash(client, "greet | tee f; pwd") == ("hi Zoë\n/tmp\n", False)
    async with connect("--db", "s.db") as client:
        assert await bash(client, "cat /tmp/f") == ("hi Zoë\n", False)


async def test_failures_are_errors(connect):
    async with connect() as client:
        assert await bash(client, "exit 3") == ("[exit status 3]\n", True)
        result = await client.call_tool("bash", {"cmd": "ls"})
        assert result.is_error and "no argument `cmd`" in result.content[0].text
        with pytest.raises(MCPError, match="the only one is `bash`"):
            await client.call_tool("python", {})
        assert await bash(client, "echo alive") == ("alive\n", False)


async def test_concurrent_calls_take_turns(connect):
    async with connect() as client:
        results = await asyncio.gather(*(bash(client, "m=$n; sleep 0.01; echo $((n = m + 1))") for _ in range(20)))
    assert sorted(int(text) for text, _ in results) == list(range(1, 21))


async def test_a_cancelled_call_ends_and_changes_nothing(connect, tmp_path):
    audit = tmp_path / "audit.jsonl"
    async with connect("--audit", str(audit)) as client:
        call = asyncio.create_task(bash(client, "x=1; touch f; sleep 500"))
        async with asyncio.timeout(60):
            while not audit.exists() or '"command":"touch"' not in audit.read_text():
                await asyncio.sleep(0.01)
        call.cancel()
        assert await bash(client, "ls; echo x=$x") == ("x=\n", False)
    records = [json.loads(line) for line in audit.read_text().splitlines()]
    assert [record["stopped"] for record in records if record["event"] == "end"] == ["cancelled", None]
