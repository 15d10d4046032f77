"""Times each call in each shell, checks the outputs against the real tools', and lays the figures out."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from .calls import Call
from .shells import Gnu, Run, Wentle, median


@dataclass(frozen=True)
class Row:
    call: Call
    gnu: Run
    wentle: Run
    megabytes: float
    peers: Mapping[str, Run]

    @property
    def speedup(self) -> float:
        return self.gnu.seconds / self.wentle.seconds if self.agrees(self.wentle) else 0

    def agrees(self, run: Run) -> bool:
        """The order of lines is set aside, since the real file system lists a directory in any order."""
        if run.output is None or self.gnu.output is None:
            return False
        return sorted(run.output.splitlines()) == sorted(self.gnu.output.splitlines())

    def cell(self, run: Run) -> str:
        if run.output is None:
            return "failed"
        return milliseconds(run.seconds) if self.agrees(run) else "wrong"


def measure(call: Call, gnu: Gnu, wentle: Wentle, peers: Mapping[str, Callable[[str], Run]], rounds: int) -> Row:
    """The two take turns, after a round that warms the caches, so that a busy moment hits both."""
    pairs = [(gnu(call.text), wentle(call.text)) for _ in range(rounds + 1)][1:]
    real, ours = median([pair[0] for pair in pairs]), median([pair[1] for pair in pairs])
    megabytes = math.nan if ours.output is None else wentle.peak_megabytes(call.text)
    return Row(call, real, ours, megabytes, {name: peer(call.text) for name, peer in peers.items()})


def milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:,.{1 if seconds < 0.1 else 0}f}"


def table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Markdown, with the figures to the right."""
    lines = [heads, ["---", *["--:"] * (len(heads) - 1)], *rows]
    return "".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |\n" for line in lines)


def report(rows: Sequence[Row]) -> str:
    heads = ["call", "real tools, ms", "wentle, ms", "times faster", "target", "wentle, MB"]
    cells = [
        [
            row.call.label or f"`{row.call.text}`",
            milliseconds(row.gnu.seconds),
            row.cell(row.wentle),
            f"{row.speedup:.1f}" + ("" if row.speedup >= row.call.target else " (short)"),
            f"{row.call.target:g}",
            f"{row.megabytes:.0f}",
            *map(row.cell, row.peers.values()),
        ]
        for row in rows
    ]
    return table([*heads, *(f"{name}, ms" for name in rows[0].peers)], cells) + "\n" + chart(rows)


def chart(rows: Sequence[Row]) -> str:
    width = max(len(row.call.name) for row in rows)
    lines = ["times faster than the real tools; eight marks for each doubling, from a half"]
    for row in rows:
        marks = round(8 * math.log2(max(1, 2 * row.speedup)))
        lines.append(f"{row.call.name:{width}} {'#' * marks} {row.speedup:.1f}")
    return "```\n" + "\n".join(lines) + "\n```\n"
