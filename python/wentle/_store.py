"""A store, with its history, its overlays and the folders that go in and out of it."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal, Self, TypeAlias

from . import _native
from ._errors import StoreError
from ._results import Change, Diff, TreePath

HostPath: TypeAlias = str | os.PathLike[str]
Seconds: TypeAlias = float | timedelta
#: Is told the bytes that have been copied, and the bytes in all.
Progress: TypeAlias = Callable[[int, int], object]


@dataclass(frozen=True, slots=True)
class Commit:
    """One call's changes, as the log has them. `call` is its text."""

    number: int
    time: datetime
    actor: str
    call: str
    diff: Diff

    @property
    def changes(self) -> list[Change]:
        """What it changed, in byte order of the paths."""
        return self.diff.changes


@dataclass(frozen=True, slots=True)
class Branch:
    """A branch and its latest commit, with the branch and the commit that it was forked from."""

    name: str
    head: int
    parent: str | None
    base: int | None


@dataclass(frozen=True, slots=True)
class Collected:
    """What a garbage collection deleted, and the bytes that the store took before and after it."""

    commits: int
    chunks: int
    size_before: int
    size_after: int


@dataclass(frozen=True, slots=True)
class Verified:
    """What was checked, and one line for each problem. A sound store has none."""

    branches: int
    versions: int
    chunks: int
    bytes: int
    problems: list[str]


@dataclass(frozen=True, slots=True)
class Transferred:
    """What an import or export copied. `skipped` has each file that an import left out, and what it is."""

    files: int
    directories: int
    links: int
    bytes: int
    skipped: list[tuple[Path, str]]


class Overlay:
    """The changes to one host folder that a branch holds. Get it from `Store.overlays`."""

    __slots__ = ("_native",)

    def __init__(self, native: _native.Overlay) -> None:
        self._native = native

    @property
    def path(self) -> str:
        """Where the folder is mounted in the tree."""
        return self._native.path()

    @property
    def folder(self) -> Path:
        """The folder on the host."""
        return self._native.folder()

    def on(self, folder: HostPath) -> "Overlay":
        """The same changes, for a folder that has moved or for a copy of it."""
        return Overlay(self._native.on(folder))

    def diff(self) -> Diff:
        """What the changes make of the folder as it is now."""
        return self._native.diff()

    def apply(self, *, force: bool = False) -> int:
        """Writes the changes to the folder, empties the overlay, and gives the number of paths written or removed.

        If the host has changed one of the files meanwhile, this raises `OverlayError` before it writes anything,
        unless `force` lets it overwrite them.
        """
        return self._native.apply(force)

    def discard(self, *, actor: str = "host") -> None:
        """Drops the changes, with a commit that can be undone."""
        self._native.discard(actor)

    def __repr__(self) -> str:
        return f"<Overlay of {str(self.folder)!r} at {self.path!r}>"


