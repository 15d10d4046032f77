#!/usr/bin/env python3
"""Records what bash and the GNU tools do with the cases in recordings/. See recordings/README.md."""

import argparse
import difflib
import multiprocessing
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from reference import SetupError, recording
from reference.cases import Shape, blocks, read_cases, read_shapes, read_text
from reference.sandbox import RunawayError, Sandbox
from reference.tools import Tools, fingerprint
from reference.tree import Fixture

RECORDINGS = Path(__file__).resolve().parent / "recordings"
MANIFEST = RECORDINGS / "fixture.txt"


@dataclass(frozen=True)
class Refusal:
    """Why a call cannot be recorded."""

    reason: str


Recorder = Callable[[Iterable[str]], Iterator[str | Refusal]]


@cache
def fixture() -> Fixture:
    """The tree that every call starts from."""
    return Fixture.read(MANIFEST)


@cache
def sandbox(tools: Tools, folder: Path) -> Sandbox:
    """The sandbox in `folder`, which lasts from one call to the next."""
    return Sandbox(tools, fixture(), folder)


def record_call(tools: Tools, scratch: Path, call: str) -> str | Refusal:
    """Runs a call on two copies of the fixture, so that inode numbers differ as well as random names."""
    try:
        results = [sandbox(tools, scratch / f"{os.getpid()}-{copy}").run(call) for copy in (1, 2)]
    except RunawayError as error:
        return Refusal(str(error))
    first, second = (recording.render(call, result, fixture()) for result in results)
    if first == second:
        return first
    difference = list(difflib.unified_diff(first.split("\n"), second.split("\n"), lineterm="", n=0))[3:9]
    return Refusal("\n  ".join(["two runs of the real tools differ; make it a shape", *difference]))


def record_topic(topic: str, record: Recorder, *, afresh: bool) -> int:
    """Brings one topic's recordings up to date, and returns how many of its cases were refused."""
    cases = read_cases(RECORDINGS / "cases" / f"{topic}.cases")
    path = RECORDINGS / "recorded" / f"{topic}.txt"
    preamble = f"# Written by record.py from reference {fingerprint(MANIFEST.read_bytes())}. Do not edit.\n"
    before = read_text(path) if path.exists() and not afresh else ""
    known = {"".join(re.findall(r"(?m)^call.*\n", body)): body + "\n" for _, body in blocks(before)}
    if not before.startswith(preamble):
        known = {}
    new = [case for case in cases if recording.render_call(case.call) not in known]
    refused = 0
    for case, result in zip(new, record(case.call for case in new), strict=True):
        if isinstance(result, Refusal):
            print(f"refused {topic}/{case.name}: {result.reason}")
            refused += 1
        else:
            known[recording.render_call(case.call)] = result
    bodies = [(case.name, known.get(recording.render_call(case.call))) for case in cases]
    path.parent.mkdir(exist_ok=True)
    path.write_bytes((preamble + "".join(f"\n### {name}\n{body}" for name, body in bodies if body)).encode())
    print(f"{topic}: {len(cases)} cases, {len(new) - refused} recorded anew, {refused} refused")
    return refused


def check_shape(topic: str, shape: Shape, real: Sandbox) -> bool:
    """Whether the real tools' output has the shape that wentle's is held to."""
    try:
        result = real.run(shape.call)
    except RunawayError as error:
        print(f"refused {topic}/{shape.name}: {error}")
        return False
    if (result.status, result.stderr) == (0, b"") and shape.pattern.fullmatch(result.stdout.decode(errors="replace")):
        return True
    print(f"refused {topic}/{shape.name}: the real tools' output has another shape")
    print(recording.render(shape.call, result, fixture()), end="")
    return False


def topics_in(folder: str) -> set[str]:
    """The topics that have a file in recordings/cases or recordings/shapes."""
    return {path.stem for path in (RECORDINGS / folder).glob(f"*.{folder}")}


def remove_recordings_except(topics: set[str]) -> None:
    """Removes the recordings of topics that are gone."""
    for path in (RECORDINGS / "recorded").glob("*.txt"):
        if path.stem not in topics:
            path.unlink()
            print(f"{path.stem}: no cases, recordings removed")


def run(arguments: argparse.Namespace, scratch: Path) -> int:
    """Does what the command line asks, and returns the exit status."""
    with_cases, with_shapes = topics_in("cases"), topics_in("shapes")
    topics = set(arguments.topics) or with_cases | with_shapes
    if unknown := topics - with_cases - with_shapes:
        raise SetupError(f"there is no {RECORDINGS / 'cases' / min(unknown)}.cases")
    tools = Tools.install()
    if arguments.call is not None:
        result = sandbox(tools, scratch / "one").run(arguments.call)
        print(recording.render(arguments.call, result, fixture()), end="")
        return 0
    if not arguments.topics:
        remove_recordings_except(with_cases)
    refused = 0
    fixture()  # Read once, before the workers fork.
    with multiprocessing.get_context("fork").Pool() as pool:
        record = partial(pool.imap, partial(record_call, tools, scratch))
        for topic in sorted(topics & with_cases):
            refused += record_topic(topic, record, afresh=arguments.all)
    for topic in sorted(topics & with_shapes):
        shapes = read_shapes(RECORDINGS / "shapes" / f"{topic}.shapes")
        wrong = sum(not check_shape(topic, shape, sandbox(tools, scratch / "one")) for shape in shapes)
        print(f"{topic}: {len(shapes)} shapes, {wrong} refused")
        refused += wrong
    return int(refused > 0)


def main() -> int:
    """Reads the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help="the topics to record; all by default")
    parser.add_argument("--all", action="store_true", help="also run the cases that have a recording")
    parser.add_argument("-c", dest="call", help="print what one call does, and record nothing")
    arguments = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory(prefix="wentle-record-") as scratch:
            return run(arguments, Path(scratch))
    except (SetupError, RunawayError) as error:
        print(f"record.py: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
