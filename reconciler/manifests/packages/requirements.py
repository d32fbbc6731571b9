"""Reads a `requirements.txt`: just enough to know which files it brings, and to leave the project's own code out."""

import posixpath
import re
from collections.abc import Iterator

from reconciler.manifests import limits
from reconciler.manifests.faults import Place
from reconciler.manifests.files import PATH_FIX, inside
from reconciler.manifests.packages.reading import NAME, Reading, normal_name
from reconciler.manifests.source import Unreadable

_COMMENT = re.compile(r"(^|\s)#.*")
_OPTION = re.compile(r"(-[a-z]|--[a-z-]+)[\s=]*(.*)")
_VARIABLE = re.compile(r"\$\{([A-Z0-9_]+)\}")
_RELATIVE_URL = re.compile(r"^file:(?!/)")
_ARCHIVES = (".whl", ".tar.gz", ".zip")
_LOCAL = re.compile(r"(?:[\w.-]+\s*@\s*)?(?:file:)?(?P<path>[^\s\[;:$@]+)(?:\[(?P<extras>[^]]*)\])?(?:\s.*|;.*)?")


def read_requirements(reading: Reading) -> None:
    reading.words["kind"] = "requirements"
    reading.note_python()
    Requirements(reading, start="").read(reading.path)
    if not reading.content(reading.path).strip():
        reading.faults.warn(Place(reading.path), "This file is empty, so jobs get a bare Python.", "List the packages.")


class Requirements:
    def __init__(self, reading: Reading, start: str) -> None:
        """`start` is the folder in which the installer runs."""
        self._reading, self._start = reading, start
        self._chain: list[str] = []
        self._seen: set[str] = set()

    def read(self, path: str) -> None:
        if path in self._chain or len(self._chain) > limits.NESTING:
            raise Unreadable("includes itself")
        if path in self._seen:
            return
        self._seen.add(path)
        self._chain.append(path)
        lines = [
            kept for number, line in _lines(self._reading.text(path)) for kept in self.sift(line, Place(path, number))
        ]
        self._reading.keep(path, "".join(f"{line}\n" for line in lines), lines)
        self._chain.pop()

    def sift(self, line: str, place: Place) -> list[str]:
        """What the installer is given for this line."""
        self._reading.named.update(_VARIABLE.findall(line))
        option = _OPTION.fullmatch(line)
        try:
            if option and option[1] not in ("-e", "--editable"):
                value = _RELATIVE_URL.sub("", option[2])
                self._option(option[1], value, posixpath.dirname(place.file))
                return [line if value == option[2] else f"{option[1]} {value}"]
            if local := _local(option[2] if option else line, is_editable=bool(option)):
                return self._of_repository(local, line, place)
        except Unreadable as error:
            self._reading.faults.error(place, f"`{line}` {error}.", PATH_FIX)
            return []
        if (
            option and "://" in line
        ):  # uv refuses an editable URL, and pip would leave its code outside the environment.
            line = option[2]
        self._note(line)
        return [line]

    def _option(self, name: str, value: str, beside: str) -> None:
        is_in_repository = not re.search(r"^[/~]|[:$]", value)
        if name in ("-r", "--requirement", "-c", "--constraint") and is_in_repository:
            self.read(inside(posixpath.join(beside, value)))
        elif name in ("-f", "--find-links") and is_in_repository:
            near = posixpath.join(beside, value)
            self._reading.keep_whole(near if self._reading.has(near) else posixpath.join(self._start, value))
        elif name in ("-i", "--index-url"):
            self._reading.words["own_index"] = "1"

    def _of_repository(self, local: re.Match[str], line: str, place: Place) -> list[str]:
        path = inside(posixpath.join(self._start, local["path"]))
        if path.endswith(_ARCHIVES):
            self._reading.keep_whole(path)
            self._reading.versions[posixpath.basename(path)] = "file"
            return [line]
        if not self._reading.has(path):
            raise Unreadable("does not exist")
        self._reading.add_own_code(path)
        needed = self._dependencies(path, re.findall(r"[\w.-]+", local["extras"] or ""))
        if needed is None:
            message = f"What `{line}` depends on is not installed, as no pyproject.toml lists it."
            self._reading.faults.warn(place, message, "List those packages here.")
        for each in needed or ():
            self._note(each)
        return needed or []

    def _dependencies(self, folder: str, extras: list[str]) -> list[str] | None:
        path = posixpath.join(folder, "pyproject.toml")
        project = self._reading.toml(path)[1].get("project") if self._reading.has(path) else None
        try:
            if project is None or "dependencies" in project.get("dynamic", ()):
                return None
            optional = (each for extra in extras for each in project["optional-dependencies"][extra])
            return [each.strip() for each in (*project.get("dependencies", ()), *optional)]
        except (KeyError, TypeError, AttributeError):
            raise Unreadable(f"asks for dependencies that `{path}` does not list") from None

    def _note(self, requirement: str) -> None:
        if name := NAME.match(requirement):
            wanted = requirement[name.end() :].partition(" --")[0].strip().removeprefix("==").strip()
            is_url = wanted.startswith((":", "+"))
            self._reading.versions[requirement if is_url else normal_name(name[0])] = (
                "any" if is_url else wanted or "any"
            )


def _local(requirement: str, is_editable: bool) -> re.Match[str] | None:
    """If it names a path of the repository. An absolute one is the cluster's."""
    found = _LOCAL.fullmatch(requirement)
    if not found or found["path"].startswith(("/", "~")):
        return None
    path = found["path"]
    is_path = is_editable or path.startswith(".") or "/" in path or path.endswith(_ARCHIVES)
    return found if is_path else None


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Each with the number of the line on which it begins, joined and without comments."""
    words: list[str] = []
    for number, line in enumerate([*text.split("\n"), ""], 1):
        line = _COMMENT.sub("", line).strip()
        words.append(line.removesuffix("\\").strip())
        if not line.endswith("\\"):
            if any(words):
                yield number - len(words) + 1, " ".join(filter(None, words))
            words = []
