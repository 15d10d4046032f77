"""Runs calls with the real tools: no network, a frozen clock, and a copy of the fixture as the home directory."""

import os
import resource
import select
import signal
import socket
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from . import SetupError
from .tools import CWD, HOME, USER, ZONE, Tools
from .tree import Copy, Fixture, Node

SECONDS = 10
MOST_BYTES = 64 << 20
MOST_MEMORY = 4 << 30
ENVIRONMENT = {"HOME": HOME, "USER": USER, "PATH": "/usr/bin:/bin", "LC_ALL": "C.UTF-8", "TZ": ZONE}
EMPTY_TMP = Fixture({b".": Node("dir", 0o1777, b"")}, {})
DEVICES = ("null", "zero", "full", "random", "urandom", "tty")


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
    """A copy of the fixture in `folder`, and the namespaces around it, which last from the first call to `close`."""

    def __init__(self, tools: Tools, fixture: Fixture, folder: Path, seconds: float = SECONDS) -> None:
        self._home, self._tmp = Copy(fixture, folder / "home"), Copy(EMPTY_TMP, folder / "tmp")
        self._devices = _own_devices(folder / "dev")
        self._command = _bubblewrap(tools, folder / "home", folder / "tmp", self._devices)
        self._seconds = seconds
        self._usher: _Usher | None = None

    def run(self, call: str) -> Result:
        """Runs `bash -c CALL` on the fixture, with no input, in namespaces of its own: bash is process 2."""
        try:
            return self.run_next(call)
        finally:
            self.close()

    def run_next(self, call: str) -> Result:
        """Like `run` and several times as fast, but in the namespaces of the last call, so process ids count on."""
        self._home.restore()
        self._tmp.restore()
        for device in self._devices:
            device.chmod(0o666)
        self._usher = self._usher or _Usher(self._command)
        try:
            stdout, stderr, status = self._usher.run(call, self._seconds)
        except (RunawayError, SetupError):
            self.close()
            raise
        finally:
            self._home.survey()
            self._tmp.survey()
        return Result(stdout, stderr, status, self._home.changes())

    def close(self) -> None:
        """Ends every process in the sandbox."""
        if self._usher:
            self._usher.close()
        self._usher = None


class _Usher:
    """A running sandbox, in which usher.c waits for calls."""

    def __init__(self, command: list[str]) -> None:
        self._socket, inside = socket.socketpair(type=socket.SOCK_SEQPACKET)
        pipe, nothing = subprocess.PIPE, subprocess.DEVNULL
        with inside:
            self._process = subprocess.Popen(
                command, stdin=inside.fileno(), stdout=nothing, stderr=pipe, preexec_fn=_confine
            )

    def run(self, call: str, seconds: float) -> tuple[bytes, bytes, int]:
        readers, writers = zip(os.pipe(), os.pipe(), strict=True)
        try:
            try:
                socket.send_fds(self._socket, [call.encode() + b"\0"], writers)
            finally:
                os.close(writers[0])
                os.close(writers[1])
            stdout, stderr, status = _capture(readers[0], readers[1], self._socket.fileno(), seconds)
        except (RunawayError, KeyboardInterrupt):
            self._process.kill()
            raise
        except ConnectionError:
            status = b""
        finally:
            os.close(readers[0])
            os.close(readers[1])
        if not status:
            raise SetupError(
                f"the sandbox has ended: {self._process.communicate()[1].decode(errors='replace').strip()}"
            )
        return stdout, stderr, status[0]

    def close(self) -> None:
        """The usher ends when its socket closes, and the kernel ends the rest of its namespace with it."""
        self._socket.close()
        if self._process.returncode is None:
            self._process.communicate()


def _own_devices(folder: Path) -> list[Path]:
    """Copies of the devices, for root. Its calls own what it owns, so `chmod 0 /dev/null` would reach the host's."""
    if os.geteuid() != 0:
        return []
    folder.mkdir(parents=True, exist_ok=True)
    if os.statvfs(folder).f_flag & os.ST_NODEV:
        raise SetupError(f"{folder} cannot hold devices: set TMPDIR to another folder, or run as an ordinary user")
    for name in DEVICES:
        original = Path("/dev", name).stat()
        (folder / name).unlink(missing_ok=True)
        os.mknod(folder / name, original.st_mode, original.st_rdev)
    return [folder / name for name in DEVICES]


def _bubblewrap(tools: Tools, home: Path, tmp: Path, devices: list[Path]) -> list[str]:
    command = ["bwrap", "--unshare-all", "--die-with-parent", "--new-session", "--as-pid-1", "--hostname", "wentle"]
    command += ["--uid", "1000", "--gid", "1000", "--dev", "/dev", "--proc", "/proc", "--clearenv"]
    command += ["--bind", str(tmp), "/tmp", "--bind", str(home), HOME, "--chdir", CWD]
    for device in devices:
        command += ["--dev-bind", str(device), f"/dev/{device.name}"]
    for name in ("bin", "lib", "lib64"):
        command += ["--symlink", f"usr/{name}", f"/{name}"]
    for folder in ("/usr/lib", "/usr/lib64", "/usr/share"):
        command += ["--ro-bind-try", folder, folder]
    for inside in ("/usr/bin", "/etc", "/opt/steady.so", "/opt/usher"):
        command += ["--ro-bind", str(tools.root / Path(inside).name), inside]
    for name, value in ENVIRONMENT.items():
        command += ["--setenv", name, value]
    return [*command, "--ro-bind", str(tools.prefix), "/opt/gnu", "--remount-ro", "/", "/opt/usher", CWD]


def _confine() -> None:
    os.umask(0o022)
    # What starts in the background, or under nohup, ignores these, and bash would tell.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        signal.signal(number, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_FSIZE, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))


def _capture(stdout: int, stderr: int, status: int, seconds: float) -> tuple[bytes, bytes, bytes]:
    """Reads two pipes to their ends and one answer of the usher, without letting a runaway `yes` fill the memory."""
    received = {stdout: bytearray(), stderr: bytearray(), status: bytearray()}
    waiting = list(received)
    deadline = time.monotonic() + seconds
    while waiting:
        ready, _, _ = select.select(waiting, [], [], max(0, deadline - time.monotonic()))
        for stream in ready:
            data = os.read(stream, 1 << 16)
            received[stream] += data
            if not data or stream == status:
                waiting.remove(stream)
        if (waiting and time.monotonic() > deadline) or len(received[stdout]) + len(received[stderr]) > MOST_BYTES:
            raise RunawayError(f"the real tools ran over {seconds} s or printed over {MOST_BYTES >> 20} MiB")
    return bytes(received[stdout]), bytes(received[stderr]), bytes(received[status])
