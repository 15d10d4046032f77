"""The two sides of a comparison. Each gives what a call did as the text of a recording."""

import hashlib
import json
import select
import signal
import sqlite3
import subprocess
from dataclasses import dataclass
from pathlib import Path

from reference import SetupError, recording
from reference.sandbox import RunawayError, Sandbox
from reference.tools import Tools
from reference.tree import Fixture

from .options import Option, from_usage

REAL_SECONDS = 4
WENTLE_SECONDS = 20
TOO_LARGE = ("File size limit exceeded", f"status {128 + signal.SIGXFSZ}\n")


class CrashError(Exception):
    """wentle panicked, died or hung."""


@dataclass(frozen=True)
class Answer:
    """What wentle did."""

    results: str
    notices: list[str]


class Cache:
    """Results of the real tools, kept from one run to the next and shared by the workers."""

    def __init__(self, file: Path) -> None:
        self._db = sqlite3.connect(file, timeout=60, isolation_level=None)
        self._db.execute("PRAGMA journal_mode = WAL")
        self._db.execute("PRAGMA synchronous = OFF")
        self._db.execute("CREATE TABLE IF NOT EXISTS results (key BLOB PRIMARY KEY, text TEXT NOT NULL)")

    def get(self, key: bytes) -> str | None:
        """What was put under the key."""
        row = self._db.execute("SELECT text FROM results WHERE key = ?", (key,)).fetchone()
        return str(row[0]) if row else None

    def put(self, key: bytes, text: str) -> None:
        """Keeps a result."""
        self._db.execute("INSERT OR REPLACE INTO results VALUES (?, ?)", (key, text))

    def close(self) -> None:
        """A connection must not cross a fork."""
        self._db.close()


class Real:
    """The real tools on one fixture."""

    def __init__(self, tools: Tools, manifest: Path, folder: Path, cache: Cache) -> None:
        self._fixture, self._cache = Fixture.read(manifest), cache
        self._identity = hashlib.sha256(tools.root.name.encode() + manifest.read_bytes()).hexdigest()
        self._sandboxes = [Sandbox(tools, self._fixture, folder / copy, REAL_SECONDS) for copy in ("first", "again")]

    def run(self, call: str, attempt: int = 0) -> str:
        """Later attempts run on another copy of the fixture, so that inode numbers differ."""
        key = hashlib.sha256(f"{self._identity} {attempt} {call}".encode()).digest()
        results = self._cache.get(key)
        if results is None:
            results = recording.render_results(self._sandboxes[attempt > 0].run_next(call), self._fixture)
            self._cache.put(key, results)
        if any(sign in results for sign in TOO_LARGE):
            raise RunawayError("the real tools met the sandbox's limit on the size of a file")
        return results

    def close(self) -> None:
        """Ends the sandboxes."""
        for sandbox in self._sandboxes:
            sandbox.close()


class Wentle:
    """`wentle play` on one fixture, started again after each crash."""

    def __init__(self, binary: Path, manifest: Path) -> None:
        self._command = [str(binary), "play", str(manifest)]
        self._process: subprocess.Popen[bytes] | None = None

    def run(self, call: str) -> Answer:
        """Raises `CrashError` unless wentle answers in time."""
        pipe = subprocess.PIPE
        process = self._process = self._process or subprocess.Popen(self._command, stdin=pipe, stdout=pipe, stderr=pipe)
        assert process.stdin and process.stdout
        process.stdin.write(call.encode() + b"\0")
        process.stdin.flush()
        if not select.select([process.stdout], [], [], WENTLE_SECONDS)[0]:
            self.close()
            raise CrashError(f"hang: no answer in {WENTLE_SECONDS} s")
        if line := process.stdout.readline():
            return Answer(**json.loads(line))
        said = process.communicate()[1].decode(errors="replace").strip().split("\n")
        self._process = None
        raise CrashError(f"status {process.returncode}: {' '.join(said[:2])}")

    def close(self) -> None:
        """Ends the process."""
        if self._process:
            self._process.kill()
            self._process.communicate()
        self._process = None


def option_tables(binary: Path) -> dict[str, list[Option]]:
    """The options of every program, and of every builtin as its line of usage names them."""
    programs = json.loads(_ask(binary, "option-tables"))
    usages = _ask(binary, "-c", "for name in $(compgen -b); do help -s -- $name; done 2>/dev/null; true")
    tables = {name: from_usage(usage) for name, _, usage in (line.partition(": ") for line in usages.splitlines())}
    return tables | {name: [Option.parse(**row) for row in rows] for name, rows in programs.items()}


def _ask(binary: Path, *words: str) -> str:
    if not binary.is_file():
        raise SetupError(f"there is no {binary}: run `cargo build`")
    done = subprocess.run([binary, *words], stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SetupError(f"`{binary} {words[0]}` failed, so run `cargo build`: {done.stderr.strip()}")
    return done.stdout
