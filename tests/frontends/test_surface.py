"""All that a user's program can depend on, against the lists in surface/. A released line must never change or go.

After adding to an interface, rewrite the lists with `WENTLE_UPDATE=1 pytest tests/frontends/test_surface.py`.
"""

import asyncio
import dataclasses
import html
import inspect
import json
import os
import re
import subprocess
from pathlib import Path

import wentle
from mcp import Client, StdioServerParameters

ROOT = Path(__file__).parents[2]


def compare(name, lines):
    kept, now = Path(__file__).parent / "surface" / f"{name}.txt", "".join(f"{line}\n" for line in sorted(set(lines)))
    if os.environ.get("WENTLE_UPDATE"):
        kept.write_text(now)
    assert now.splitlines() == kept.read_text().splitlines()


def run(*argv):
    return subprocess.run(argv, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout


def plain(markup):
    """The code in a piece of rustdoc's HTML, on one line."""
    markup = re.sub(r"<summary.*?</summary>|<span class=\"comment\">.*?</span>", "", markup, flags=re.S)
    code = " ".join(html.unescape(re.sub("<[^>]+>", "", re.sub("<div", " <div", markup))).split())
    return re.sub(r",? \)", ")", code.replace("( ", "(")).removesuffix(",")


def rust_item(page):
    """Its declaration, its own methods, and the traits that it has, but for blanket and unstable ones."""
    text = page.read_text().partition('<h2 id="blanket-implementations"')[0]
    [declaration] = re.findall(r'<pre class="rust item-decl">(.*?)</pre>', text, re.S)
    if page.name.startswith("trait."):
        head, _, methods = re.sub(r"// \w+ methods?| \{ \.\.\. \}", "", plain(declaration)).partition(" {")
        return [head, *(method.strip() for method in re.findall(r"fn .*?(?= fn |\}$)", methods))]
    # One variant or field to a line, so that adding one changes no line.
    members = re.findall(r'<section id="variant\.\w+".*?<h3 class="code-header">(.*?)</h3>', text, re.S)
    members += re.findall(r'<span id="(?:structfield|variant\.\w+\.field)\.\w+".*?<code>(.*?)</code>', text, re.S)
    own, *traits = re.split(r'<h2 id="(?:trait|synthetic)-implementations"', text)
    members += re.findall(r'<h4 class="code-header">(.*?)</h4>', own, re.S)
    traits = map(plain, re.findall(r'<h3 class="code-header">(.*?)</h3>', "".join(traits), re.S))
    traits = [line for line in traits if not re.search("Freeze|Unpin|UnwindSafe|Structural|^impl !", line)]
    return [plain(declaration).partition(" {")[0], *map(plain, members), *traits]


def test_rust():
    run("cargo", "doc", "--quiet", "--locked", "--no-deps")
    pages = Path(json.loads(run("cargo", "metadata", "--no-deps", "--format-version=1"))["target_directory"])
    pages = pages / "doc/wentle"
    items = re.findall(r'<li><a href="([^"]+)">([^<]+)</a>', (pages / "all.html").read_text().partition("<main>")[2])
    compare("rust", (f"{name}: {line}" for page, name in items for line in rust_item(pages / page)))


def python_item(item):
    if inspect.isroutine(item):
        return [str(inspect.signature(item))]
    if not inspect.isclass(item):
        return [f" = {item}"]
    lines = [f" is a {base.__name__}" for base in item.__bases__ if base is not object]
    if dataclasses.is_dataclass(item):
        lines += [f".{field.name}: {field.type}" for field in dataclasses.fields(item)]
    for name, member in inspect.getmembers(item):
        is_own = any(name in vars(base) for base in item.__mro__ if base.__module__.startswith("wentle"))
        if is_own and (not name.startswith("_") or name in ("__init__", "__call__")):
            lines.append(f".{name}{inspect.signature(member) if inspect.isroutine(member) else ''}")
    return lines


def test_python():
    lines = (name + line for name in wentle.__all__ for line in python_item(getattr(wentle, name)))
    compare("python", (re.sub(r"wentle\._\w+\.|collections\.abc\.|typing\.", "", line) for line in lines))


def test_command_line(binary):
    commands = run(binary, "--help").partition("Commands:\n")[2].partition("\n\n")[0]
    lines = []
    for command in [[], *([name] for name in re.findall(r"(?m)^  (\w+)", commands))]:
        flags = re.findall(r"(?m)^ {2,6}([-<\[]\S+(?: [-<\[]\S+)*)(?:  |$)", run(binary, *command, "-h"))
        lines += [" ".join(["wentle", *command, flag]) for flag in flags]
    compare("command-line", lines)


def test_mcp(binary):
    async def tools():
        async with Client(StdioServerParameters(command=binary, args=["mcp"])) as client:
            return (await client.list_tools()).tools

    compare(
        "mcp",
        (
            f"{tool.name}: {name}: {kind['type']}" + (", required" if name in tool.input_schema["required"] else "")
            for tool in asyncio.run(tools())
            for name, kind in tool.input_schema["properties"].items()
        ),
    )
