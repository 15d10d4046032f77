"""The Python package beside bashkit's: a short call, opening a shell, and idle shells."""

import os
import statistics
import subprocess
import sys
from pathlib import Path

from .shells import HERE, Peer
from .speed import table

#: The rows, by their names in `in_python.py`.
SHELLS = {
    "file": "wentle, each shell opening the store's file",
    "shared": "wentle, shells sharing one `Store` in a file",
    "memory": "wentle, a store in memory for each shell",
    "bashkit": "bashkit, in memory",
}
TARGET = 2
TURNS_A_ROUND = 5


def install(cache: Path) -> Path:
    """A release build of the package, in a folder of its own."""
    home = cache / "python"
    argv: list[str | Path] = [sys.executable, "-m", "pip", "install", "-q", "--upgrade", "--target", home]
    subprocess.run([*argv, HERE.parent / "python"], check=True)
    return home


def one_round(process: "subprocess.Popen[str]") -> list[float]:
    """The seconds of a call and of opening a shell."""
    assert process.stdin and process.stdout
    print(file=process.stdin, flush=True)
    if not (figures := process.stdout.readline()):
        raise SystemExit(f"{process.args!r} failed")
    return list(map(float, figures.split()))


def report(package: Path, cache: Path, corpus: Path, scratch: Path, rounds: int) -> str:
    """Each row has a process of its own, so that its memory is its own. They take turns, since the machine drifts."""
    env = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [package, Peer.bashkit(cache, corpus).cwd]))}
    processes, pipe = {}, subprocess.PIPE
    for kind in SHELLS:
        # Under -P, this folder's modules do not shadow others.
        argv = [sys.executable, "-P", str(HERE / "in_python.py"), kind, str(corpus / "one.py")]
        processes[kind] = subprocess.Popen(argv, cwd=scratch, env=env, stdin=pipe, stdout=pipe, text=True)
    times = [{kind: one_round(process) for kind, process in processes.items()} for _ in range(rounds * TURNS_A_ROUND)]
    rows, calls = [], {}
    for kind, process in processes.items():
        calls[kind], opening = map(statistics.median, zip(*(turn[kind] for turn in times), strict=True))
        idle = int(process.communicate()[0])
        rows.append([SHELLS[kind], f"{calls[kind] * 1e6:,.0f}", f"{opening * 1e6:,.0f}", f"{idle / 1e6:,.1f}"])
    heads = ["from Python", "`cat one.py | head -20`, µs", "opening a shell, µs", "1,000 idle shells, MB"]
    ratio = calls["bashkit"] / calls["file"]
    note = f"On a file, the call is {ratio:.1f} times as fast as bashkit's; the target is {TARGET}.\n"
    return table(heads, rows) + "\n" + note
