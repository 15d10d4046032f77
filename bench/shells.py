"""The four shells, each able to time a call on the corpus."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
BASHKIT = "bashkit==0.20.3"
JUST_BASH = "just-bash@3.6.0"
PEER_SECONDS = 10
# Where the corpus is in a store, and for the peers.
CORPUS = "/home/agent/corpus"


@dataclass(frozen=True)
class Run:
    seconds: float
    # None if the call failed, was refused or ran out of time.
    output: bytes | None


def run(argv: Sequence[str | Path], cwd: Path | None = None, env: dict[str, str] | None = None) -> Run:
    """Times a process from its start to its end."""
    start = time.perf_counter()
    done = subprocess.run(argv, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    return Run(time.perf_counter() - start, None if done.returncode else done.stdout)


def median(runs: Sequence[Run]) -> Run:
    failed = any(each.output is None for each in runs)
    return Run(statistics.median(each.seconds for each in runs), None if failed else runs[0].output)


@dataclass(frozen=True)
class Gnu:
    """bash and the pinned tools on the real file system. ripgrep has every core, so its order varies."""

    programs: Path
    corpus: Path

    def __call__(self, call: str) -> Run:
        return run([self.programs / "bash", "-c", call], self.corpus, {"PATH": str(self.programs), "LC_ALL": "C.UTF-8"})


@dataclass(frozen=True)
class Wentle:
    """The binary on a store, with process start included."""

    binary: Path
    store: Path

    def argv(self, call: str) -> list[str | Path]:
        return [self.binary, "--db", self.store, "--cwd", CORPUS, "--timeout", "600", "-c", call]

    def __call__(self, call: str) -> Run:
        return run(self.argv(call))

    def load(self, folder: Path) -> Run:
        done = run([self.binary, "import", "--db", self.store, folder, CORPUS])
        if done.output is None:
            raise SystemExit(f"could not import {folder}")
        return done

    def peak_megabytes(self, call: str) -> float:
        """The most memory that the process has had, by GNU time."""
        # A child's ru_maxrss starts from its parent's, so the parent has to be small.
        with tempfile.NamedTemporaryFile("r") as report:
            timed = ["/usr/bin/time", "-f", "%M", "-o", report.name, *self.argv(call)]
            subprocess.run(timed, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, check=True)
            return int(report.read()) * 1024 / 1e6


@dataclass(frozen=True)
class Peer:
    """A library in a process of its own, which mounts the corpus and times the call alone, without its start."""

    argv: Sequence[str | Path]
    corpus: Path
    cwd: Path

    @staticmethod
    def bashkit(cache: Path, corpus: Path) -> "Peer":
        home = cache / BASHKIT
        if not home.exists():
            subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--target", home, BASHKIT], check=True)
        return Peer([sys.executable, HERE / "in_bashkit.py"], corpus, home)

    @staticmethod
    def just_bash(cache: Path, corpus: Path) -> "Peer":
        home = cache / JUST_BASH
        if not (home / "node_modules").exists():
            subprocess.run(["npm", "install", "--silent", "--prefix", home, JUST_BASH], check=True)
        return Peer(["node", "--input-type=module", "-e", (HERE / "in_just_bash.mjs").read_text()], corpus, home)

    def __call__(self, call: str) -> Run:
        argv, env = [*self.argv, self.corpus, CORPUS, call], os.environ | {"PYTHONPATH": str(self.cwd)}
        try:
            done = subprocess.run(
                argv, cwd=self.cwd, env=env, input=b"", capture_output=True, timeout=PEER_SECONDS, check=True
            )
        except (subprocess.TimeoutExpired, subprocess.CalledProcessError):
            return Run(PEER_SECONDS, None)
        reply = json.loads(done.stdout)
        return Run(reply["seconds"], None if reply["status"] else reply["stdout"].encode())
