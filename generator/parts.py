"""A call as a tree of parts, which remembers what can be dropped or swapped while the call stays well formed."""

import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property


@dataclass(frozen=True)
class Part:
    """Some text of a call.

    Parts of one `rule` can stand in for each other. A part with a `least` is a list, which may lose pieces down to
    that many; `lead` goes before each of them and `glue` between them. A `quoted` part is one word of the shell.
    """

    pieces: "tuple[Part | str, ...]"
    rule: str | None = None
    least: int | None = None
    lead: str = ""
    glue: str = ""
    quoted: bool = False

    @cached_property
    def text(self) -> str:
        """The part as it stands in the call."""
        text = self.glue.join(self.lead + (piece if isinstance(piece, str) else piece.text) for piece in self.pieces)
        return shlex.quote(text) if self.quoted else text

    def descendants(self) -> "Iterator[Part]":
        """Every part below this one, outer ones first."""
        for piece in self.pieces:
            if isinstance(piece, Part):
                yield piece
                yield from piece.descendants()


def sequence(*pieces: Part | str) -> Part:
    """Pieces that stay together."""
    return Part(pieces)


def some(pieces: Iterable[Part | str], lead: str = "") -> Part:
    """Pieces of which any can go."""
    return Part(tuple(pieces), least=0, lead=lead)
