"""What a folder and a commit have in common: paths, and links that must stay inside the root."""

import hashlib
import posixpath
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Literal

from reconciler.manifests.source import Entry, Unreadable
from reconciler.model.job import File

Kind = Literal["file", "folder", "link", "special", "absent"]
"""`absent` is in the repository but not here: a submodule that was not fetched, or what a sparse checkout omits."""

_ROOT = Entry("", "folder", "", "")
_LONGEST_CHAIN = 16
_POINTERS = {
    b"version https://git-lfs.github.com/spec/v1": "is only a Git LFS pointer (`git lfs pull` fetches the file)",
    b"/annex/objects/": "is only a git-annex pointer (`git annex get` fetches the file)",
}
LARGEST_POINTER = 1024
_PROBLEMS = {
    "special": "is neither a file nor a folder",
    "absent": "is in the repository but not checked out (a submodule, or a sparse checkout)",
}


class Tree(ABC):
    """Implements `Source`. The abstract methods take paths without links."""

    def __init__(self) -> None:
        self._listings: dict[str, Mapping[str, Kind]] = {}
        self._digests: dict[str, tuple[str, int, bool]] = {}

    @abstractmethod
    def _list(self, folder: str) -> Mapping[str, Kind]: ...

    @abstractmethod
    def _link(self, path: str) -> str:
        """Where a link points, from the root."""

    @abstractmethod
    def _is_ignored(self, path: str) -> bool: ...

    @abstractmethod
    def _read(self, path: str, limit: int) -> bytes:
        """Raises Unreadable, by `too_large` for more than `limit` bytes."""

    @abstractmethod
    def _pieces(self, path: str) -> Iterator[bytes]:
        """Raises Unreadable."""

    @abstractmethod
    def _is_executable(self, path: str) -> bool: ...

    def find(self, path: str, _links: int = 0) -> Entry | None:
        entry = _ROOT
        for name in filter(None, path.split("/")):
            if entry.kind == "broken":
                return Entry(
                    path, "broken", entry.location, entry.target, f"is in `{entry.path}`, which {entry.problem}"
                )
            try:
                if entry.kind == "file" or name not in self._listing(entry.target):
                    return None
            except Unreadable as error:
                return Entry(path, "broken", entry.location, entry.target, f"is in a folder that {error}")
            entry = self._child(entry, name, _links)
        return entry

    def entries(self, folder: Entry) -> list[Entry]:
        return [self._child(folder, name, 0) for name in sorted(self._listing(folder.target))]

    def ignores(self, entry: Entry) -> bool:
        return self._is_ignored(entry.location)

    def read(self, file: Entry, limit: int) -> bytes:
        return whole(self._read(file.target, limit))

    def pieces(self, file: Entry) -> Iterator[bytes]:
        return self._pieces(file.target)

    def describe(self, file: Entry) -> File:
        if file.target not in self._digests:
            _, size, _ = digest = self._digest(file.target)
            if size <= LARGEST_POINTER:
                self.read(file, size)
            self._digests[file.target] = digest
        return File(file.path, *self._digests[file.target])

    def _digest(self, path: str) -> tuple[str, int, bool]:
        digest, size = hashlib.sha256(), 0
        for piece in self._pieces(path):
            digest.update(piece)
            size += len(piece)
        return digest.hexdigest(), size, self._is_executable(path)

    def _listing(self, folder: str) -> Mapping[str, Kind]:
        if folder not in self._listings:
            self._listings[folder] = {name: kind for name, kind in self._list(folder).items() if name.lower() != ".git"}
        return self._listings[folder]

    def _child(self, folder: Entry, name: str, links: int) -> Entry:
        path = f"{folder.path}/{name}" if folder.path else name
        location = f"{folder.target}/{name}" if folder.target else name
        kind = self._listing(folder.target)[name]
        if kind == "file" or kind == "folder":
            return Entry(path, kind, location, location)
        try:
            if kind != "link":
                raise Unreadable(_PROBLEMS[kind])
            target = self._follow(location, links)
        except Unreadable as error:
            return Entry(path, "broken", location, location, str(error))
        return Entry(path, target.kind, location, target.target, target.problem)

    def _follow(self, link: str, links: int) -> Entry:
        if links > _LONGEST_CHAIN:
            raise Unreadable("is a link that leads round in a circle")
        path = posixpath.normpath(self._link(link))
        if path.startswith("/") or path.split("/")[0] == "..":
            raise Unreadable("is a link that leaves the project")
        if (target := self.find("" if path == "." else path, links + 1)) is None:
            raise Unreadable("is a link to nothing in the project")
        if target.path and target.kind != "broken" and self.ignores(target):
            raise Unreadable("is a link to something that git ignores")
        return target


def whole(content: bytes) -> bytes:
    """A clone without the large files has a few lines in the place of each, which would pass for a table or a model."""
    for start, problem in _POINTERS.items() if len(content) <= LARGEST_POINTER else ():
        if content.startswith(start):
            raise Unreadable(problem)
    return content


def too_large(limit: int) -> Unreadable:
    return Unreadable(f"is larger than the limit of {limit >> 20} MiB")