class Store:
    """One branch of a versioned tree. Any number of shells, threads and processes may share a store.

    Args:
        db: A file or a `postgres://` URL. Without one, or for `:memory:`, the store is in memory.
        create: Whether a store that does not exist is created.
        durability: What a commit survives: the death of the process, or a power cut.
        lock_timeout: How long to wait for another program's lock.
    """

    __slots__ = ("__weakref__", "_handle")

    def __init__(
        self,
        db: HostPath | None = None,
        *,
        create: bool = True,
        durability: Literal["process", "power"] = "process",
        lock_timeout: Seconds = 5,
    ) -> None:
        location = None if db == ":memory:" else db
        self._handle: _native.Store | None = _native.Store(location, create, durability, lock_timeout)

    @staticmethod
    def _of(native: _native.Store) -> "Store":
        store = Store.__new__(Store)
        store._handle = native
        return store

    @property
    def _native(self) -> _native.Store:
        if self._handle is None:
            raise StoreError("the store is closed")
        return self._handle

    @property
    def file(self) -> Path | None:
        """The absolute path of the store's file, if it has one."""
        return self._native.file()

    @property
    def branch_name(self) -> str:
        """The name of this branch."""
        return self._native.branch_name()

    @property
    def pinned_at(self) -> int | None:
        """The commit that was given to `at`, if this came from there."""
        return self._native.pinned_at()

    def head(self) -> int:
        """The number of the latest commit."""
        return self._native.head()

    def log(self, path: TreePath | None = None) -> Iterator[Commit]:
        """The commits, newest first; or those that changed an absolute path, which is followed through renames."""
        return self._native.log(path)

    def commit(self, number: int) -> Commit:
        """One commit of the log."""
        return self._native.commit(number)

    def at(self, commit: int) -> "Store":
        """This branch as it was after a commit. It can be read by a shell, exported, compared and forked."""
        return Store._of(self._native.at(commit))

    def diff(self, other: "Store") -> Diff:
        """What turns this tree into `other`. Either may be any branch, of any store, `at` any commit."""
        return self._native.diff(other._native)

    def undo(self, commit: int | None = None, *, actor: str = "host") -> Commit:
        """Takes a commit back, by default the last, with a new commit, which it gives. So a second undo redoes.

        Raises `StoreError`, which names the path, if that would lose a later change.
        """
        return self._native.undo(commit, actor)

    def branch(self, name: str) -> "Store":
        """Another branch of the same store."""
        return Store._of(self._native.branch(name))

    def fork(self, name: str) -> "Store":
        """Makes a branch that starts as this one is now, in constant time and space."""
        return Store._of(self._native.fork(name))

    def branches(self) -> list[Branch]:
        """The store's branches, oldest first."""
        return self._native.branches()

    def delete_branch(self, name: str) -> None:
        """Deletes a branch other than `main`, for good. Its forks are not affected."""
        self._native.delete_branch(name)

    def overlays(self) -> list[Overlay]:
        """The overlays that hold something on this branch."""
        return [Overlay(native) for native in self._native.overlays()]

    def apply_overlays(self) -> int:
        """Applies every overlay, or none unless all pass the check. Gives the number of paths written or removed."""
        return self._native.apply_overlays()

    def import_folder(
        self, folder: HostPath, path: TreePath, *, actor: str = "host", progress: Progress | None = None
    ) -> Transferred:
        """Copies a folder to an absolute path in the store, with modes, times and links, as one commit."""
        return _native.import_folder(self._native, folder, path, actor, progress)

    def export_folder(self, path: TreePath, folder: HostPath, *, progress: Progress | None = None) -> Transferred:
        """Copies the directory at an absolute path in the store to a folder, with modes, times and links."""
        return _native.export_folder(self._native, path, folder, progress)

    def gc(self, *, keep_for: Seconds | None = None, keep_last: int | None = None, margin: Seconds = 3600) -> Collected:
        """Forgets old commits on every branch, and frees their space.

        Args:
            keep_for: Keeps the commits that are younger than this: by default 30 days, or none with `keep_last`.
            keep_last: Keeps this many of the latest commits.
            margin: Keeps what a call that has run this long may need.
        """
        if keep_for is None:
            keep_for = timedelta(days=30 if keep_last is None else 0)
        return self._native.gc(keep_for, keep_last or 0, margin)

    def verify(self) -> Verified:
        """Checks the structure of the whole store and the hash of all its content."""
        return self._native.verify()

    def backup(self, file: HostPath) -> None:
        """Copies one moment of the whole store to a new file. Others may go on writing meanwhile."""
        self._native.backup(file)

    def copy_to(self, db: HostPath, *, progress: Progress | None = None) -> None:
        """Like `backup`, to a file or a `postgres://` URL where there is no store yet. A failure leaves nothing."""
        _native.copy_store(self._native, db, progress)

    def close(self) -> None:
        """Lets go of the database. It is closed once no shell, branch, result or diff that came from here is left."""
        self._handle = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        if self._handle is None:
            return "<Store, closed>"
        file = f" in {str(self.file)!r}" if self.file else ""
        pinned = "" if self.pinned_at is None else f" at commit {self.pinned_at}"
        return f"<Store{file}, branch {self.branch_name!r}{pinned}>"
