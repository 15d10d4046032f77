"""Builds the files that the calls work on, from this machine's C headers and Python library and a seeded generator."""

import json
import random
import shutil
import sysconfig
from collections.abc import Iterator
from pathlib import Path

MOST_FILES = 9000
LOG_LINES = 600_000
EVENTS = 100_000
SMALL_FILES = 400

# Planted in a few files, since no word is rare on every machine.
RARE_WORD = "quorum_checkpoint"
PLANTED = 5


def sources() -> Iterator[tuple[Path, Path]]:
    """Each source file, with its place in the corpus."""
    library = Path(sysconfig.get_path("stdlib"))
    for name, root, pattern in (("python", library, "*.py"), ("include", Path("/usr/include"), "*")):
        for path in sorted(root.rglob(pattern)):
            if path.is_file() and not path.is_symlink() and "site-packages" not in path.parts:
                yield path, name / path.relative_to(root)


def build(root: Path, scale: int) -> None:
    """Writes the corpus, `scale` times its usual size."""
    chosen = list(sources())[:MOST_FILES]
    for copy in range(scale):
        for index, (source, place) in enumerate(chosen):
            content = source.read_bytes()
            if copy:
                # A store keeps equal chunks once, which would flatter it.
                content = content.replace(b"\n\n", b"\n%d\n" % copy) + b"%d\n" % copy
            if index % (len(chosen) // PLANTED) == 1:
                content += f"\n/* {RARE_WORD} */\n".encode()
            target = root / "code" / str(copy) / place
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
    (root / "small").mkdir()
    for index, (source, _) in enumerate(chosen[:SMALL_FILES]):
        shutil.copyfile(source, root / "small" / f"{index}.txt")
    shutil.copyfile(Path(sysconfig.get_path("stdlib")) / "os.py", root / "one.py")
    with (root / "big.log").open("w") as log:
        log.writelines(log_lines(LOG_LINES * scale))
    with (root / "events.jsonl").open("w") as events:
        events.writelines(event_lines(EVENTS * scale))


def log_lines(count: int, seed: int = 1) -> Iterator[str]:
    chance = random.Random(seed)
    for number in range(count):
        level = chance.choice(["INFO", "INFO", "INFO", "DEBUG", "WARN", "ERROR"])
        clock = f"{number // 3600 % 24:02}:{number // 60 % 60:02}:{number % 60:02}"
        user, route, ms = chance.randrange(500), chance.randrange(40), chance.randrange(900)
        yield f"2026-06-15 {clock} {level} user{user} /api/items/{route} request={number} {ms}\n"


def event_lines(count: int) -> Iterator[str]:
    chance = random.Random(2)
    for number in range(count):
        user = {"name": f"user{chance.randrange(500)}", "roles": chance.sample(["read", "write", "admin"], 2)}
        yield json.dumps({"id": number, "ms": chance.randrange(900), "ok": chance.random() < 0.9, "user": user}) + "\n"
