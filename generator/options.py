"""Spells random options from wentle's own tables: short, long, abbreviated, clustered, values attached or apart."""

import re
from dataclasses import dataclass
from random import Random
from typing import TYPE_CHECKING

from .parts import Part, sequence, some

if TYPE_CHECKING:
    from .grammar import Grammar

COUNTS = (0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4, 5)
UNSUPPORTED = 0.01
ODD_VALUE = 0.03
ABBREVIATED = 0.08
CLUSTERED = 0.15


@dataclass(frozen=True)
class Form:
    """One name of an option, and the placeholders of its values. An optional value has to be attached."""

    name: str
    values: tuple[str, ...]
    optional: bool


@dataclass(frozen=True)
class Option:
    """One row of a table."""

    forms: tuple[Form, ...]
    supported: bool

    @staticmethod
    def parse(spelling: str, supported: bool) -> "Option":
        """Reads a row as the help shows it, such as `-w --width=COLS`, `-i[SUFFIX]` or `--arg NAME VALUE`."""
        words = spelling.split(" ")
        apart = tuple(word for word in words if not word.startswith("-"))
        required = apart or tuple(re.findall(r"(?<!\[)=(\S+)", spelling)[:1])
        forms = []
        for word in words:
            if found := re.match(r"(-[^=\[]+)(?:\[=?(.*)\])?", word):
                forms.append(Form(found[1], (found[2],) if found[2] else required, optional=bool(found[2])))
        return Option(tuple(forms), supported)


def from_usage(usage: str) -> list[Option]:
    """The options in a builtin's line of usage, such as `read [-ers] [-a array] [name ...]`."""
    groups = re.findall(r"[\[|] ?-([a-zA-Z]+)(?: ([a-z]+))?(?=[\]|]| [\[|])", usage)
    return [Option.parse(f"-{letter} {value}".strip(), True) for letters, value in groups for letter in letters]


@dataclass(frozen=True)
class Speller:
    """Chooses options for one run of a program.

    The rule `avoid.PROGRAM` lists those to leave out. `plain-options` lists the programs that have no getopt.
    """

    program: str
    grammar: "Grammar"
    rng: Random
    above: tuple[str, ...]

    def options(self, table: list[Option]) -> Part:
        """Some options, each after a space."""
        avoided = {"--help", "--version", *self.grammar.words(f"avoid.{self.program}")}
        usable = [option for option in table if avoided.isdisjoint(form.name for form in option.forms)]
        supported = [option for option in usable if option.supported]
        if not supported:
            return some([])
        count = min(self.rng.choice(COUNTS), len(supported))
        chosen = [self.rng.choice(usable if self.rng.random() < UNSUPPORTED else supported) for _ in range(count)]
        return some((self._spell(option, supported) for option in chosen), lead=" ")

    def _spell(self, option: Option, others: list[Option]) -> Part:
        form = self.rng.choice(option.forms)
        is_long = form.name.startswith("--")
        has_getopt = self.program not in self.grammar.words("plain-options")
        name = self._vary(form.name, others) if has_getopt else form.name
        if not form.values or (form.optional and self.rng.random() < 0.3):
            return sequence(name)
        values = Part(tuple(self._value(option, placeholder) for placeholder in form.values), glue=" ")
        attached = form.optional or (has_getopt and self.rng.random() < (0.75 if is_long else 0.5))
        return sequence(name, ("=" if is_long else "") if attached else " ", values)

    def _vary(self, name: str, others: list[Option]) -> Part | str:
        if name.startswith("--"):
            shorten = self.rng.random() < ABBREVIATED and self.program not in self.grammar.words("whole-names")
            return name[: self.rng.randint(min(len(name), 5), len(name))] if shorten else name
        if self.rng.random() > CLUSTERED:
            return name
        letters = [form.name[1] for other in others for form in other.forms if len(form.name) == 2 and not form.values]
        return sequence("-", some(self.rng.sample(letters, min(len(letters), self.rng.randint(1, 2)))), name[1:])

    def _value(self, option: Option, placeholder: str) -> Part:
        """From the first rule there is of `value.PROGRAM.NAME`, `value.LONG-NAME` and `value.PLACEHOLDER`."""
        names = [form.name.lstrip("-") for form in option.forms]
        own = [f"{self.program.partition('.')[0]}.{name}" for name in [placeholder, *names]]
        rules = (f"value.{key}" for key in [*own, *(name for name in names if len(name) > 1), placeholder])
        rule = next((rule for rule in rules if rule in self.grammar), "value.any")
        return self.grammar.grow("value.odd" if self.rng.random() < ODD_VALUE else rule, self.rng, self.above)
