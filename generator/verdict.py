"""Sorts the outcome of a comparison into its class, and describes a difference."""

import difflib
import re
from dataclasses import dataclass, field
from enum import Enum

MOST_LINES = 4
MOST_COLUMNS = 160


class Class(Enum):
    """How wentle's result relates to the real one."""

    EXACT = "exact"
    LOUD = "loud"
    SILENT = "silent"
    CRASH = "crash"
    SET_ASIDE = "set aside"


@dataclass(frozen=True)
class Verdict:
    """Both results of a call, as recordings. After a crash, `ours` says what happened."""

    kind: Class
    real: str = ""
    ours: str = ""
    notices: list[str] = field(default_factory=list)

    @property
    def is_productive(self) -> bool:
        """Whether the real tools succeeded and printed something."""
        return self.real.startswith("out") and _lines(self.real, "status") == ["status 0"]

    @property
    def is_clean(self) -> bool:
        """Whether the real tools had nothing to complain of."""
        return not _lines(self.real, "err")

    @property
    def aspects(self) -> set[str]:
        """Which of `out`, `err`, `status` and `tree` differ."""
        return {tag for tag in ("out", "err", "status", "tree") if _lines(self.real, tag) != _lines(self.ours, tag)}

    @property
    def symptom(self) -> str | None:
        """What calls with the same fault are likely to share: a crash or a message, without its names and numbers."""
        if self.kind is Class.CRASH:
            return re.sub(r"\b\d+\b(?!:)", "N", self.ours)
        real, ours = _lines(self.real, "err"), _lines(self.ours, "err")
        only = [next((line for line in one if line not in other), "") for one, other in ((real, ours), (ours, real))]
        return generalise(" / ".join(only)) if any(only) else None

    def describe(self) -> list[str]:
        """The first lines that only the real tools give, after `-`, and that only wentle gives, after `+`."""
        if self.kind is Class.CRASH:
            return [self.ours]
        diff = list(difflib.unified_diff(self.real.split("\n"), self.ours.split("\n"), lineterm="", n=0))[2:]
        shown = []
        for sign in "-+":
            lines = [f"{sign} {line[1:MOST_COLUMNS]}" for line in diff if line[0] == sign]
            shown += lines[:MOST_LINES] + [f"{sign} ({len(lines) - MOST_LINES} more)"] * (len(lines) > MOST_LINES)
        return shown


def generalise(message: str) -> str:
    """A message without what it quotes or counts."""
    return re.sub(r"\d+", "N", re.sub(r"(?<!\w)['‘\"][^'’\"]*['’\"]", "'…'", message))


def messages_raced(call: str, real: str, ours: str) -> bool:
    """Whether processes run side by side in the call, and the results differ only in the order of their messages."""
    if not re.search(r" \| |[<>]\(| &(?!&)", call) or Verdict(Class.SILENT, real, ours).aspects != {"err"}:
        return False
    # A message can take several writes, so even its pieces can be mixed with another's.
    return sorted("".join(line[5:] for line in _lines(real, "err"))) == sorted(
        "".join(line[5:] for line in _lines(ours, "err"))
    )


def _lines(results: str, tag: str) -> list[str]:
    lines = results.split("\n")
    if tag == "tree":
        return [line for line in lines if not line.startswith(("out", "err", "status"))]
    return [line for line in lines if line.startswith(tag)]
