#!/usr/bin/env python3
"""Checks that wentle's diff chooses the hunks that GNU diff does, on random edits of this repository's sources."""

import argparse
import random
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from reference import SetupError
from reference.tools import Tools

ROOT = Path(__file__).resolve().parent
BATCH = 250
MARK = b"\0"

Lines = list[bytes]


def sources() -> list[Lines]:
    """The lines of each tracked Rust and Python file."""
    listed = subprocess.run(["git", "ls-files", "*.rs", "*.py"], cwd=ROOT, capture_output=True, text=True, check=True)
    return [(ROOT / name).read_bytes().splitlines(keepends=True) for name in listed.stdout.splitlines()]


def edited(original: Lines, texts: list[Lines], rng: random.Random) -> Lines:
    """A copy with some blocks deleted, repeated, moved, reindented, shuffled, or taken from another file."""
    lines = list(original)
    for _ in range(rng.choice([1, 2, 3, 5, 10, 30])):
        start, length = rng.randint(0, len(lines)), rng.choice([1, 1, 2, 3, 8, 20, 60])
        block = lines[start : start + length]
        other = rng.choice(texts)
        foreign = other[rng.randint(0, len(other)) :][: rng.randint(1, 2 * length)]
        indented = [b"    " + line if line.strip() else line for line in block]
        choices = [[], block + block, indented, rng.sample(block, len(block)), foreign, foreign + block]
        lines[start : start + length] = rng.choice(choices)
        if rng.random() < 0.2:
            place = rng.randint(0, len(lines))
            lines[place:place] = block
    if lines and rng.random() < 0.05:
        lines[-1] = lines[-1].rstrip(b"\n")
    return lines


def outputs(shell: list[str], folder: Path, programs: Path, options: str, numbers: range) -> list[bytes]:
    """What one call prints for each pair of files, with diff's status."""
    each = f"diff {options} -L old -L new $n.old $n.new; printf '%s\\0' $?"
    call = f"for n in {' '.join(map(str, numbers))}; do {each}; done"
    environment = {"PATH": str(programs), "LC_ALL": "C.UTF-8"}
    done = subprocess.run([*shell, "-c", call], cwd=folder, env=environment, capture_output=True, check=False)
    if done.returncode or done.stderr:
        raise SetupError(f"{shlex.join(shell)} ended with status {done.returncode}: {done.stderr.decode()}")
    return done.stdout.split(MARK)[:-1]


def differing(wentle: Path, folder: Path, options: str, count: int) -> list[int]:
    """The numbers of the pairs on which the two programs disagree."""
    programs = Tools.install().prefix / "bin"
    shells = [[str(programs / "bash")], [str(wentle.resolve()), "--mount", str(folder), "--timeout", "600"]]
    found: list[int] = []
    for start in range(0, count, BATCH):
        numbers = range(start, min(start + BATCH, count))
        real, ours = (outputs(shell, folder, programs, options, numbers) for shell in shells)
        found += [number for number, left, right in zip(numbers, real, ours, strict=True) if left != right]
    return found


def main() -> int:
    """Runs the comparison, and keeps the pairs that differ."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wentle", type=Path, default=ROOT / "target/debug/wentle", help="the binary to check")
    parser.add_argument("--edits", type=int, default=2000, help="how many pairs of files to compare")
    parser.add_argument("--seed", type=int, default=0, help="with the sources, this decides the edits")
    parser.add_argument("--options", default="-u", help="diff's options, as in --options='-c -w'")
    arguments = parser.parse_args()
    if not arguments.wentle.is_file():
        raise SetupError(f"there is no {arguments.wentle}: run `cargo build`")
    rng, texts = random.Random(arguments.seed), sources()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for number in range(arguments.edits):
            old = rng.choice(texts)
            (folder / f"{number}.old").write_bytes(b"".join(old))
            (folder / f"{number}.new").write_bytes(b"".join(edited(old, texts, rng)))
        failed = differing(arguments.wentle, folder, arguments.options, arguments.edits)
        if failed:
            kept = Path(tempfile.mkdtemp(prefix="wentle-diff-"))
            for file in (f"{number}.{side}" for number in failed for side in ("old", "new")):
                (folder / file).rename(kept / file)
            print(f"the pairs that differ are in {kept}")
    print(f"diff {arguments.options}: {arguments.edits - len(failed)} of {arguments.edits} edits agree with GNU diff")
    return 1 if failed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except SetupError as error:
        sys.exit(f"compare_diff.py: {error}")
