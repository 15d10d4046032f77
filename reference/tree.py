"""The tree that calls run in: read from a manifest, written to the host, and compared afterwards."""

import itertools
import os
import stat
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from . import SetupError, lines
from .cases import read_text

# A copy into itself can go deeper than a path can name. What lies beyond this length is dropped unread.
LONGEST_PATH = 3000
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


class Copy:
    """A fixture written to the host at `root`. After a call, only what it touched is read and written again."""

    def __init__(self, fixture: Fixture, root: Path) -> None:
        self._fixture, self._root = fixture, root
        self._pristine: dict[bytes, tuple[int, ...]] = {}
        self._found: dict[bytes, os.stat_result] = {}
        self._touched = list(fixture.nodes)

    def survey(self) -> None:
        """Notes the paths that have come, gone or changed since `restore`."""
        self._found = dict(_walk(self._root))
        self._touched = [path for path, status in self._found.items() if self._is_touched(path, status)]
        self._touched += [path for path in self._fixture.nodes if path not in self._found]

    def changes(self) -> dict[bytes, Node | None]:
        """The new state of each path that `survey` found to differ from the fixture; None is removed."""
        nodes = {p: _read_node(self._place(p), self._found[p]) if p in self._found else None for p in self._touched}
        return {path: node for path, node in nodes.items() if node != self._fixture.nodes.get(path)}

    def restore(self) -> None:
        """Undoes what `survey` found. The root is never removed, since a sandbox may have it mounted."""
        if not self._touched:
            return
        touched = sorted(self._touched, key=lambda path: (path != b".", path))
        for path in reversed(touched):
            self._remove(path)
        stale = [path for path in touched if path in self._fixture.nodes]
        for path in stale:
            self._create(path)
        parents = {os.path.dirname(path) or b"." for path in touched}
        for path in parents.union(stale).intersection(self._fixture.nodes):
            self._settle(path)
        self._touched = []

    def _is_touched(self, path: bytes, status: os.stat_result) -> bool:
        return _stamp(status) != self._pristine.get(path) or _is_closed(status)  # The walk itself opens those.

    def _place(self, path: bytes) -> Path:
        return self._root / os.fsdecode(path)

    def _remove(self, path: bytes) -> None:
        if path not in self._found:
            return
        if not stat.S_ISDIR(self._found[path].st_mode):
            self._place(path).unlink()
        elif path not in self._fixture.nodes or self._fixture.nodes[path].kind != "dir":
            self._place(path).rmdir()

    def _create(self, path: bytes) -> None:
        node, place = self._fixture.nodes[path], self._place(path)
        if node.kind == "dir":
            place.mkdir(parents=True, exist_ok=True)
        elif node.kind == "link":
            place.symlink_to(os.fsdecode(node.content))
        else:
            place.write_bytes(node.content)

    def _settle(self, path: bytes) -> None:
        node, place, now = self._fixture.nodes[path], self._place(path), time.time()
        if node.kind != "link":
            place.chmod(node.mode)
        os.utime(place, (now, self._fixture.times.get(path, now)), follow_symlinks=False)
        self._pristine[path] = _stamp(place.lstat())


def _is_closed(status: os.stat_result) -> bool:
    return stat.S_ISDIR(status.st_mode) and bool(~status.st_mode & stat.S_IRWXU)


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _numbered(line: str) -> bytes:
    _, size, template = line.split(" ", 2)
    content = bytearray()
    for number in itertools.count(1):
        if len(content) >= int(size):
            break
        content += template.replace("{}", f"{number:06}").encode() + b"\n"
    return bytes(content[: int(size)])


def _walk(root: Path) -> Iterator[tuple[bytes, os.stat_result]]:
    """Yields every path with its status, opening up the directories that a call has closed."""
    base = os.fsencode(root) + b"/"
    pending = [b"."]
    while pending:
        path = pending.pop()
        if len(path) > LONGEST_PATH:
            subprocess.run(["rm", "-rf", "--", base + path], check=True)
            continue
        status = os.lstat(base + path)
        yield path, status
        if _is_closed(status):
            os.chmod(base + path, stat.S_IRWXU)
        if stat.S_ISDIR(status.st_mode):
            pending += [(path + b"/" + name).removeprefix(b"./") for name in os.listdir(base + path)]


def _read_node(place: Path, status: os.stat_result) -> Node:
    """Reads what is compared of a path, whatever its mode."""
    kind, mode = KINDS.get(stat.S_IFMT(status.st_mode), "special"), stat.S_IMODE(status.st_mode)
    if kind != "file":
        return Node(kind, mode, os.readlink(os.fsencode(place)) if kind == "link" else b"")
    place.chmod(mode | stat.S_IRUSR)
    content = place.read_bytes()
    place.chmod(mode)  # Another name of the same file may follow.
    return Node(kind, mode, content)
