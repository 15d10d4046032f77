"""Reads the files of cases and of shapes."""

import re
from dataclasses import dataclass
from pathlib import Path

from . import SetupError

_HEADER = re.compile(r"(\S+)(?: \[pinned: (?:unsupported|by design|fault): \S.*\])?")


@dataclass(frozen=True)
class Case:
    """A call with a name."""

    name: str
    call: str


@dataclass(frozen=True)
class Shape:
    """A call whose output differs between machines, and the pattern that all of its stdout matches."""

    name: str
    call: str
    pattern: re.Pattern[str]


def read_text(path: Path) -> str:
    """Reads a file with its line ends as they are."""
    try:
        return path.read_bytes().decode()
    except (OSError, UnicodeDecodeError) as error:
        raise SetupError(f"{path}: {error}") from error


def blocks(text: str) -> list[tuple[str, str]]:
    """Splits a text at its `### ` lines, into headers and what stands under each."""
    parts = (block.partition("\n") for block in re.split(r"(?m)^### ", text)[1:])
    return [(header.strip(), body.rstrip("\n")) for header, _, body in parts]


def read_cases(path: Path) -> list[Case]:
    """Reads one topic's cases. Pins are checked for their form, but only the replay acts on them."""
    cases: dict[str, Case] = {}
    for header, call in blocks(read_text(path)):
        found = _HEADER.fullmatch(header)
        if not found:
            raise SetupError(
                f"{path}: `### {header}`: expected one word, which `[pinned: KIND: reason]` may follow, "
                "with `unsupported`, `by design` or `fault` for KIND"
            )
        if found[1] in cases:
            raise SetupError(f"{path}: two cases are named {found[1]}")
        if "\0" in call:
            raise SetupError(f"{path}: {found[1]}: bash cannot be given a call that holds a NUL")
        cases[found[1]] = Case(found[1], call)
    return list(cases.values())


def read_shapes(path: Path) -> list[Shape]:
    """Reads one topic's shapes: cases that end with a line `#~ PATTERN` for each line of output."""
    shapes = []
    for case in read_cases(path):
        call, *patterns = case.call.split("\n#~ ")
        if not patterns:
            raise SetupError(f"{path}: {case.name}: a shape ends with at least one line `#~ PATTERN`")
        try:
            shapes.append(Shape(case.name, call, re.compile("".join(f"(?:{line})\n" for line in patterns))))
        except re.error as error:
            raise SetupError(f"{path}: {case.name}: {error}") from error
    return shapes
