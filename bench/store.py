"""What the store costs: importing, streaming a very large file, and small writes beside many or large files."""

import os
import shutil
import statistics
from pathlib import Path

from .corpus import log_lines
from .shells import Wentle, median, run
from .speed import milliseconds, table

IMPORTS = 3
EDITS = {"edit a line": "sed -i '1s/$/x/' 0/0.txt", "append a line": "echo more >> 0/0.txt"}
STREAMS = ("grep -c ERROR huge.log", "rg -c ERROR huge.log", "cat huge.log | wc -c")


def imports(wentle: Wentle, corpus: Path, scratch: Path) -> str:
    """Leaves the corpus in the store. Both sides start with nothing to write out, and end with a sync."""
    copies, loads = [], []
    for _ in range(IMPORTS):
        wentle.store.unlink(missing_ok=True)
        os.sync()
        copies.append(run(["cp", "-r", corpus, scratch / "copy"]).seconds + run(["sync"]).seconds)
        shutil.rmtree(scratch / "copy")
        os.sync()
        loads.append(wentle.load(corpus).seconds + run(["sync"]).seconds)
    copy, load = statistics.median(copies), statistics.median(loads)
    size = wentle.store.stat().st_size / 1e6
    row = ["the corpus", milliseconds(copy), milliseconds(load), f"{load / copy:.2f}", f"{size:,.0f}"]
    return table(["import of", "`cp -r` and sync, ms", "import and sync, ms", "ratio", "store, MB"], [row])


def write_log(path: Path, megabytes: int) -> None:
    """Each repeat of the block has its number in every line, so that no two chunks are equal."""
    block = "".join(log_lines(100_000)).encode()
    path.parent.mkdir()
    with path.open("wb") as log:
        for repeat in range(megabytes * 10**6 // len(block) + 1):
            log.write(block.replace(b"request=", b"request%d=" % repeat))


def streaming(binary: Path, scratch: Path) -> str:
    wentle = Wentle(binary, scratch / "huge.db")
    write_log(scratch / "huge" / "huge.log", 1000)
    wentle.load(scratch / "huge")
    shutil.rmtree(scratch / "huge")
    rows = [[f"`{call}`", milliseconds(wentle(call).seconds), f"{wentle.peak_megabytes(call):.0f}"] for call in STREAMS]
    wentle.store.unlink()
    return table(["on a file of 1 GB", "ms", "MB"], rows)


def writes(binary: Path, scratch: Path, rounds: int) -> str:
    stores = [many_files(binary, scratch, count) for count in (1000, 100_000)]
    rows = []
    for name, call in EDITS.items():
        few, many = (median([wentle(call) for _ in range(rounds)]).seconds for wentle in stores)
        rows.append([name, milliseconds(few), milliseconds(many), f"{many / few:.2f}"])
    large = Wentle(binary, scratch / "large.db")
    write_log(scratch / "large" / "large.log", 200)
    large.load(scratch / "large")
    before = large.store.stat().st_size
    append = median([large("echo more >> large.log") for _ in range(rounds)]).seconds
    growth = (large.store.stat().st_size - before) / rounds / 1000
    note = f"An append to a file of 200 MB takes {milliseconds(append)} ms, and the store grows by {growth:.0f} kB.\n"
    return table(["call", "1,000 files, ms", "100,000 files, ms", "ratio"], rows) + "\n" + note


def many_files(binary: Path, scratch: Path, count: int) -> Wentle:
    folder = scratch / f"files-{count}"
    for number in range(count):
        path = folder / str(number // 100) / f"{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"file {number}\n" * 20)
    wentle = Wentle(binary, folder.with_suffix(".db"))
    wentle.load(folder)
    return wentle
