"""Finds the binary: the one that WENTLE names, or else the debug build."""

import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def binary():
    path = Path(os.environ.get("WENTLE", Path(__file__).parents[2] / "target/debug/wentle")).resolve()
    assert path.is_file(), f"{path} is missing; run `cargo build` or set WENTLE"
    return str(path)
