"""Decides which call a seed and a number stand for."""

from dataclasses import dataclass
from pathlib import Path
from random import Random

from reference import SetupError

from .grammar import Grammar
from .options import Option
from .parts import Part

FAMILIES = sorted(Path(__file__).with_name("families").glob("*.rules"))
SHARED_RULES = sorted(Path(__file__).with_name("rules").glob("*.rules"))
# The family of options has no rule of its own name, but a rule `program.NAME` for each program and builtin.
OPTIONS = "options"


@dataclass(frozen=True)
class Source:
    """A rule that makes whole calls. Its topic is the family or, for options, the program."""

    family: str
    topic: str
    rule: str
    weight: float


class Calls:
    """The calls of one seed, from all families or from the families and programs in `only`."""

    def __init__(self, seed: int, tables: dict[str, list[Option]], only: list[str]) -> None:
        self.seed = seed
        self.grammar = Grammar(SHARED_RULES + FAMILIES, tables)
        sources = self._family_sources() + self._program_sources(tables)
        if unknown := set(only) - {name for source in sources for name in (source.family, source.topic)}:
            families = ", ".join(file.stem for file in FAMILIES)
            raise SetupError(f"{min(unknown)} is neither a program with rules nor one of the families {families}")
        self._sources = [source for source in sources if not only or {source.family, source.topic} & set(only)]
        self._weights = [source.weight for source in self._sources]

    def make(self, number: int) -> tuple[Source, Part]:
        """The call with this number, which depends on no other call."""
        rng = Random(f"{self.seed}/call/{number}")
        [source] = rng.choices(self._sources, self._weights)
        return source, self.grammar.grow(source.rule, rng)

    def _share(self, family: str) -> float:
        return float(next(iter(self.grammar.words(f"share.{family}")), 1))

    def _family_sources(self) -> list[Source]:
        names = [file.stem for file in FAMILIES if file.stem != OPTIONS]
        return [Source(name, name, name, self._share(name)) for name in names]

    def _program_sources(self, tables: dict[str, list[Option]]) -> list[Source]:
        """A program with many options has more calls, though not in proportion."""
        sizes = {name: (len(table) + 1) ** 0.6 for name, table in tables.items() if f"program.{name}" in self.grammar}
        unit = self._share(OPTIONS) / (sum(sizes.values()) or 1)
        return [Source(OPTIONS, name, f"program.{name}", size * unit) for name, size in sorted(sizes.items())]
