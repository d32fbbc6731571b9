"""What is gathered while a file of packages is read, and the `Packages` that it comes to."""

import hashlib
import json
import posixpath
import re
import shlex
import tomllib
from collections.abc import Mapping
from dataclasses import replace

from reconciler.manifests import limits
from reconciler.manifests.document import Values
from reconciler.manifests.faults import Place
from reconciler.manifests.files import inside, read_file
from reconciler.manifests.layers import Origin
from reconciler.manifests.source import Source, Unreadable, walk
from reconciler.manifests.text import read_text, tidy
from reconciler.model.packages import Packages, choosing_content

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")


class Reading:
    """Its methods take paths from the project's root, and raise Unreadable."""

    def __init__(self, source: Source, origin: Origin, path: str) -> None:
        self.source, self.origin, self.faults = source, origin, origin.faults
        self.path, self.folder = path, posixpath.dirname(path)
        self.versions: dict[str, str] = {}
        self.words: dict[str, str] = {"file": path}
        self.lists: dict[str, list[str]] = {}
        """With `words`, the variables that tell the build what to do."""
        self.named: set[str] = set()
        """The variables that the installer will fill in."""
        self._files: dict[str, bytes] = {}
        self._meanings: dict[str, object] = {}

    def has(self, path: str) -> bool:
        entry = self.source.find(inside(path))
        return entry is not None and not (entry.path and self.source.ignores(entry))

    def content(self, path: str) -> bytes:
        return read_file(self.source, path, limits.PACKAGES_BYTES)

    def text(self, path: str) -> str:
        """Empty after a fault."""
        text = read_text(path, self.content(path), self.faults)
        return (text and tidy(path, text, self.faults)) or ""

    def toml(self, path: str) -> tuple[str, Values]:
        text = self.text(path)
        try:
            return text, tomllib.loads(text)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            line = re.search(r"at line (\d+)", str(error))
            self.faults.error(
                Place(path, int(line[1]) if line else 1), f"This is not valid TOML: {error}.", "Repair it."
            )
            return "", {}

    def keep(self, path: str, text: str, meaning: object) -> None:
        """Gives the build a file. Only a change of its `meaning` makes another environment."""
        self._files[path], self._meanings[path] = text.encode(), meaning

    def keep_whole(self, path: str) -> None:
        """A wheel, or a folder of them."""
        entry = self.source.find(inside(path))
        below = walk(self.source, entry, hidden=False, ignored=False) if entry and entry.kind == "folder" else None
        for each in [inside(path)] if below is None else [each.path for each in below if each.kind != "folder"]:
            self._files[each] = self.content(each)
            self._meanings[each] = hashlib.sha256(self._files[each]).hexdigest()
            if sum(map(len, self._files.values())) > limits.PACKAGES_BYTES:
                raise Unreadable(f"brings the files of `packages` past the limit of {limits.PACKAGES_BYTES >> 20} MiB")

    def add(self, name: str, word: str) -> None:
        if word not in self.lists.setdefault(name, []):
            self.lists[name].append(word)

    def add_own_code(self, folder: str) -> None:
        """A package of the repository is not installed. Jobs import it from their `files`."""
        folder = inside(folder)
        source = posixpath.join(folder, "src")
        self.add("own_code", source if self.has(source) else folder or ".")

    def note_python(self) -> None:
        """The nearest `.python-version`, as uv would find it."""
        folder = self.folder
        while not self.has(path := posixpath.join(folder, ".python-version")):
            if not folder:
                return
            folder = posixpath.dirname(folder)
        if lines := [line.strip() for line in self.text(path).splitlines() if line.strip()[:1] not in ("", "#")]:
            self.words["python"] = self.versions["python"] = lines[0]

    def packages(self) -> Packages:
        lists = {name: words for name, words in self.lists.items() if words}
        meaning = json.dumps([self.words, lists, self._meanings], sort_keys=True, default=str)
        lines = [f"{name}={shlex.quote(word)}\n" for name, word in self.words.items()]
        lines += [f"{name}=({shlex.join(words)})\n" for name, words in lists.items()]
        sources = {"settings.sh": "".join(lines).encode()} | {
            f"tree/{path}": each for path, each in self._files.items()
        }
        return Packages(self.path, _digest(meaning), sources, self.versions, frozenset(self.named))


def with_variables(packages: Packages, variables: Mapping[str, str]) -> Packages:
    """Jobs that tell the installer different things must not share an environment."""
    if not (chosen := choosing_content(variables, packages)):
        return packages
    line = f"for_installer=({shlex.join(chosen)})\n"
    sources = {**packages.sources, "settings.sh": packages.sources["settings.sh"] + line.encode()}
    return replace(packages, digest=_digest(packages.digest + line), sources=sources)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def normal_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
