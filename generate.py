#!/usr/bin/env python3
"""Compares wentle with the real tools on generated calls, and shrinks each difference. See docs/testing.md."""

import argparse
import multiprocessing
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from generator import report, work
from generator.bench import Setup
from generator.calls import Calls
from generator.sides import Cache, option_tables
from generator.verdict import Class
from generator.work import Judged, Worker
from reference import SetupError
from reference.cases import read_text
from reference.tools import Tools

ROOT = Path(__file__).resolve().parent
OUTPUT = ROOT / "target" / "generator"
FAULTS = {Class.SILENT, Class.CRASH}
SHRUNK_TOGETHER = 5

Job = TypeVar("Job")
Done = TypeVar("Done")


def in_parallel(title: str, do: Callable[[Job], list[Done]], jobs: Sequence[Job], processes: int) -> list[Done]:
    """Does the jobs in forked processes, and joins their results in order."""
    done: list[Done] = []
    context = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(processes, context, initializer=_inherited.append, initargs=(do,)) as pool:
        for results in pool.map(_do_inherited, jobs):
            done += results
            if sys.stderr.isatty():
                print(f"{title} {len(done)}\x1b[K", end="\r", file=sys.stderr)
    return done


# A forked worker inherits its function, with the grammar in it, where sending it along with each job would be slow.
_inherited: list[Callable[..., list[Any]]] = []


def _do_inherited(job: object) -> list[Any]:
    return _inherited[0](job)


def say(*paragraphs: str) -> None:
    """Prints those that are not empty. A reader that leaves early, as `head` does, does not end the run."""
    try:
        print(*filter(None, paragraphs), sep="\n\n", flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def processor_seconds() -> float:
    """What this process and the children that it has waited for have used."""
    return sum(os.times()[:4])


def judge_all(worker: Worker, arguments: argparse.Namespace) -> list[Judged]:
    """Runs every call on both sides, and prints how long that took."""
    start, used = time.monotonic(), processor_seconds()
    judged = in_parallel("judged", worker.judge, work.batches(arguments.calls), arguments.jobs)
    each = (processor_seconds() - used) / len(judged) * 1000
    say(f"seed {arguments.seed}: {len(judged)} calls in {time.monotonic() - start:.0f} s, {each:.1f} ms of CPU each")
    return judged


def shrink_all(worker: Worker, judged: list[Judged], arguments: argparse.Namespace) -> list[report.Group]:
    """Shrinks and groups the faults."""
    findings = [call for call in judged if call.verdict.kind in FAULTS]
    chosen = work.worth_shrinking(findings, arguments.shrink)
    jobs = [chosen[start : start + SHRUNK_TOGETHER] for start in range(0, len(chosen), SHRUNK_TOGETHER)]
    reduced = in_parallel("shrunk", worker.reduce, jobs, arguments.jobs)
    return report.group(reduced, findings)


def run(arguments: argparse.Namespace, scratch: Path) -> int:
    """Does what the command line asks, and returns the exit status."""
    calls = Calls(arguments.seed, option_tables(arguments.binary), arguments.only)
    if arguments.list:
        say(*(f"### call-{number}\n{calls.make(number)[1].text}" for number in range(arguments.calls)))
        return 0
    folder = OUTPUT / "-".join([str(arguments.seed), *arguments.only])
    folder.mkdir(parents=True, exist_ok=True)
    # A copy, so that a build during the run does not change what is measured.
    setup = Setup(Tools.install(), Path(shutil.copy(arguments.binary, scratch)), OUTPUT / "real.db")
    Cache(setup.cache).close()
    worker = Worker(setup, calls, read_text(ROOT / "recordings" / "fixture.txt"))
    judged = judge_all(worker, arguments)
    groups = shrink_all(worker, judged, arguments)
    files = {
        "shrunk.cases": report.cases(groups),
        "shrunk.txt": "\n".join(map(report.describe, groups)),
        "silent.txt": report.unshrunk(judged, FAULTS),
        "loud.txt": report.unshrunk(judged, {Class.LOUD}),
        "set-aside.txt": report.unshrunk(judged, {Class.SET_ASIDE}),
    }
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())
    faults = sum(call.verdict.kind in FAULTS for call in judged)
    grouped = sum(len(each.found) for each in groups)
    summary = f"{len(groups)} shrunk calls stand for {grouped} of {faults} silent differences and crashes; see {folder}"
    say(files["shrunk.txt"], report.notices(judged), report.counts(judged), summary)
    return int(faults > 0)


def positive(text: str) -> int:
    """A count of at least one."""
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is less than 1")
    return int(text)


def main() -> int:
    """Reads the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="with the rules and option tables, this decides the calls")
    parser.add_argument("--calls", type=positive, default=1000, help="how many calls to make; 1000 by default")
    parser.add_argument("--only", nargs="+", default=[], metavar="NAME", help="families, programs or builtins")
    parser.add_argument("--jobs", type=positive, default=os.cpu_count() or 1, help="how many workers; one a core")
    parser.add_argument("--binary", type=Path, default=ROOT / "target/debug/wentle", help="the wentle to check")
    parser.add_argument("--shrink", type=int, default=60, metavar="N", help="the most calls to shrink; 60 by default")
    parser.add_argument("--list", action="store_true", help="print the calls, and run nothing")
    arguments = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory(prefix="wentle-generate-") as scratch:
            return run(arguments, Path(scratch))
    except SetupError as error:
        print(f"generate.py: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
