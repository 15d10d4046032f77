"""The figures of the PostgreSQL store, which `postgres.rs` takes beside a throw-away server."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from .calls import Call
from .shells import HERE, Wentle

DRIVER = "bench-postgres"
# A round runs each call five times.
MOST_ROUNDS = 3
SECONDS = 3


def figures(wentle: Wentle, corpus: Path, calls: Sequence[Call], rounds: int) -> None:
    """Prints the tables. `wentle` has the corpus in its store."""
    driver = wentle.binary.parent / "examples" / DRIVER
    if not driver.exists():
        raise SystemExit(f"{driver} is missing: build it with `cargo build --example {DRIVER}`")
    rows = [word for call in calls for word in (call.label or f"`{call.text}`", call.text)]
    settings = [corpus, wentle.store, min(rounds, MOST_ROUNDS), SECONDS]
    if subprocess.call([HERE.parent / "tests" / "with-postgres", driver, *map(str, settings), *rows]):
        raise SystemExit("the benchmark of PostgreSQL failed")
