"""Reads the files of rules, and grows parts from them. docs/testing.md describes the notation."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

from reference import SetupError
from reference.cases import read_text

from .options import Option, Speller
from .parts import Part

# How many times each mark repeats a rule: one of these is drawn, and the first is the least.
REPEATS = {
    "?": (0, 1),
    "??": (0, 0, 0, 0, 0, 1),
    "*": (0, 0, 1, 1, 2, 3),
    "+": (1, 1, 1, 2, 2, 3),
    "#": (0, 3, 4, 5, 5, 6, 6, 7, 8, 8, 9, 10, 11, 12, 12, 14, 16, 24),
}
# The chance that a rule may nest in itself once more shrinks by this factor with each level.
NESTING = 0.4
MOST_DEPTH = 24

_HEAD = re.compile(r"([\w.\[ -]+):(?: +|$)(.*)")
_WEIGHT = re.compile(r"(?:(\d+)× )?(.*)")
_TOKEN = re.compile(r"<-([a-z][\w.]*)>|<(_?)('?)([a-z][\w.-]*)(?:(\?\?|[?*+#])([^<>]*))?>|‹([^›]*)›")
_SPELLED = str.maketrans({"⏎": "\n", "␣": " ", "⇥": "\t", "∅": ""})


@dataclass(frozen=True)
class Use:
    """`<rule>` with its marks."""

    rule: str
    lead: str = ""
    quoted: bool = False
    repeat: str | None = None
    glue: str = ""


@dataclass(frozen=True)
class OptionsOf:
    """`<-program>`, or `<-program.variant>` for a variant that avoids other options."""

    program: str


Alternative = tuple[str | Use | OptionsOf, ...]


class Grammar:
    """Named rules, each a list of alternatives in which a weight shows as repetition."""

    def __init__(self, files: Iterable[Path], tables: dict[str, list[Option]]) -> None:
        self._rules: dict[str, list[Alternative]] = {}
        self._tables = tables
        self._flat: dict[str, list[Alternative]] = {}
        for file in files:
            self._read(file)
        for rule, alternatives in self._rules.items():
            if unknown := set(_uses(alternatives)) - self._rules.keys():
                raise SetupError(f"the rule {rule} uses <{min(unknown)}>, which no file of rules defines")

    def __contains__(self, rule: str) -> bool:
        return rule in self._rules

    def words(self, rule: str) -> list[str]:
        """The alternatives of a rule that is a plain list of words, or none if there is no such rule."""
        return [word for words in self._rules.get(rule, []) for word in words if isinstance(word, str)]

    def grow(self, rule: str, rng: Random, above: tuple[str, ...] = ()) -> Part:
        """A random part of this rule, inside the rules `above`."""
        if len(above) > MOST_DEPTH:
            return self.simplest(rule)
        nested = above.count(rule)
        choices = self._flat_alternatives(rule) if nested and rng.random() > NESTING**nested else self._rules[rule]
        return Part(tuple(self._grow_token(token, rng, (*above, rule)) for token in rng.choice(choices)), rule)

    def simplest(self, rule: str) -> Part:
        """The first alternative of a rule, with as little in it as it can have."""
        return Part(tuple(map(self._simplest_token, self._rules[rule][0])), rule)

    def _grow_token(self, token: str | Use | OptionsOf, rng: Random, above: tuple[str, ...]) -> Part | str:
        if isinstance(token, str):
            return token
        if isinstance(token, OptionsOf):
            speller = Speller(token.program, self, rng, above)
            return speller.options(self._tables.get(token.program.partition(".")[0], []))
        count = rng.choice(REPEATS[token.repeat]) if token.repeat else 1
        return _wrap(token, [self.grow(token.rule, rng, above) for _ in range(count)])

    def _simplest_token(self, token: str | Use | OptionsOf) -> Part | str:
        if isinstance(token, Use):
            count = REPEATS[token.repeat][0] if token.repeat else 1
            return _wrap(token, [self.simplest(token.rule) for _ in range(count)])
        return token if isinstance(token, str) else ""

    def _flat_alternatives(self, rule: str) -> list[Alternative]:
        """Those that cannot lead back to their rule."""
        if rule not in self._flat:
            flat = {choice for choice in set(self._rules[rule]) if rule not in self._reached_from(choice)}
            self._flat[rule] = [choice for choice in self._rules[rule] if choice in flat] or self._rules[rule][:1]
        return self._flat[rule]

    def _reached_from(self, alternative: Alternative) -> set[str]:
        reached: set[str] = set()
        new = set(_uses([alternative]))
        while new:
            reached |= new
            new = {use for rule in new for use in _uses(self._rules[rule])} - reached
        return reached

    def _read(self, file: Path) -> None:
        alternatives: list[Alternative] = []
        for number, line in enumerate(read_text(file).split("\n"), 1):
            if not line or line[0] == "#":
                continue
            if line[0] != " ":
                head = _HEAD.fullmatch(line)
                if not head or self._rules.keys() & head[1].split():
                    raise SetupError(f"{file}:{number}: expected `NAME: ...` with a name that is not yet taken")
                alternatives, line = [], head[2]
                self._rules.update(dict.fromkeys(head[1].split(), alternatives))
            for text in filter(None, re.split("  +", line.strip(" "))):
                weighted = _WEIGHT.fullmatch(text)
                assert weighted
                alternatives += [self._parse(weighted[2])] * int(weighted[1] or 1)

    def _parse(self, text: str) -> Alternative:
        tokens: list[str | Use | OptionsOf] = []
        end = 0
        for found in _TOKEN.finditer(text):
            tokens.append(text[end : found.start()].translate(_SPELLED))
            program, lead, quote, rule, repeat, glue, choices = found.groups()
            if program:
                tokens.append(OptionsOf(program))
            elif rule:
                tokens.append(Use(rule, " " * len(lead), bool(quote), repeat, (glue or "").translate(_SPELLED)))
            else:
                self._rules[found[0]] = [self._parse(choice) for choice in choices.split("¦")]
                tokens.append(Use(found[0]))
            end = found.end()
        return tuple(filter(None, [*tokens, text[end:].translate(_SPELLED)]))


def _uses(alternatives: Iterable[Alternative]) -> Iterator[str]:
    return (token.rule for alternative in alternatives for token in alternative if isinstance(token, Use))


def _wrap(use: Use, parts: list[Part]) -> Part:
    if use.quoted:
        parts = [Part((part,), quoted=True) for part in parts]
    if use.repeat:
        return Part(tuple(parts), least=REPEATS[use.repeat][0], lead=use.lead, glue=use.glue)
    return Part(tuple(parts), lead=use.lead) if use.lead else parts[0]
