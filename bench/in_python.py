"""Measures one kind of shell from Python: the times of a round for each line of stdin, and at its end the memory."""

import importlib
import resource
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

CALL = "cat /tmp/one.py | head -20"
CALLS_A_ROUND = 200
OPENS_A_ROUND = 10
IDLE_SHELLS = 1000

#: A shell, as a function from a call to its standard output.
Shell: TypeAlias = Callable[[str], str]


def opener(kind: str) -> Callable[[str | None], Shell]:
    """A way to open a shell, and to give it the file if there is a text for that."""
    # By name, since they are installed only for a run of the benchmark.
    library = importlib.import_module("bashkit" if kind == "bashkit" else "wentle")
    if kind == "bashkit":
        make, run = library.Bash, library.Bash.execute_sync
    else:
        db = {"file": "python.db", "shared": library.Store("python-shared.db"), "memory": None}[kind]
        make, run = lambda: library.Shell(db=db), library.Shell.run

    def open_shell(text: str | None) -> Shell:
        shell = make()
        if text is not None:
            shell.write_file("/tmp/one.py", text)
        return lambda call: str(run(shell, call).stdout)

    return open_shell


def call_seconds(shell: Shell, text: str) -> float:
    """One round, which needs a shell of its own: bashkit's refuse every call after their first 1,000."""
    seconds = median_seconds(lambda: shell(CALL), CALLS_A_ROUND)
    if shell(CALL) != "".join(text.splitlines(keepends=True)[:20]):
        raise SystemExit(f"the output of `{CALL}` is wrong")
    return seconds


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


def main(kind: str, file: str) -> None:
    text, open_shell = Path(file).read_text(), opener(kind)
    for _ in sys.stdin:
        print(call_seconds(open_shell(text), text), median_seconds(lambda: open_shell(None), OPENS_A_ROUND), flush=True)
    print(idle_bytes(lambda: open_shell(None)))


if __name__ == "__main__":
    main(*sys.argv[1:])
