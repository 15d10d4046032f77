"""Writes tables.rs beside this file, by asking this machine's glibc about every character under C.UTF-8."""

import ctypes
import locale
import platform
from collections.abc import Callable, Iterator
from pathlib import Path

CHARACTERS = range(0x110000)
PER_LINE = 5


def ranges(holds: Callable[[int], bool]) -> Iterator[tuple[int, int]]:
    """Yields the first and last character of each run for which `holds` is true."""
    first = None
    for code in CHARACTERS:
        if holds(code):
            first = code if first is None else first
        elif first is not None:
            yield first, code - 1
            first = None


def table(name: str, holds: Callable[[int], bool]) -> str:
    """Formats the runs as a Rust slice."""
    items = [f"({first:#x}, {last:#x})," for first, last in ranges(holds)]
    lines = ["    " + " ".join(items[at : at + PER_LINE]) + "\n" for at in range(0, len(items), PER_LINE)]
    return f"\n#[rustfmt::skip]\npub(super) static {name}: &[(u32, u32)] = &[\n{''.join(lines)}];\n"


def main() -> None:
    """Writes the tables."""
    locale.setlocale(locale.LC_ALL, "C.UTF-8")
    libc = ctypes.CDLL("libc.so.6")
    tables: dict[str, Callable[[int], bool]] = {
        "PRINT": libc.iswprint,
        "ALPHA": libc.iswalpha,
        "UPPER": libc.iswupper,
        "LOWER": libc.iswlower,
        "SPACE": libc.iswspace,
        "BLANK": libc.iswblank,
        "CNTRL": libc.iswcntrl,
        "ZERO_WIDTH": lambda code: libc.wcwidth(code) == 0,
        "WIDE": lambda code: libc.wcwidth(code) == 2,
    }
    version = platform.libc_ver()[1]
    header = f"//! Character ranges as glibc {version} has them under C.UTF-8. Written by `make_tables.py`.\n"
    text = header + "".join(table(name, holds) for name, holds in tables.items())
    Path(__file__).with_name("tables.rs").write_text(text)


if __name__ == "__main__":
    main()
