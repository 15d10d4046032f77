"""Random trees. The names that the rules use are in every tree; content, modes, times and odd names vary."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from reference import lines
from reference.tools import NOW

from .grammar import Grammar
from .parts import Part, sequence, some

DIRECTORIES = ("dir", "dir/sub", "hollow")
ODD_NAMES = (
    *("a b.txt", "-n", "it's", 'q"q', "st*r", "[x].c", "new\nline", "tab\there", "é.txt", "日本.md", "back\\slash"),
    *("$v", "UP.TXT", "x.tar.gz", "f10.txt", "f9.txt", ".dot", "old~", "a,b", "trail ", "z.bak", "#h#", "a=b"),
)
TARGETS = ("a.txt", "../a.txt", ".", "..", "sub", "nowhere", "x.txt", "/dev/null")
USUAL_MODES = {"dir": 0o755, "file": 0o644, "link": 0o777}
ODD_MODES = {
    "dir": (0o700, 0o775, 0o1777, 0o555),
    "file": (0o600, 0o755, 0o444, 0o664, 0o640, 0o4755),
    "link": (0o777,),
}
DAY = 86400
AGES = (0, 59, 600, 3600, 7200, DAY - 1, DAY, DAY + 3600, 3 * DAY, 8 * DAY, 40 * DAY, 200 * DAY, 900 * DAY)


@dataclass(frozen=True)
class Entry:
    """A path from the working directory. Content, or a link's target, is text with the escapes of a manifest."""

    kind: str
    path: str
    content: Part
    mode: int
    modified: int


def grow(grammar: Grammar, rng: Random) -> list[Entry]:
    """A tree, parents first. The rule `tree.files` lists its files as `PATH=RULE`, and `tree.links` its links."""

    def entry(kind: str, path: str, content: Part) -> Entry:
        mode = rng.choice(ODD_MODES[kind]) if rng.random() < 0.2 else USUAL_MODES[kind]
        return Entry(kind, path, content, mode, NOW - rng.choice(AGES) - rng.choice((0, rng.randrange(3000))))

    def pairs(rule: str) -> list[list[str]]:
        return [word.split("=") for word in grammar.words(rule)]

    tree = [entry("dir", path, sequence()) for path in DIRECTORIES]
    tree += [entry("file", path, grammar.grow(rule, rng)) for path, rule in pairs("tree.files")]
    tree += [entry("link", path, sequence(target)) for path, target in pairs("tree.links")]
    places = ["", "dir/", "dir/", "dir/sub/"]
    for name in rng.sample(ODD_NAMES, rng.randint(1, 6)):
        [kind] = rng.choices(("file", "dir", "link"), (6, 2, 1))
        content = {"file": grammar.grow("data.any", rng), "dir": sequence(), "link": sequence(rng.choice(TARGETS))}
        tree.append(entry(kind, rng.choice(places) + name, content[kind]))
        if kind == "dir":
            places.append(f"{tree[-1].path}/")
    return tree


def manifest(tree: Sequence[Entry]) -> str:
    """The tree as a fixture, in the format of recordings/fixture.txt."""
    text = f"dir 755 {NOW} .\ndir 755 {NOW} project\n"
    for entry in tree:
        text += f"{entry.kind} {entry.mode:o} {entry.modified} project/{lines.escape(entry.path.encode())}\n"
        text += f'" {entry.content.text}\n'
    return text


def creation(tree: Sequence[Entry]) -> Part:
    """Lines of shell that make the tree's paths, with their content."""

    def line(entry: Entry) -> Part:
        if entry.kind == "dir":
            return sequence(f"mkdir {_word(entry)}\n")
        if entry.kind == "link":
            return sequence(f"ln -s {shlex.quote(entry.content.text)} {_word(entry)}\n")
        return sequence("printf %b ", Part((entry.content,), least=0, quoted=True), f" >{_word(entry)}\n")

    return some(map(line, tree))


def modes_and_times(tree: Sequence[Entry]) -> Part:
    """Lines of shell that complete `creation`."""
    modes = [f"chmod {entry.mode:o} {_word(entry)}\n" for entry in tree if entry.mode != USUAL_MODES[entry.kind]]
    return sequence(some(modes), some(f"touch -hmd @{entry.modified} {_word(entry)}\n" for entry in tree))


def _word(entry: Entry) -> str:
    return shlex.quote(f"./{entry.path}" if entry.path.startswith("-") else entry.path)
