"""Whether `check`, `fmt` and `md` take time in proportion to their input."""

import shlex
import statistics
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from .speed import milliseconds, table

SIZES = (1000, 10_000)
# Each is ten lines, and no two copies use the same names.
SCRIPT = """\
dir{n}=src/part{n}
show{n}() {{ head -n 3 "$1" | cut -d, -f{n}; }}  # the start of a file
for name in a b; do
  if [ -f "$dir{n}/$name.txt" ] && grep -q word{n} "$dir{n}/$name.txt"; then show{n} "$dir{n}/$name.txt"; fi
done
count{n}=$(find "$dir{n}" -name '*.rs' -exec cat {{}} + | wc -l)
cat <<END
part {n} has $((count{n} + 1)) lines
END
(cd "$dir{n}" && bash -c 'sed -n 1,{n}p notes.md')
"""
SECTION = """\
## Part {n}

See [part {n}](part{n}.md), @common.md and `code`.

```sh
# not a heading
```

- an item of part {n}

"""
MD_CALLS = (
    "md outline text.md",
    "md section 'Part 7' text.md",
    "md links text.md",
    "md imports text.md",
    "md meta front.md",
)


def write_inputs(folder: Path, lines: int) -> None:
    folder.mkdir()
    copies = range(1, lines // 10 + 1)
    (folder / "script.sh").write_text("".join(SCRIPT.format(n=n) for n in copies))
    (folder / "text.md").write_text("".join(SECTION.format(n=n) for n in copies))
    (folder / "common.md").write_text("# Common\n")
    keys = "".join(f"key{n}: [{n}, text]\n" for n in range(lines - 2))
    (folder / "front.md").write_text(f"---\n{keys}---\n")


def seconds(argv: Sequence[str | Path], folder: Path, rounds: int) -> float:
    """The median time of a command that has to succeed. Its input is the script."""
    times = []
    for _ in range(rounds):
        with (folder / "script.sh").open("rb") as script:
            start = time.perf_counter()
            subprocess.run(argv, cwd=folder, stdin=script, stdout=subprocess.DEVNULL, check=True)
            times.append(time.perf_counter() - start)
    return statistics.median(times)


def report(binary: Path, scratch: Path, rounds: int) -> str:
    """The ratio leaves out the time of a process that does nothing, which would make any growth look small."""
    folders = [scratch / f"lines-{lines}" for lines in SIZES]
    for folder, lines in zip(folders, SIZES, strict=True):
        write_inputs(folder, lines)
    idle = seconds([binary, "--mount", ".", "-c", ":"], folders[0], rounds)
    commands = {f"wentle {shlex.join(args)}": args for args in (["check", "script.sh"], ["fmt"])}
    commands |= {call: ["--mount", ".", "-c", call] for call in MD_CALLS}
    rows = []
    for name, args in commands.items():
        few, many = (seconds([binary, *args], folder, rounds) for folder in folders)
        net = f"{(many - idle) / (few - idle):.1f}" if few > 1.1 * idle else "too short"
        rows.append([f"`{name}`", milliseconds(few), milliseconds(many), f"{many / few:.1f}", net])
    heads = ["command", "1,000 lines, ms", "10,000 lines, ms", "ratio", "ratio without start-up"]
    return table(heads, rows) + f"\nStart-up takes {milliseconds(idle)} ms.\n"
