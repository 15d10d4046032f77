"""What a call printed, read and changed."""

import os
from dataclasses import dataclass
from typing import Literal, TypeAlias

from . import _native

#: A path in the virtual tree. In a `str`, bytes that are not UTF-8 are escaped as by `os.fsdecode`.
TreePath: TypeAlias = str | bytes | os.PathLike[str]
Kind: TypeAlias = Literal["file", "directory", "link", "device", "pipe"]


@dataclass(frozen=True, slots=True)
class Read:
    """A path that was read or listed.

    `version` names the content that was read; a listing has none. `exposure` is how much may have reached the model:
    the name or attributes, a result such as a count, or some of the content.
    """

    path: str
    version: str | None
    exposure: Literal["listed", "scanned", "shown"]


@dataclass(frozen=True, slots=True)
class Change:
    """A path that was changed. A renamed directory stands for all that is in it."""

    path: str
    kind: Literal["created", "modified", "removed", "renamed"]
    file_kind: Kind
    renamed_from: str | None = None


@dataclass(frozen=True, slots=True)
class Stop:
    """Why a call was stopped, with what the model is told."""

    kind: Literal["syntax", "unsupported", "time", "limit", "conflict", "vetoed", "cancelled", "host", "store"]
    message: str


class Diff:
    """What differs between two trees. `str()` gives a unified diff, and `bytes()` one that `patch -p1` applies.

    No content is read until then. A diff with no changes is false.
    """

    __slots__ = ("_native",)

    def __init__(self, native: _native.Diff) -> None:
        self._native = native

    @property
    def changes(self) -> list[Change]:
        """The paths that differ, in byte order."""
        return self._native.changes()

    def __bool__(self) -> bool:
        return self._native.count() > 0

    def __bytes__(self) -> bytes:
        return self._native.unified()

    def __str__(self) -> str:
        return bytes(self).decode(errors="backslashreplace")

    def __repr__(self) -> str:
        count = self._native.count()
        return f"<Diff of {count} {'path' if count == 1 else 'paths'}>"


class Result:
    """What a call printed, read and changed. Give `text` to the model."""

    __slots__ = ("_native",)

    def __init__(self, native: _native.Outcome) -> None:
        self._native = native

    @property
    def text(self) -> str:
        """What the model should see: both streams in their real order, the notices, and the status unless it is 0."""
        return self._native.text()

    @property
    def stdout(self) -> str:
        """The standard output, within the cap. Bytes that are not UTF-8 become U+FFFD, and a notice says so."""
        return self._native.stdout().decode(errors="replace")

    @property
    def stderr(self) -> str:
        """The standard error, like `stdout`. The notices are not in it."""
        return self._native.stderr().decode(errors="replace")

    @property
    def stdout_bytes(self) -> bytes:
        """The standard output as it was written, within the cap."""
        return self._native.stdout()

    @property
    def stderr_bytes(self) -> bytes:
        """The standard error as it was written, within the cap."""
        return self._native.stderr()

    @property
    def status(self) -> int:
        """The exit status."""
        return self._native.status()

    @property
    def notices(self) -> list[str]:
        """What wentle itself has to say, one line each."""
        return self._native.notices()

    @property
    def stopped(self) -> Stop | None:
        """Why the call was stopped, if it was. It has then changed nothing."""
        return self._native.stopped()

    @property
    def reads(self) -> list[Read]:
        """Each path that was read or listed, once, in byte order."""
        return self._native.reads()

    @property
    def changes(self) -> list[Change]:
        """What the call changed, or in a dry run would have changed, in byte order of the paths."""
        return self.diff.changes

    @property
    def diff(self) -> Diff:
        """The same changes, able to show themselves as a unified diff."""
        return self._native.diff()

    @property
    def snapshot(self) -> int | None:
        """The commit that the call started from, for `Store.at`. A call that was refused before it ran has none."""
        return self._native.snapshot()

    @property
    def commit(self) -> int | None:
        """The commit that holds the changes. A dry run, or a call that changed nothing, has none."""
        return self._native.commit()

    def __repr__(self) -> str:
        text = self.text
        return f"<Result status={self.status} text={text[:200]!r}{'...' if text[200:] else ''}>"
