"""The project's folder as one commit has it. Nothing is checked out, so no filter or hook runs."""

import io
import os
import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from reconciler.manifests.source import Unreadable
from reconciler.source.tree import Kind, Tree, too_large
from reconciler.transport.git import Git

_SMALL = 64 << 10
_READ_AHEAD = 16 << 20


@dataclass(frozen=True, slots=True)
class _Blob:
    git: Git
    name: str
    size: int
    executable: bool


class Commit(Tree):
    def __init__(self, git: Git, commit: str) -> None:
        super().__init__()
        self.name = commit
        self._folders: defaultdict[str, dict[str, Kind]] = defaultdict(dict)
        self._blobs: dict[str, _Blob] = {}
        self._contents: dict[str, bytes] = {}
        self._add(git, commit, "")

    def _add(self, git: Git, commit: str, prefix: str) -> None:
        for row in os.fsdecode(git.output("ls-tree", "-r", "-z", "--long", commit)).split("\0")[:-1]:
            details, _, relative = row.partition("\t")
            mode, sort, name, size = details.split()
            path = prefix + relative
            kind: Kind = "link" if mode == "120000" else "file"
            if sort == "blob":
                self._blobs[path] = _Blob(git, name, int(size), mode == "100755")
            elif (inner := Git(git.folder / relative)).folder.joinpath(".git").exists() and _has(inner, name):
                kind = "folder"
                self._add(inner, name, f"{path}/")
            else:
                kind = "absent"
            while path:
                path, _, child = path.rpartition("/")
                self._folders[path][child], kind = kind, "folder"

    def _list(self, folder: str) -> Mapping[str, Kind]:
        return self._folders[folder]

    def _link(self, path: str) -> str:
        return posixpath.join(posixpath.dirname(path), os.fsdecode(self._read(path, _SMALL)))

    def _is_ignored(self, path: str) -> bool:
        return False

    def _read(self, path: str, limit: int) -> bytes:
        blob = self._blobs[path]
        if blob.size > limit:
            raise too_large(limit)
        if blob.name not in self._contents:
            self._fetch(path)
        return self._contents[blob.name] if blob.size <= _SMALL else self._contents.pop(blob.name)

    def _pieces(self, path: str) -> Iterator[bytes]:
        blob, size = self._blobs[path], 0
        for piece in [self._read(path, _SMALL)] if blob.size <= _SMALL else blob.git.blob(blob.name):
            size += len(piece)
            yield piece
        if size != blob.size:
            raise Unreadable("is missing from this clone")

    def _is_executable(self, path: str) -> bool:
        return self._blobs[path].executable

    def _fetch(self, path: str) -> None:
        """Fetches its small neighbours too: a process per manifest would take a minute for ten thousand."""
        wanted = self._blobs[path]
        top = path[: path.find("/") + 1]
        names, room = {wanted.name}, _READ_AHEAD
        for other, blob in self._blobs.items() if top and wanted.size <= _SMALL else ():
            is_near = other.startswith(top) and blob.git is wanted.git
            if is_near and blob.size <= min(_SMALL, room) and blob.name not in self._contents:
                names.add(blob.name)
                room -= blob.size
        reply = io.BytesIO(wanted.git.output("cat-file", "--batch", stdin="\n".join([*names, ""]).encode()))
        while heading := reply.readline().split():
            if len(heading) == 3:
                self._contents[heading[0].decode()] = reply.read(int(heading[2]))
                reply.readline()
        if wanted.name not in self._contents:
            raise Unreadable("is missing from this clone")


def _has(git: Git, commit: str) -> bool:
    return git.run("cat-file", "-e", commit).ok
