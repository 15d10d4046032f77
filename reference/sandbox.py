"""Runs calls with the real tools: no network, a frozen clock, and a copy of the fixture as the home directory."""

import os
import resource
import selectors
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from . import SetupError, tree
from .tools import CWD, HOME, USER, ZONE, Tools
from .tree import Fixture, Node

SECONDS = 10
MOST_BYTES = 64 << 20
MOST_MEMORY = 4 << 30
ENVIRONMENT = {"HOME": HOME, "USER": USER, "PATH": "/usr/bin:/bin", "LC_ALL": "C.UTF-8", "TZ": ZONE}


class RunawayError(Exception):
    """A call took too long or printed too much."""


@dataclass(frozen=True)
class Result:
    """All that a call did. `changes` maps paths under the home directory to their new state; None is removed."""

    stdout: bytes
    stderr: bytes
    status: int
    changes: dict[bytes, Node | None]


class Sandbox:
    """A copy of the fixture in `folder`, written anew only after a call has touched it."""

    def __init__(self, tools: Tools, fixture: Fixture, folder: Path) -> None:
        self._fixture = fixture
        self._folder, self._home, self._tmp = folder, folder / "home", folder / "tmp"
        self._command = _bubblewrap(tools, self._home, self._tmp)
        self._pristine: dict[bytes, tuple[int, ...]] = {}

    def run(self, call: str) -> Result:
        """Runs `bash -c CALL` on the fixture, with no input."""
        self._restore()
        stdout, stderr, status = _capture([*self._command, "bash", "-c", call])
        if stderr.startswith(b"bwrap: "):
            raise SetupError(f"the sandbox does not start: {stderr.decode(errors='replace').strip()}")
        return Result(stdout, stderr, status, self._changes())

    def _stamps(self) -> dict[bytes, tuple[int, ...]]:
        return {path: _stamp(status) for path, status in tree.walk(self._folder)}

    def _restore(self) -> None:
        self._folder.mkdir(exist_ok=True)
        if self._stamps() == self._pristine:
            return
        shutil.rmtree(self._folder)
        self._tmp.mkdir(parents=True)
        self._tmp.chmod(0o1777)
        self._fixture.write(self._home)
        self._pristine = self._stamps()

    def _changes(self) -> dict[bytes, Node | None]:
        after = dict(tree.walk(self._home))
        changes: dict[bytes, Node | None] = {path: None for path in self._fixture.nodes if path not in after}
        for path, status in after.items():
            if _stamp(status) != self._pristine.get(b"home/" + path):
                node = tree.read_node(self._home / os.fsdecode(path), status)
                if node != self._fixture.nodes.get(path):
                    changes[path] = node
        return changes


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _bubblewrap(tools: Tools, home: Path, tmp: Path) -> list[str]:
    command = ["bwrap", "--unshare-all", "--die-with-parent", "--new-session", "--hostname", "wentle"]
    command += ["--uid", "1000", "--gid", "1000", "--dev", "/dev", "--proc", "/proc", "--clearenv"]
    command += ["--bind", str(tmp), "/tmp", "--bind", str(home), HOME, "--chdir", CWD]
    for name in ("bin", "lib", "lib64"):
        command += ["--symlink", f"usr/{name}", f"/{name}"]
    for folder in ("/usr/lib", "/usr/lib64", "/usr/share"):
        command += ["--ro-bind-try", folder, folder]
    for inside, name in (("/usr/bin", "bin"), ("/etc", "etc"), ("/opt/steady.so", "steady.so")):
        command += ["--ro-bind", str(tools.root / name), inside]
    for name, value in ENVIRONMENT.items():
        command += ["--setenv", name, value]
    return [*command, "--ro-bind", str(tools.prefix), "/opt/gnu", "--remount-ro", "/"]


def _confine() -> None:
    os.umask(0o022)
    resource.setrlimit(resource.RLIMIT_FSIZE, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))


def _capture(command: list[str]) -> tuple[bytes, bytes, int]:
    """Like `subprocess.run`, which would let a runaway `yes` fill the memory before its time is up."""
    stdout, stderr = bytearray(), bytearray()
    deadline = time.monotonic() + SECONDS
    pipe, nothing = subprocess.PIPE, subprocess.DEVNULL
    with (
        subprocess.Popen(command, stdin=nothing, stdout=pipe, stderr=pipe, preexec_fn=_confine) as process,
        selectors.DefaultSelector() as streams,
    ):
        assert process.stdout and process.stderr
        streams.register(process.stdout, selectors.EVENT_READ, stdout)
        streams.register(process.stderr, selectors.EVENT_READ, stderr)
        while streams.get_map():
            for stream, _ in streams.select(deadline - time.monotonic()):
                data = os.read(stream.fd, 1 << 16)
                stream.data.extend(data)
                if not data:
                    streams.unregister(stream.fileobj)
            if time.monotonic() > deadline or len(stdout) + len(stderr) > MOST_BYTES:
                process.kill()
                raise RunawayError(f"the real tools ran over {SECONDS} s or printed over {MOST_BYTES >> 20} MiB")
    return bytes(stdout), bytes(stderr), process.returncode
