"""Runs a call on both sides, over one fixture, and judges it."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from reference.sandbox import RunawayError
from reference.tools import Tools

from .sides import Cache, CrashError, Real, Wentle
from .verdict import Class, Verdict, messages_raced

# How often the real tools run again after a difference. A silent one costs someone's time, so it gets more.
RERUNS = {Class.LOUD: 1, Class.SILENT: 8}


@dataclass(frozen=True)
class Setup:
    """Where the two sides and the cache are."""

    tools: Tools
    binary: Path
    cache: Path


@dataclass(frozen=True)
class Bench:
    """Both sides on one fixture."""

    real: Real
    wentle: Wentle

    def judge(self, call: str) -> Verdict:
        """Like `compare`, but sets a differing call aside if the real tools disagree with themselves on it."""
        verdict = self.compare(call)
        try:
            steady = all(
                self.real.run(call, attempt + 1) == verdict.real for attempt in range(RERUNS.get(verdict.kind, 0))
            )
        except RunawayError:
            steady = False
        return verdict if steady else Verdict(Class.SET_ASIDE, verdict.real)

    def compare(self, call: str) -> Verdict:
        """Runs the call once on each side."""
        try:
            real = self.real.run(call)
            answer = self.wentle.run(call)
        except RunawayError:
            return Verdict(Class.SET_ASIDE)
        except CrashError as crash:
            return Verdict(Class.CRASH, real, str(crash))
        if answer.results == real:
            return Verdict(Class.EXACT, real, real)
        if messages_raced(call, real, answer.results):
            return Verdict(Class.SET_ASIDE, real)
        return Verdict(Class.LOUD if answer.notices else Class.SILENT, real, answer.results, answer.notices)


@contextmanager
def open_bench(setup: Setup, manifest: str) -> Iterator[Bench]:
    """A bench on the fixture that `manifest` describes. No process starts until a call needs it."""
    with tempfile.TemporaryDirectory(prefix="wentle-generate-") as name:
        file = Path(name) / "fixture.txt"
        file.write_bytes(manifest.encode())
        with (
            closing(Cache(setup.cache)) as cache,
            closing(Real(setup.tools, file, Path(name), cache)) as real,
            closing(Wentle(setup.binary, file)) as wentle,
        ):
            yield Bench(real, wentle)
