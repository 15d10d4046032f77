"""Writes a result as the text of a recording, as cli/replay/recording.rs does for wentle's results."""

import hashlib
import itertools

from . import lines
from .sandbox import Result
from .tree import Fixture, Node

MOST_BYTES = 8192
MOST_LINES = 200
SAMPLE_BYTES = 400
SAMPLE_LINES = 5


def render_call(call: str) -> str:
    """The first lines of a recording, which say what it is a recording of."""
    return _tagged("call", call.encode() + b"\n")


def render(call: str, result: Result, fixture: Fixture) -> str:
    """A whole recording, without its header."""
    return render_call(call) + render_results(result, fixture)


def render_results(result: Result, fixture: Fixture) -> str:
    """What a recording holds after its call."""
    changes = (_change(path, node, fixture) for path, node in sorted(result.changes.items()))
    streams = _content("out", result.stdout) + _content("err", result.stderr)
    return f"{streams}status {result.status}\n{''.join(changes)}"


def _change(path: bytes, node: Node | None, fixture: Fixture) -> str:
    name = lines.escape(path)
    if node is None:
        return f"removed {name}\n"
    original = next(
        (known for known, old in fixture.nodes.items() if node.content and old.content == node.content), None
    )
    content = _content("  ", node.content) if original is None else f"  = {lines.escape(original)}\n"
    return f"{node.kind} {node.mode:o} {name}\n{content}"


def _content(tag: str, data: bytes) -> str:
    if len(data) <= MOST_BYTES and data.count(b"\n") <= MOST_LINES:
        return _tagged(tag, data)
    sample = b"".join(itertools.islice(lines.split(data[:SAMPLE_BYTES]), SAMPLE_LINES))
    return f"{_tagged(tag, sample)}{tag}# {len(data)} bytes in all, sha256 {hashlib.sha256(data).hexdigest()}\n"


def _tagged(tag: str, data: bytes) -> str:
    return "".join(f"{tag}{lines.encode(line)}\n" for line in lines.split(data))
