"""The tree that calls run in: read from a manifest, written to the host, and compared afterwards."""

import itertools
import os
import stat
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from . import SetupError, lines
from .cases import read_text

KINDS = {stat.S_IFDIR: "dir", stat.S_IFREG: "file", stat.S_IFLNK: "link"}


@dataclass(frozen=True)
class Node:
    """What is compared of one path. A link's content is its target."""

    kind: str
    mode: int
    content: bytes


@dataclass(frozen=True)
class Fixture:
    """A tree, by paths from its root `.`, parents first."""

    nodes: dict[bytes, Node]
    times: dict[bytes, int]

    @staticmethod
    def read(manifest: Path) -> "Fixture":
        """Reads a manifest, whose format its own first lines describe."""
        fixture = Fixture({}, {})
        path = b""
        for number, line in enumerate(read_text(manifest).split("\n"), 1):
            try:
                if line[:1] in ("|", '"', "*"):
                    node = fixture.nodes[path]
                    more = _numbered(line) if line[0] == "*" else lines.decode(line)
                    fixture.nodes[path] = Node(node.kind, node.mode, node.content + more)
                elif line and line[0] != "#":
                    kind, mode, modified, name = line.split(" ", 3)
                    path = lines.unescape(name)
                    fixture.nodes[path], fixture.times[path] = Node(kind, int(mode, 8), b""), int(modified)
            except (KeyError, ValueError) as error:
                raise SetupError(f"{manifest}:{number}: not a line of a manifest") from error
        return fixture

    def write(self, root: Path) -> None:
        """Creates the tree at `root`."""
        for path, node in self.nodes.items():
            place = root / os.fsdecode(path)
            if node.kind == "dir":
                place.mkdir()
            elif node.kind == "link":
                place.symlink_to(os.fsdecode(node.content))
            else:
                place.write_bytes(node.content)
        for path, node in reversed(self.nodes.items()):
            place = root / os.fsdecode(path)
            if node.kind != "link":
                place.chmod(node.mode)
            os.utime(place, (time.time(), self.times[path]), follow_symlinks=False)


def _numbered(line: str) -> bytes:
    _, size, template = line.split(" ", 2)
    content = bytearray()
    for number in itertools.count(1):
        if len(content) >= int(size):
            break
        content += template.replace("{}", f"{number:06}").encode() + b"\n"
    return bytes(content[: int(size)])


def walk(root: Path) -> Iterator[tuple[bytes, os.stat_result]]:
    """Yields every path with its status, opening up the directories that a call has closed."""
    base = os.fsencode(root) + b"/"
    pending = [b"."]
    while pending:
        path = pending.pop()
        status = os.lstat(base + path)
        yield path, status
        if stat.S_ISDIR(status.st_mode):
            if ~status.st_mode & stat.S_IRWXU:
                os.chmod(base + path, stat.S_IRWXU)
            pending += [(path + b"/" + name).removeprefix(b"./") for name in os.listdir(base + path)]


def read_node(place: Path, status: os.stat_result) -> Node:
    """Reads what is compared of a path, whatever its mode."""
    kind, mode = KINDS.get(stat.S_IFMT(status.st_mode), "special"), stat.S_IMODE(status.st_mode)
    if kind != "file":
        return Node(kind, mode, os.readlink(os.fsencode(place)) if kind == "link" else b"")
    place.chmod(mode | stat.S_IRUSR)
    content = place.read_bytes()
    place.chmod(mode)  # Another name of the same file may follow.
    return Node(kind, mode, content)
