"""The working tree, committed or not, in git or not."""

import os
import re
import shutil
import stat
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path

from reconciler.manifests.source import Entry, Unreadable
from reconciler.model.job import File
from reconciler.source.tree import Kind, Tree, too_large
from reconciler.transport.git import Git

_SUBMODULE = "160000"
_PIECE = 1 << 18
_STORED_WITH_LF = "i/lf", "i/none", "i/"
_MANIFEST = re.compile(r"jobs/.*\.ya?ml", re.IGNORECASE)


class Folder(Tree):
    """An `unreviewed` one is a pull request's, which must not name a file that CI has put beside its own."""

    def __init__(self, root: Path, git: Git | None, *, unreviewed: bool = False) -> None:
        super().__init__()
        self._root, self._git, self._unreviewed = os.path.realpath(root), git, unreviewed
        self._used: set[str] = set()

    def read(self, file: Entry, limit: int) -> bytes:
        self._use(file)
        return super().read(file, limit)

    def describe(self, file: Entry) -> File:
        self._use(file)
        return super().describe(file)

    def has_untracked(self, besides: Iterable[str] = ()) -> bool:
        """Whether git lacks a file that was read, or one of `besides`. Others are no part of the project."""
        return not all(map(self._is_tracked, {*self._used, *besides}))

    def _use(self, file: Entry) -> None:
        self._used.update((file.location, file.target))
        if self._unreviewed and not self._is_tracked(file.target) and not _MANIFEST.fullmatch(file.target):
            raise Unreadable("is not tracked by git, and with --config-from only tracked files are read")

    def _is_tracked(self, path: str) -> bool:
        return path in self._tracked or path in self._tracked_in_submodules

    @cached_property
    def _index(self) -> list[str]:
        return _rows(self._git, "-t", "--stage") if self._git else []

    @cached_property
    def _tracked(self) -> set[str]:
        return {row.partition("\t")[2] for row in self._index}

    @cached_property
    def _tracked_in_submodules(self) -> set[str]:
        has_any = any(row[2:8] == _SUBMODULE for row in self._index)
        return set(_rows(self._git, "--recurse-submodules")) if self._git and has_any else set()

    def _list(self, folder: str) -> Mapping[str, Kind]:
        try:
            with os.scandir(f"{self._root}/{folder}") as entries:
                return {entry.name: _kind(entry) for entry in entries} | self._absent.get(folder, {})
        except OSError as error:
            raise _unreadable(error) from None

    def _link(self, path: str) -> str:
        return os.path.relpath(os.path.realpath(f"{self._root}/{path}"), self._root)

    def _is_ignored(self, path: str) -> bool:
        return self._unignored is not None and path not in self._unignored

    def _read(self, path: str, limit: int) -> bytes:
        try:
            with open(f"{self._root}/{path}", "rb", buffering=0) as file:
                if os.fstat(file.fileno()).st_size > 2 * limit:  # Carriage returns at most double it.
                    raise too_large(limit)
                content = file.readall()
        except OSError as error:
            raise _unreadable(error) from None
        if b"\r\n" in content and path in self._converted:
            content = content.replace(b"\r\n", b"\n")
        if len(content) > limit:
            raise too_large(limit)
        return content

    def _pieces(self, path: str) -> Iterator[bytes]:
        try:
            with open(f"{self._root}/{path}", "rb") as file:
                is_text = True  # To say which files it converts, git reads them all. It converts none with a NUL.
                while piece := file.read(_PIECE):
                    if piece.endswith(b"\r") and file.peek(1).startswith(b"\n"):
                        piece += file.read(1)
                    is_text = is_text and b"\0" not in piece
                    converts = is_text and b"\r\n" in piece and path in self._converted
                    yield piece.replace(b"\r\n", b"\n") if converts else piece
        except OSError as error:
            raise _unreadable(error) from None

    def _is_executable(self, path: str) -> bool:
        try:
            return bool(os.stat(f"{self._root}/{path}").st_mode & stat.S_IXUSR)
        except OSError as error:
            raise _unreadable(error) from None

    @cached_property
    def _converted(self) -> set[str]:
        """The files that have CRLF only in this checkout. They are read as git stores them."""
        if not self._git:
            return set()
        is_auto = self._git.run("config", "--type=bool-or-str", "core.autocrlf").text in ("true", "input")
        converted = set()
        for row in _rows(self._git, "--eol", "--cached", "--others", "--exclude-standard"):
            details, _, path = row.partition("\t")
            stored, here, attributes = details.split(maxsplit=2)
            is_text = attributes.startswith("attr/text") or (is_auto and attributes.strip() == "attr/")
            if is_text and "eol=crlf" not in attributes and stored in _STORED_WITH_LF and here != "w/-text":
                converted.add(path)
        return converted

    @cached_property
    def _absent(self) -> dict[str, dict[str, Kind]]:
        """By folder, what git has left out of the working tree. It would otherwise look removed."""
        absent: dict[str, dict[str, Kind]] = {}
        for row in self._index:
            if row.startswith("S") or row[2:8] == _SUBMODULE:
                path = row.partition("\t")[2]
                if not os.path.lexists(f"{self._root}/{path}" + ("/.git" if row[2:8] == _SUBMODULE else "")):
                    while (folder := os.path.dirname(path)) and not os.path.isdir(f"{self._root}/{folder}"):
                        path = folder
                    absent.setdefault(folder, {})[os.path.basename(path)] = "absent"
        return absent

    @cached_property
    def _unignored(self) -> set[str] | None:
        """Every file that git does not ignore, and the folders that hold one. None where there is no git to ask."""
        if self._git:
            return _with_folders(_visible(self._git))
        if not shutil.which("git"):
            return None
        import tempfile

        with tempfile.TemporaryDirectory() as scratch:  # A .gitignore counts even before `git init`.
            Git(Path(scratch)).output("init", "--quiet", "--template=")
            git = Git(Path(self._root), {"GIT_DIR": f"{scratch}/.git", "GIT_WORK_TREE": self._root})
            return _with_folders(_visible(git))


def _visible(git: Git) -> Iterator[str]:
    for row in _rows(git, "--cached", "--others", "--exclude-standard"):
        path = row.rstrip("/")
        yield path
        inner = f"{git.folder}/{path}"
        if os.path.exists(f"{inner}/.git") and not os.path.islink(inner):  # A submodule, or a repository of its own.
            yield from (f"{path}/{below}" for below in _visible(Git(Path(inner))))


def _rows(git: Git, *arguments: str) -> list[str]:
    return os.fsdecode(git.output("ls-files", "-z", *arguments)).split("\0")[:-1]


def _with_folders(paths: Iterator[str]) -> set[str]:
    found = {""}
    for path in paths:
        while path not in found:
            found.add(path)
            path = path.rpartition("/")[0]
    return found


def _kind(entry: os.DirEntry[str]) -> Kind:
    if entry.is_symlink():
        return "link"
    if entry.is_file():
        return "file"
    return "folder" if entry.is_dir() else "special"


def _unreadable(error: OSError) -> Unreadable:
    return Unreadable(f"cannot be read ({error.strerror})")
