"""What this package needs from a folder or a commit."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, Protocol

from reconciler.model.job import File


class Unreadable(Exception):
    """Its text completes a sentence about a path: "does not exist"."""


class Entry(NamedTuple):
    path: str
    """From the project's root, as it was asked for."""
    kind: Literal["file", "folder", "broken"]
    location: str
    """Where the entry itself is, once the links among its parents are followed."""
    target: str
    """Where its content is, which differs from `location` for a link."""
    problem: str = ""
    """Why it is broken."""

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


class Source(Protocol):
    """A project's files. It shows nothing of `.git` and nothing outside the root, whatever links lead there."""

    def find(self, path: str) -> Entry | None: ...

    def entries(self, folder: Entry) -> list[Entry]:
        """Sorted by name. Raises Unreadable."""

    def ignores(self, entry: Entry) -> bool:
        """Whether git ignores it."""

    def read(self, file: Entry, limit: int) -> bytes:
        """Raises Unreadable, also for more than `limit` bytes."""

    def pieces(self, file: Entry) -> Iterator[bytes]:
        """The content of a file that has been described, however large. Raises Unreadable."""

    def describe(self, file: Entry) -> File:
        """Hashes each file only once. Raises Unreadable."""


def walk(source: Source, folder: Entry, *, hidden: bool, ignored: bool) -> Iterator[Entry]:
    """Everything below `folder`. A folder that cannot be listed, or that holds itself, comes as a broken entry."""
    pending: list[tuple[Entry, tuple[str, ...]]] = [(folder, (folder.target,))]
    while pending:
        folder, ancestors = pending.pop()
        try:
            entries = source.entries(folder)
        except Unreadable as error:
            yield Entry(folder.path, "broken", folder.location, folder.target, str(error))
            continue
        for entry in entries:
            if (not hidden and entry.name.startswith(".")) or (not ignored and source.ignores(entry)):
                continue
            if entry.kind == "folder" and entry.target in ancestors:
                yield Entry(entry.path, "broken", entry.location, entry.target, "is a link to a folder that holds it")
                continue
            yield entry
            if entry.kind == "folder":
                pending.append((entry, (*ancestors, entry.target)))
