"""Measures one kind of shell from Python, and prints the figures as JSON."""

import importlib
import json
import resource
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

CALL = "cat /tmp/one.py | head -20"
CALLS_A_ROUND = 200
IDLE_SHELLS = 1000

#: A shell, as a function from a call to its standard output.
Shell: TypeAlias = Callable[[str], str]


def opener(kind: str, text: str) -> tuple[Callable[[], Shell], Shell]:
    """A way to open a shell, and one shell that has the file."""
    # By name, since they are installed only for a run of the benchmark.
    library = importlib.import_module("bashkit" if kind == "bashkit" else "wentle")
    if kind == "bashkit":
        make, run = library.Bash, library.Bash.execute_sync
    else:
        db = {"file": "python.db", "shared": library.Store("python-shared.db"), "memory": None}[kind]
        make, run = lambda: library.Shell(db=db), library.Shell.run

    def as_function(shell: object) -> Shell:
        return lambda call: str(run(shell, call).stdout)

    first = make()
    first.write_file("/tmp/one.py", text)
    return lambda: as_function(make()), as_function(first)


def median_seconds(work: Callable[[], object], times: int) -> float:
    samples = []
    for _ in range(times):
        start = time.perf_counter()
        kept = work()
        samples.append(time.perf_counter() - start)
        del kept
    return statistics.median(samples)


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


def idle_bytes(open_shell: Callable[[], Shell]) -> int:
    """What the shells add to the process, once each has run a call."""
    # A shell that opens the file for itself holds descriptors.
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    before = resident_bytes()
    shells = [open_shell() for _ in range(IDLE_SHELLS)]
    for shell in shells:
        shell("ls /tmp")
    return resident_bytes() - before


def main(kind: str, file: str, rounds: str) -> None:
    text = Path(file).read_text()
    open_shell, shell = opener(kind, text)
    if shell(CALL) != "".join(text.splitlines(keepends=True)[:20]):
        raise SystemExit(f"{kind}: the output of `{CALL}` is wrong")
    figures = {
        "call": median_seconds(lambda: shell(CALL), int(rounds) * CALLS_A_ROUND),
        "open": median_seconds(open_shell, int(rounds) * 10),
        "idle": idle_bytes(open_shell),
    }
    json.dump(figures, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
