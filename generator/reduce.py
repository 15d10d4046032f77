"""Turns a call that differs on a random tree into a short one that differs on the standard fixture."""

from dataclasses import dataclass

from . import trees
from .bench import Bench
from .grammar import Grammar
from .parts import Part, sequence
from .shrink import shrink
from .verdict import Class, Verdict

TRIES = 120
TRIES_AFTER_A_HANG = 3
IN_AN_EMPTY_DIRECTORY = "mkdir w; cd w\n"


@dataclass(frozen=True)
class Reduced:
    """A shrunk call: `preparation` makes the files that `body` needs. Unless `confirmed`, it needs its own tree."""

    preparation: str
    body: str
    verdict: Verdict
    confirmed: bool


@dataclass(frozen=True)
class Reducer:
    """Works on three fixtures: the call's own tree, a `bare` one where the call makes its files, and the standard."""

    grammar: Grammar
    bare: Bench
    standard: Bench

    def reduce(self, call: Part, verdict: Verdict, tree: list[trees.Entry], own: Bench) -> Reduced:
        """Shrinks a call that had this verdict on the bench `own`, which holds `tree`."""
        small = self._shrink(call, verdict, own)
        small_verdict = own.judge(small.text)
        if _is_like(small_verdict, verdict):  # Or else it shrank into a race.
            call, verdict = small, small_verdict
        preparations = _preparations(tree, call.text)
        enough = next(
            (each for each in preparations if _is_like(self.bare.compare(each.text + call.text), verdict)), None
        )
        if enough is not None:
            preparation, body = self._shrink(sequence(enough, call), verdict, self.bare).pieces
            assert isinstance(preparation, Part) and isinstance(body, Part)
            if confirmed := self._confirm(preparation.text, body.text, verdict):
                return confirmed
        return Reduced("", call.text, verdict, confirmed=False)

    def _shrink(self, call: Part, verdict: Verdict, bench: Bench) -> Part:
        tries = TRIES_AFTER_A_HANG if verdict.ours.startswith("hang") else TRIES
        return shrink(call, lambda text: _is_like(bench.compare(text), verdict), self.grammar.simplest, tries)

    def _confirm(self, preparation: str, body: str, original: Verdict) -> Reduced | None:
        """Moves the call into a directory of its own if the standard fixture's files would show in its results."""
        if self.standard.compare(preparation + body) != self.bare.compare(preparation + body):
            preparation = IN_AN_EMPTY_DIRECTORY + preparation
        verdict = self.standard.judge(preparation + body)
        return Reduced(preparation, body, verdict, confirmed=True) if _is_like(verdict, original) else None


def _preparations(tree: list[trees.Entry], call: str) -> list[Part]:
    """From the cheapest to the fullest: nothing, the paths that the call names, all paths, all with modes and times."""
    named = trees.creation([entry for entry in tree if entry.path.partition("/")[0] in call])
    return [sequence(), named, trees.creation(tree), sequence(trees.creation(tree), trees.modes_and_times(tree))]


def _is_like(candidate: Verdict, original: Verdict) -> bool:
    """A sound call must not shrink into a mistake, whose message may differ for a reason of its own."""
    if candidate.kind is not original.kind:
        return False
    return original.kind is Class.CRASH or (
        candidate.aspects <= original.aspects and (candidate.is_clean or not original.is_clean)
    )
