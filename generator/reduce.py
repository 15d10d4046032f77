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
    """A shrunk call: `preparation` makes the files that `body` needs. Only a `confirmed` one differs as it stands."""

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
        call = self._shrink(call, verdict, own)
        for preparation in _preparations(tree, call.text):
            if _is_like(self.bare.compare(preparation.text + call.text), verdict):
                first, second = self._shrink(sequence(preparation, call), verdict, self.bare).pieces
                assert isinstance(first, Part) and isinstance(second, Part)
                return self._confirm(first.text, second.text, verdict)
        return Reduced(preparation.text, call.text, own.judge(call.text), confirmed=False)

    def _shrink(self, call: Part, verdict: Verdict, bench: Bench) -> Part:
        tries = TRIES_AFTER_A_HANG if verdict.ours.startswith("hang") else TRIES
        return shrink(call, lambda text: _is_like(bench.compare(text), verdict), self.grammar.simplest, tries)

    def _confirm(self, preparation: str, body: str, original: Verdict) -> Reduced:
        bare = self.bare.judge(preparation + body)
        if not _is_like(bare, original):
            return Reduced(preparation, body, bare, confirmed=False)
        standard = self.standard.compare(preparation + body)
        if standard != bare:
            preparation = IN_AN_EMPTY_DIRECTORY + preparation
            standard = self.standard.compare(preparation + body)
        confirmed = _is_like(standard, original)
        return Reduced(preparation, body, standard if confirmed else bare, confirmed)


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
