"""Warns of a file of the repository that a job's commands name, and that will not be in its work folder."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import filterfalse

from reconciler.manifests.document import KeyPath
from reconciler.manifests.layers import Origin
from reconciler.manifests.source import Source, Unreadable
from reconciler.model.job import FileSet, Work

_COMMENT = re.compile(r"(?:^|\s)#.*", re.MULTILINE)
_MOVES_AWAY = re.compile(r"(?<![\w./-])(?:cd|pushd)\s")
_WORD = re.compile(r"(?P<before>>\s*|(?<!\S)-m\s+)?(?P<word>[^\s\"'`;|&<>()=,]+)")
_NAMES_A_PATH = re.compile(r"[./]|-m\s")
_SHIPPED_COPY = re.compile(r"\$\{?RECONCILER_FILES\}?/")


class Unshipped:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._top: set[str] = set()
        """The names in the project's root, which rule out most words at no cost."""
        self._shipped: dict[str, set[str]] = {}
        self._harmless: dict[str, set[str]] = defaultdict(set)
        """By the digest of the files that are shipped, the words that name no other, wherever they stand."""
        with suppress(Unreadable):
            self._top = {entry.name for entry in source.entries(root)} if (root := source.find("")) else set()

    def warn(self, work: Work, files: FileSet, origin: Origin) -> None:
        if not (work.components or self._may_name_one(f"{work.setup} {work.run}", files)):
            return
        starts_among_files = not (work.workdir or (work.container and work.container.workdir))
        commands: list[tuple[KeyPath, str]] = [(("setup",), work.setup), (("run",), work.run)]
        commands += [(("components", index, "run"), part.run) for index, part in enumerate(work.components)]
        for key, text in commands:
            for path in _paths_in(text, starts_among_files and not _MOVES_AWAY.search(work.setup)):
                if self._is_left_behind(path, files) and path not in work.outputs.values():
                    message = f"`{key[-1]}` names `{path}`, a file of the repository that this job does not ship."
                    origin.faults.warn(origin.place(*key), message, "Add it to `files`.")

    def _may_name_one(self, commands: str, files: FileSet) -> bool:
        """The points of a matrix have most of their words in common, and each new word is costly to judge."""
        if not _NAMES_A_PATH.search(commands):
            return False
        harmless = self._harmless[files.digest]
        for word in filterfalse(harmless.__contains__, commands.split()):
            paths = (path for text in (word, f"-m {word}") for path in _paths_in(text, starts_among_files=True))
            if any(self._is_left_behind(path, files) for path in paths):
                return True
            harmless.add(word)
        return False

    def _is_left_behind(self, path: str, files: FileSet) -> bool:
        if path.partition("/")[0] not in self._top:
            return False
        if files.digest not in self._shipped:
            self._shipped[files.digest] = {file.path for file in files.files}
        entry = None if path in self._shipped[files.digest] else self._source.find(path)
        return entry is not None and entry.kind == "file" and not self._source.ignores(entry)


def _paths_in(commands: str, starts_among_files: bool) -> Iterator[str]:
    """What may be a path from the project's root. After a `cd` nobody knows, and what follows `>` is written."""
    commands = _COMMENT.sub("", commands)
    moved = _MOVES_AWAY.search(commands)
    for found in _WORD.finditer(commands):
        before, word = found["before"] or "", found["word"]
        is_here = starts_among_files and not (moved and moved.start() < found.start())
        if copy := _SHIPPED_COPY.match(word):
            yield posixpath.normpath(word[copy.end() :])
        elif is_here and before.startswith("-m"):
            yield from (word.replace(".", "/") + ending for ending in (".py", "/__main__.py"))
        elif is_here and not before and ("." in word or "/" in word):
            yield posixpath.normpath(word)
