"""Makes a tree of parts as small as it can while it keeps some property, within a number of tries."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from .parts import Part

Test = Callable[[Part], bool]


def shrink(whole: Part, holds: Callable[[str], bool], simplest: Callable[[str], Part], tries: int) -> Part:
    """A smaller `whole` whose text `holds`, asked at most `tries` times. `simplest` gives a rule's least part."""
    known: dict[str, bool] = {}

    def test(candidate: Part) -> bool:
        if candidate.text not in known and len(known) < tries:
            known[candidate.text] = holds(candidate.text)
        return known.get(candidate.text, False)

    while (smaller := _shrink(whole, test, simplest)).text != whole.text:
        whole = smaller
    return whole


def _shrink(part: Part, test: Test, simplest: Callable[[str], Part]) -> Part:
    """One pass, from the outside in. `test` tries the whole with another part in this one's place."""
    part = next((other for other in _stand_ins(part, simplest) if test(other)), part)
    part = _drop_pieces(part, test)
    # From the right, since a file or a variable can go only after its uses have.
    for index, piece in reversed(list(enumerate(part.pieces))):
        if isinstance(piece, Part):
            part = _with_piece(part, index, _shrink(piece, partial(_test_piece, test, part, index), simplest))
    return part


def _stand_ins(part: Part, simplest: Callable[[str], Part]) -> Iterator[Part]:
    """The simplest part of the same rule, then the nested ones. Each is shorter, or the simplest, so passes end."""
    if part.rule is None:
        return
    least = simplest(part.rule)
    if least.text != part.text and len(least.text) <= len(part.text):
        yield least
    nested = (inner for inner in part.descendants() if inner.rule == part.rule and len(inner.text) < len(part.text))
    yield from sorted(nested, key=lambda inner: len(inner.text))


def _drop_pieces(part: Part, test: Test) -> Part:
    """Tries a list without all its pieces, then without each half, and so on down to single pieces."""
    least, size = part.least, len(part.pieces)
    while least is not None and size:
        start = 0
        while start < len(part.pieces):
            shorter = replace(part, pieces=part.pieces[:start] + part.pieces[start + size :])
            if len(shorter.pieces) >= least and test(shorter):
                part = shorter
            else:
                start += size
        size = min(size // 2, len(part.pieces))
    return part


def _with_piece(part: Part, index: int, piece: Part) -> Part:
    return replace(part, pieces=(*part.pieces[:index], piece, *part.pieces[index + 1 :]))


def _test_piece(test: Test, part: Part, index: int, piece: Part) -> bool:
    return test(_with_piece(part, index, piece))
