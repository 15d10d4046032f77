"""The Python package beside bashkit's: a short call, opening a shell, and idle shells."""

import json
import os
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


def install(cache: Path) -> Path:
    """A release build of the package, in a folder of its own."""
    home = cache / "python"
    argv: list[str | Path] = [sys.executable, "-m", "pip", "install", "-q", "--upgrade", "--target", home]
    subprocess.run([*argv, HERE.parent / "python"], check=True)
    return home


def report(package: Path, cache: Path, corpus: Path, scratch: Path, rounds: int) -> str:
    """Each row has a process of its own, so that its memory is its own."""
    env = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [package, Peer.bashkit(cache, corpus).cwd]))}
    figures = {}
    for kind in SHELLS:
        # Under -P, this folder's modules do not shadow others.
        argv = [sys.executable, "-P", str(HERE / "in_python.py"), kind, str(corpus / "one.py"), str(rounds)]
        figures[kind] = json.loads(
            subprocess.run(argv, cwd=scratch, env=env, stdout=subprocess.PIPE, check=True).stdout
        )
    rows = [
        [SHELLS[kind], f"{each['call'] * 1e6:,.0f}", f"{each['open'] * 1e6:,.0f}", f"{each['idle'] / 1e6:,.1f}"]
        for kind, each in figures.items()
    ]
    heads = ["from Python", "`cat one.py | head -20`, µs", "opening a shell, µs", "1,000 idle shells, MB"]
    ratio = figures["bashkit"]["call"] / figures["file"]["call"]
    note = f"On a file, the call is {ratio:.1f} times as fast as bashkit's; the target is {TARGET}.\n"
    return table(heads, rows) + "\n" + note
