"""Runs the README's code as it stands there. Its Rust is a doctest of the crate."""

import asyncio
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

ROOT = Path(__file__).parents[2]


def blocks(language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / "README.md").read_text())


@pytest.fixture
def checkout(tmp_path, monkeypatch, binary):
    """Moves to a copy of what the examples read, with `wentle` on the PATH."""
    shutil.copy(ROOT / "README.md", tmp_path)
    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(binary).parent}{os.pathsep}{os.environ['PATH']}")


def run(*command):
    return subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, check=True).stdout


def test_the_command_line(checkout):
    browse, transactions = blocks("sh")
    # The binary is built already.
    listing = run("sh", "-ec", browse.replace("cargo run --release --", "wentle"))
    assert re.search(r"(?s) README\.md\n.* docs\n\d+\n$", listing)
    printed = run("sh", "-ec", transactions)
    assert "read-only" in printed
    assert re.search(r"(?m)^\+.*callback", printed)
    assert run("wentle", "--db", "notes.db", "-c", "cat docs/embedding.md") == Path("docs/embedding.md").read_text()


def test_python(checkout):
    [program] = blocks("python")
    assert "What it runs" in run(sys.executable, "-c", program)


def test_mcp(checkout):
    [configuration] = blocks("json")
    server = StdioServerParameters(**json.loads(configuration)["mcpServers"]["wentle"])

    async def ask():
        async with Client(server) as client:
            return await client.call_tool("bash", {"command": "head -1 README.md"})

    assert asyncio.run(ask()).content[0].text == "# wentle\n"


def test_every_link_leads_to_a_file_and_a_heading():
    pages = [ROOT / "README.md", ROOT / "recordings/README.md", *ROOT.glob("docs/*.md")]
    broken = []
    for page in pages:
        prose = re.sub(r"(?ms)^```.*?^```|`[^`\n]*`", "", page.read_text())
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
