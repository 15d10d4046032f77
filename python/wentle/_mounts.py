"""Mounts: which source serves which part of the tree, and how far each actor may use it."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import datetime
from typing import Literal, Self, TypeAlias

from ._errors import ConfigError
from ._hooks import MaybeAwaitable
from ._results import TreePath

#: Each level allows all that those before it allow. Under `append` a file can be created and grow, and no more.
Access: TypeAlias = Literal["hidden", "read", "append", "write"]


def names(given: str | Iterable[str]) -> list[str]:
    """One name or several. A string is never taken for its letters."""
    return [given] if isinstance(given, str) else list(given)


@dataclass(frozen=True, slots=True)
class SourceEntry:
    """A file of `size` bytes in a `Source`, or a directory, which has no size. The default time is that of 1970."""

    name: str
    size: int | None
    modified: datetime | None = None

    @classmethod
    def file(cls, name: str, size: int, modified: datetime | None = None) -> Self:
        """A file. Listing it does not fetch its content."""
        return cls(name, size, modified)

    @classmethod
    def directory(cls, name: str, modified: datetime | None = None) -> Self:
        """A directory."""
        return cls(name, None, modified)


class Source(ABC):
    """Read-only files that the host supplies, and is asked for only when a call needs them. Methods may be `async`.

    Paths are relative to the mount, whose own directory is `""`. `FileNotFoundError` and `PermissionError` from `list`
    and `read` are the command's to report. Any other exception stops the call.
    """

    @abstractmethod
    def list(self, directory: str, /) -> MaybeAwaitable[Iterable[SourceEntry]]:
        """The entries of a directory, in any order."""

    @abstractmethod
    def read(self, file: str, /) -> MaybeAwaitable[str | bytes]:
        """The content of a file."""

    def search(self, text: str, ignore_case: bool, /) -> MaybeAwaitable[Iterable[str] | None]:
        """The paths of all files that may contain a plain text, or `None` if the source cannot tell.

        `grep` and `rg` then read only these, and match the lines themselves. So a file too many costs a read, while
        one too few is a wrong answer.
        """
        return None


@dataclass(frozen=True, slots=True, init=False)
class Rule:
    """An exception to a mount's access, for some actors and some paths. With none named, it is for all.

    Patterns are those of `.gitignore`, and start at the mount.
    """

    access: Access
    actors: tuple[str, ...]
    patterns: tuple[str, ...]

    def __init__(
        self, access: Access, *, actors: str | Iterable[str] | None = None, patterns: str | Iterable[str] | None = None
    ) -> None:
        object.__setattr__(self, "access", access)
        for field, given in (("actors", actors), ("patterns", patterns)):
            narrowed = () if given is None else tuple(names(given))
            # An empty list of administrators must not make one of everybody.
            if given is not None and not narrowed:
                raise ConfigError(f"a rule's list of {field} is empty; leave it out to mean all")
            object.__setattr__(self, field, narrowed)


@dataclass(frozen=True, slots=True)
class Mount:
    """A directory of the tree: the store's own, a `host` folder, or a `source`.

    A host folder is read-only in the `mode` `ro`. Under `overlay` its changes stay in the store until they are applied,
    and under `rw` they are applied after each call. `access` holds where no rule fits, and is by default all that the
    origin allows; of the `rules` that fit a path, the last decides. `guide` is one line for the model. A mount is
    hidden while its `group` is switched off.
    """

    path: TreePath
    _: KW_ONLY
    host: str | os.PathLike[str] | None = None
    source: Source | None = None
    mode: Literal["ro", "overlay", "rw"] | None = None
    access: Access | None = None
    rules: Sequence[Rule] = ()
    guide: str | None = None
    group: str | None = None

    def __post_init__(self) -> None:
        if self.host is not None and self.source is not None:
            raise ConfigError(f"the mount at {self.path!r} has both a host folder and a source")
        if self.host is None and self.mode is not None:
            raise ConfigError(f"the mount at {self.path!r} has a mode and no host folder; set its access instead")


@dataclass(frozen=True, slots=True)
class Hint:
    """What to tell a model that runs a command which does not exist. One with a `group` is given while that is on."""

    command: str
    text: str
    group: str | None = None
