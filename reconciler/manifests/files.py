"""The repository's files that a manifest names: never outside the root, never what git ignores."""

import hashlib
import json
import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from reconciler.manifests.layers import Origin
from reconciler.manifests.source import Entry, Source, Unreadable, walk
from reconciler.model.job import File, FileSet

PATH_FIX = "Paths start at the project's root, where reconciler.yaml is."
_WILDCARD = re.compile(r"[*?\[]")


def inside(path: str) -> str:
    """The one spelling of a path of the project; empty for the root. Raises Unreadable."""
    normal = posixpath.normpath(path)
    if normal.startswith(("/", "~/")) or normal.split("/")[0] == "..":
        raise Unreadable("lies outside the project")
    if ".git" in normal.lower().split("/"):
        raise Unreadable("belongs to git itself")
    return "" if normal == "." else normal


def read_file(source: Source, path: str, limit: int, *, even_ignored: bool = False) -> bytes:
    """Raises Unreadable."""
    if (entry := source.find(inside(path))) is None:
        raise Unreadable("does not exist" + (" (write paths with `/`)" if "\\" in path else ""))
    if entry.kind != "file":
        raise Unreadable(entry.problem or "is a folder")
    if not even_ignored and source.ignores(entry):
        raise Unreadable("is ignored by git")
    return source.read(entry, limit)


class Shipper:
    """Matches `files`, once per pattern and once per list, however many jobs repeat them."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._matches: dict[str, list[File]] = {}
        self._sets: dict[tuple[str, ...], FileSet] = {(): FileSet()}

    def ship(self, written: list[str], origin: Origin) -> tuple[tuple[str, ...], FileSet]:
        """The patterns in their one spelling and order, and what they match."""
        found = set()
        for index, text in enumerate(written):
            try:
                pattern = inside(text)
                if pattern not in self._matches:
                    self._matches[pattern] = self._match(pattern)
                found.add(pattern)
            except Unreadable as error:
                origin.error(("files", index), f"`{text}` {error}.", PATH_FIX)
        patterns = tuple(sorted(found))
        if patterns not in self._sets:
            by_path = {file.path: file for pattern in patterns for file in self._matches[pattern]}
            files = tuple(by_path[path] for path in sorted(by_path))
            listing = json.dumps([(file.path, file.sha256, file.executable) for file in files])
            self._sets[patterns] = FileSet(hashlib.sha256(listing.encode()).hexdigest(), files)
        return patterns, self._sets[patterns]

    def _match(self, pattern: str) -> list[File]:
        source = self._source
        literal = source.find(pattern)
        if literal and pattern and source.ignores(literal):
            raise Unreadable("is ignored by git, or holds nothing else")
        files = [self._describe(entry) for entry in self._expand([literal] if literal else self._glob(pattern))]
        if not files:
            raise Unreadable("matches no file that git does not ignore")
        return files

    def _glob(self, pattern: str) -> list[Entry]:
        """As in a shell with globstar: `**` crosses folders, and a wildcard skips hidden names."""
        source = self._source
        found = [root] if (root := source.find("")) else []
        for step in pattern.split("/"):
            folders = [entry for entry in found if entry.kind == "folder"]
            if step == "**":
                below = (entry for folder in folders for entry in walk(source, folder, hidden=False, ignored=False))
                found = list(dict.fromkeys([*folders, *below]))
            else:
                found = [
                    entry
                    for folder in folders
                    for entry in source.entries(folder)
                    if _fits(entry.name, step) and not source.ignores(entry)
                ]
        return found

    def _expand(self, entries: list[Entry]) -> Iterator[Entry]:
        for entry in entries:
            below = walk(self._source, entry, hidden=True, ignored=False) if entry.kind == "folder" else [entry]
            yield from (each for each in below if each.kind != "folder")

    def _describe(self, entry: Entry) -> File:
        try:
            if entry.kind == "broken":
                raise Unreadable(entry.problem)
            if re.search(r"[\x00-\x1f\ud800-\udfff]", entry.path):
                raise Unreadable("has a control character or bytes that are not UTF-8 in its name")
            return self._source.describe(entry)
        except Unreadable as error:
            raise Unreadable(f"cannot be shipped: `{entry.path}` {error}") from None


def _fits(name: str, step: str) -> bool:
    if name == step or not _WILDCARD.search(step):
        return name == step
    return fnmatchcase(name, step) and (step.startswith(".") or not name.startswith("."))
