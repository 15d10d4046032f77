"""The two jobs of a worker: judging a batch of calls, and shrinking some of those that differ."""

import itertools
from collections import Counter
from dataclasses import dataclass
from random import Random

from . import trees
from .bench import Setup, open_bench
from .calls import Calls, Source
from .reduce import Reduced, Reducer
from .verdict import Class, Verdict

# The calls of a batch share a tree, a sandbox and a process of wentle.
BATCH = 100
MOST_WITH_ONE_SYMPTOM = 2


@dataclass(frozen=True)
class Judged:
    """A call and its verdict. That of an exact call has lost its results, which nobody will read."""

    number: int
    source: Source
    call: str
    verdict: Verdict
    is_productive: bool


@dataclass(frozen=True)
class Worker:
    """What every job needs."""

    setup: Setup
    calls: Calls
    standard_manifest: str

    def judge(self, numbers: range) -> list[Judged]:
        """Judges the calls of one batch."""
        judged = []
        with open_bench(self.setup, trees.manifest(self._tree(numbers[0]))) as bench:
            for number in numbers:
                source, call = self.calls.make(number)
                verdict = bench.judge(call.text)
                kept = Verdict(Class.EXACT) if verdict.kind is Class.EXACT else verdict
                judged.append(Judged(number, source, call.text, kept, verdict.is_productive))
        return judged

    def reduce(self, findings: list[Judged]) -> list[tuple[Judged, Reduced]]:
        """Shrinks calls, which are in the order of their numbers."""
        reduced = []
        with (
            open_bench(self.setup, trees.manifest([])) as bare,
            open_bench(self.setup, self.standard_manifest) as usual,
        ):
            reducer = Reducer(self.calls.grammar, bare, usual)
            for batch, neighbours in itertools.groupby(findings, lambda found: found.number // BATCH):
                tree = self._tree(batch * BATCH)
                with open_bench(self.setup, trees.manifest(tree)) as own:
                    for found in neighbours:
                        _, call = self.calls.make(found.number)
                        reduced.append((found, reducer.reduce(call, found.verdict, tree, own)))
        return reduced

    def _tree(self, number: int) -> list[trees.Entry]:
        return trees.grow(self.calls.grammar, Random(f"{self.calls.seed}/tree/{number // BATCH}"))


def batches(count: int) -> list[range]:
    """The numbers of the first `count` calls, batch by batch."""
    return [range(start, min(start + BATCH, count)) for start in range(0, count, BATCH)]


def worth_shrinking(findings: list[Judged], most: int) -> list[Judged]:
    """At most `most` findings: crashes first, then each topic in turn, and only a few with the same symptom."""
    symptoms: Counter[str] = Counter()
    turns: Counter[str] = Counter()
    ranked = []
    for found in sorted(findings, key=lambda found: len(found.call)):
        if symptom := found.verdict.symptom:
            symptoms[symptom] += 1
            if symptoms[symptom] > MOST_WITH_ONE_SYMPTOM:
                continue
        turns[found.source.topic] += 1
        ranked.append(((found.verdict.kind is not Class.CRASH, turns[found.source.topic]), found))
    chosen = [found for _, found in sorted(ranked, key=lambda pair: pair[0])[:most]]
    return sorted(chosen, key=lambda found: found.number)
