"""Builds the fuzz targets, seeds them from the recorded cases, runs them and prints what they found."""

import argparse
import hashlib
import re
import resource
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from reference.cases import read_cases

FUZZ = Path(__file__).resolve().parent
TARGETS = sorted(path.stem for path in (FUZZ / "targets").glob("*.rs"))
# The topics whose words seed a target, where that is not the topic of the target's own name.
TOPICS = {"patterns": ["pattern", "globs"], "regex": ["grep", "rg", "conditional"]}
# Far beyond the 50 ms and 16 MiB that the targets give a call.
LIMITS = ["-timeout=5", "-rss_limit_mb=1024", "-malloc_limit_mb=256", "-max_len=600"]
GO_ON = ["-fork=1", "-ignore_crashes=1", "-ignore_timeouts=1", "-ignore_ooms=1"]


def calls(*topics: str) -> Iterator[str]:
    for topic in topics:
        for path in sorted((FUZZ.parent / "recordings/cases").glob(f"{topic}.cases")):
            yield from (case.call for case in read_cases(path))


def commands(*topics: str) -> Iterator[list[str]]:
    """Roughly the words of each command, which is good enough for a seed."""
    for call in calls(*topics):
        lexer = shlex.shlex(call, posix=True, punctuation_chars=";|&")
        lexer.whitespace_split = True
        try:
            text = "\0".join(lexer)
        except ValueError:
            continue
        yield from (command.split("\0") for command in re.split(r"\0[;|&]+\0", text))


def seeds(target: str) -> Iterator[str]:
    if target in ("call", "bash"):
        yield from calls("*")
    elif target == "arithmetic":
        yield from (inside for call in calls(target) for inside in re.findall(r"\(\((.*?)\)\)", call))
    elif target == "patch":
        yield from (call.replace("\\n", "\n") for call in calls(target))
    elif target in ("find", "printf"):
        skipped = 2 if target == "find" else 1
        yield from ("\n".join(words[skipped:]) for words in commands(target) if words[0] == target)
    else:
        yield from (word for words in commands(*TOPICS.get(target, [target])) for word in words)


def fuzz(target: str, seconds: int) -> int:
    """Runs one target, prints its row of the table, and gives the number of its finds."""
    corpus, finds = FUZZ / "corpus" / target, FUZZ / "artifacts" / target
    corpus.mkdir(parents=True, exist_ok=True)
    finds.mkdir(parents=True, exist_ok=True)
    for seed in seeds(target):
        (corpus / hashlib.sha1(seed.encode()).hexdigest()).write_bytes(seed.encode())
    binary = next(FUZZ.glob(f"target/*/release/{target}"))
    before, cpu = set(finds.iterdir()), resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    flags = [*LIMITS, *GO_ON, f"-max_total_time={seconds}", f"-artifact_prefix={finds}/"]
    log = subprocess.run([binary, *flags, corpus], stderr=subprocess.PIPE, errors="replace", check=False).stderr
    cpu = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - cpu
    if not (progress := re.findall(r"(?m)^#(\d+): cov: (\d+)", log)):
        sys.exit(f"{target} did not run:\n{log}")
    inputs, edges = map(int, progress[-1])
    found = [path for path in set(finds.iterdir()) - before if not path.name.startswith("slow-unit")]
    print(f"| {target} | {seconds} | {cpu:.0f} | {inputs:,} | {edges:,} | {len(found)} |", flush=True)
    return len(found)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"of {', '.join(TARGETS)}; all by default")
    parser.add_argument("--seconds", type=int, default=300, help="for each target (default: %(default)s)")
    parser.add_argument("--no-build", action="store_true", help="run the targets as they were last built")
    args = parser.parse_args()
    if unknown := set(args.targets) - set(TARGETS):
        parser.error(f"no target named {', '.join(unknown)}")
    if not args.no_build:
        shutil.copy(FUZZ.parent / "Cargo.lock", FUZZ)
        # Without a sanitizer it builds on stable Rust, and wentle's own code has no `unsafe` for one to watch.
        build = ["cargo", "fuzz", "build", "--sanitizer=none", "--codegen-units=16"]
        if subprocess.run(build, cwd=FUZZ.parent, check=False).returncode:
            sys.exit("the build failed; it needs `cargo install cargo-fuzz` and a C++ compiler")
    print("| target | seconds | CPU seconds | inputs | edges | finds |\n|---|--:|--:|--:|--:|--:|")
    return int(sum(fuzz(target, args.seconds) for target in args.targets or TARGETS) > 0)


if __name__ == "__main__":
    sys.exit(main())
