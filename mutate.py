#!/usr/bin/env python3
"""Runs cargo-mutants on a seeded sample of each area's mutants, and prints what the tests miss. See docs/testing.md."""

import argparse
import os
import re
import resource
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from random import Random

ROOT = Path(__file__).resolve().parent
OUTPUT = ROOT / "target" / "mutants"
OUTCOMES = ("caught", "timeout", "missed", "unviable")
# For each process. A mutant can turn a loop into one that allocates without end.
MOST_BYTES = 6 << 30


@dataclass(frozen=True)
class Suite:
    """Some of the tests. Running them all for each mutant would take a day."""

    package: str
    targets: str
    names: str


@dataclass(frozen=True)
class Area:
    """Only the mutants that compile count toward the sample."""

    files: str
    sample: int
    suite: Suite


TREE = Suite("wentle-vfs", "--lib", "tree:: mount::")
STORE = Suite("wentle-vfs", "--lib", "store:: tree:: transfer::")
REPLAY = Suite("wentle-cli", "--test replay", "every_case_matches")
AREAS = {
    "walk": Area("vfs/src/tree/walk.rs vfs/src/tree/view.rs", 65, TREE),
    "access": Area("vfs/src/mount/rule.rs vfs/src/mount/set.rs vfs/src/tree/standing.rs", 80, TREE),
    "commit": Area("vfs/src/store/commit.rs vfs/src/store/plan.rs vfs/src/store/changes.rs", 60, STORE),
    "expansion": Area("shell/src/expand/*.rs", 75, REPLAY),
    "getopt": Area("commands/src/getopt.rs", 30, REPLAY),
}


def shuffled(area: Area, seed: int) -> list[str]:
    """The names of all of an area's mutants."""
    files = [f"--file={file}" for file in area.files.split()]
    listed = subprocess.run(["cargo", "mutants", "--workspace", "--list", *files], cwd=ROOT, stdout=subprocess.PIPE)
    if listed.returncode:
        sys.exit("mutate.py: it needs `cargo install cargo-mutants`")
    names = listed.stdout.decode().splitlines()
    return Random(seed).sample(names, len(names))


def trial(mutants: list[str], suite: Suite, folder: Path) -> dict[str, str]:
    """The outcome of each mutant."""
    folder.mkdir(parents=True, exist_ok=True)
    # The baseline of cargo-mutants would test the mutated package, and not the suite's.
    baseline = ["cargo", "test", f"--package={suite.package}", *suite.targets.split()]
    if subprocess.run([*baseline, "--", "--quiet", *suite.names.split()], cwd=ROOT, stdout=sys.stderr).returncode:
        sys.exit("mutate.py: the tests fail without a mutant")
    command = ["cargo", "mutants", "--workspace", "--in-place", "--baseline=skip", "--timeout=150", f"-o{folder}"]
    command += [f"--file={file}" for file in sorted({name.partition(":")[0] for name in mutants})]
    command += [f"--re=^{re.escape(name)}$" for name in mutants]
    command += [f"--test-package={suite.package}", *(f"--cargo-arg={word}" for word in suite.targets.split())]
    # A property that fails need not find its smallest input.
    quick = {"WENTLE_FAIL_FAST": "1", "PROPTEST_MAX_SHRINK_ITERS": "0", "PROPTEST_DISABLE_FAILURE_PERSISTENCE": "1"}
    subprocess.run([*command, "--", "--", *suite.names.split()], cwd=ROOT, env=os.environ | quick, stdout=sys.stderr)
    lists = {outcome: (folder / "mutants.out" / f"{outcome}.txt").read_text().splitlines() for outcome in OUTCOMES}
    outcomes = {name: outcome for outcome, names in lists.items() for name in names if name in mutants}
    if len(outcomes) < len(set(mutants)):
        sys.exit(f"mutate.py: not every mutant was tried; see {folder}")
    return outcomes


def run(name: str, seed: int, again: bool) -> int:
    """Prints an area's row, and gives the number of its survivors."""
    area, kept = AREAS[name], OUTPUT / f"{name}-{seed}.txt"
    lines = kept.read_text().splitlines() if again else []
    outcomes = {line.partition(" ")[2]: line.partition(" ")[0] for line in lines}

    def draw() -> list[str]:
        lacking = area.sample - sum(outcome != "unviable" for outcome in outcomes.values())
        return [mutant for mutant in shuffled(area, seed) if mutant not in outcomes][: max(lacking, 0)]

    mutants = [mutant for mutant, outcome in outcomes.items() if outcome == "missed"] + draw()
    while mutants:
        outcomes |= trial(mutants, area.suite, OUTPUT / name)
        kept.write_text("".join(sorted(f"{outcome} {mutant}\n" for mutant, outcome in outcomes.items())))
        mutants = draw()
    counts = Counter(outcomes.values())
    print(f"| {name} | {' | '.join(str(counts[outcome]) for outcome in OUTCOMES)} |", flush=True)
    return counts["missed"]


def main() -> int:
    """Reads the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=AREAS, default=list(AREAS), help="the areas; all by default")
    parser.add_argument("--seed", type=int, default=0, help="with the code, this decides the sample")
    parser.add_argument("--again", action="store_true", help="try only the survivors of the last run, after new tests")
    arguments = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    print(f"| area | {' | '.join(OUTCOMES)} |\n|---|--:|--:|--:|--:|")
    return int(sum(run(name, arguments.seed, arguments.again) for name in arguments.only) > 0)


if __name__ == "__main__":
    sys.exit(main())
