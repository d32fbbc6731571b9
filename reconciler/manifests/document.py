"""Reads YAML as typed: every scalar is its text, or None for null.

Values are built from the parser's events. That keeps `12:00:00`, `010` and `no` intact, shows repeated keys, and stops
at the limits before they cost anything. Positions are worked out only for a file that has a fault.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import yaml

from reconciler.manifests import limits
from reconciler.manifests.faults import Faults, Place
from reconciler.manifests.text import place_of, read_text, tidy

Values = dict[str, Any]
KeyPath = tuple[str | int, ...]
_Marks = dict[tuple[KeyPath, bool], Place]

_Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = frozenset(("", "~", "null", "Null", "NULL"))
_STANDARD_TAGS = frozenset(f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "map", "seq"))
_TOO_DEEP = f"Nesting passes the limit of {limits.NESTING} levels.", "Flatten it."
_FOLDER_KEYS = ("workdir", "root", "work_root", "chdir")
_PASTED_SPACE = re.compile(r"^ *(?:-|[\w-]+:)?\xa0", re.MULTILINE)
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")


@dataclass
class _File:
    name: str
    text: str

    @cached_property
    def marks(self) -> _Marks:
        marks: _Marks = {}
        _Builder(self, Faults(), marks).documents()
        return marks


@dataclass(frozen=True, slots=True)
class Document:
    """A map in a file: a whole document, or a part of one."""

    values: Values
    line: int
    _file: _File
    _path: KeyPath

    @property
    def file(self) -> str:
        return self._file.name

    def part(self, *path: str | int) -> "Document":
        values: Any = self.values
        for step in path:
            values = (values.get(step) if isinstance(values, dict) else values[step]) or {}
        return Document(values, self.line, self._file, (*self._path, *path))

    def written_keys(self) -> dict[str, Place]:
        """Those that stand in this very map, in order, and come by no alias or `<<`."""
        marks = self._file.marks.items()
        return {str(path[-1]): place for (path, is_key), place in marks if is_key and path[:-1] == self._path}

    def place(self, *path: str | int, key: bool = False) -> Place:
        """Where a value or its key is written, or else the nearest thing that holds it."""
        full = (*self._path, *path)
        marks = self._file.marks
        return next(
            (marks[full[:length], key] for length in range(len(full), 0, -1) if (full[:length], key) in marks),
            Place(self.file, self.line),
        )


def read_documents(name: str, content: bytes, faults: Faults) -> list[Document] | None:
    """The file's documents, of which there is at least one, or None after reporting why it cannot be read."""
    if (text := read_text(name, content, faults)) is None or (text := tidy(name, text, faults)) is None:
        return None
    if found := _FORBIDDEN.search(text):
        message = f"The control character U+{ord(found[0]):04X} is not allowed."
        faults.error(place_of(name, text, found.start()), message, "Delete it, and save the file as UTF-8.")
        return None
    if "\xa0" in text and (found := _PASTED_SPACE.search(text)):
        message = "This is a no-break space (U+00A0), which YAML takes for text."
        faults.error(place_of(name, text, found.end() - 1), message, "Replace it with an ordinary space.")
        return None
    try:
        documents = _Builder(_File(name, text), faults).documents()
    except _Stop as stop:
        faults.error(*stop.args)
    except yaml.MarkedYAMLError as error:
        faults.error(*_explain(name, text, error))
    except UnicodeDecodeError:
        faults.error(Place(name), "A YAML tag is not valid UTF-8.", "Quote values that start with `!`.")
    else:
        if documents:
            return documents
        faults.error(Place(name), "The file is empty, or holds only comments.", "Fill it in, or delete the file.")
    return None


class _Stop(Exception):
    """A place, a message and a fix, for a fault after which the file cannot be read on."""


class _Builder:
    def __init__(self, file: _File, faults: Faults, marks: _Marks | None = None) -> None:
        self._file, self._faults, self._marks = file, faults, marks
        self._next = _Parser(file.text).get_event
        self._anchors: dict[str, tuple[Any, int, int, int]] = {}
        self._values = self._bytes = self._deepest = 0

    def documents(self) -> list[Document]:
        documents: list[Document] = []
        while not isinstance(event := self._next(), yaml.StreamEndEvent):
            if isinstance(event, yaml.NodeEvent):
                path = (len(documents),)
                values = self._value(event, path)
                if isinstance(values, dict):
                    documents.append(Document(values, self._place(event).line, self._file, path))
                elif values is not None:
                    fix = "Write `key: value` lines, with a space after each colon and `---` between jobs."
                    raise _Stop(self._place(event), "This document is not a map of keys.", fix)
        return documents

    def _place(self, event: Any) -> Place:
        return Place(self._file.name, event.start_mark.line + 1, event.start_mark.column + 1)

    def _value(self, event: Any, path: KeyPath) -> Any:
        if self._marks is not None:
            self._marks.setdefault((path, False), self._place(event))
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, path)
        if event.tag and event.tag not in _STANDARD_TAGS:
            raise _Stop(self._place(event), f"`{event.tag}` is a YAML tag.", "Quote values that start with `!`.")
        if not event.anchor:
            return self._build(event, path)
        values, size, deepest = self._values, self._bytes, self._deepest
        self._deepest = len(path)
        value = self._build(event, path)
        self._anchors[event.anchor] = value, self._values - values, self._bytes - size, self._deepest - len(path)
        self._deepest = max(deepest, self._deepest)
        return value

    def _build(self, event: Any, path: KeyPath) -> Any:
        self._values += 1
        if isinstance(event, yaml.ScalarEvent):
            self._bytes += len(event.value)
            if event.style or event.tag or event.value not in _NULLS:
                return event.value
            if event.value == "~" and path[-1] in _FOLDER_KEYS:
                self._faults.error(self._place(event), "In YAML a bare `~` means null.", "Write `~/`, or `null`.")
            return None
        self._descend(event, len(path) + 1)
        if isinstance(event, yaml.MappingStartEvent):
            return self._map(path)
        items: list[Any] = []
        while not isinstance(event := self._next(), yaml.SequenceEndEvent):
            items.append(self._value(event, (*path, len(items))))
        return items

    def _map(self, path: KeyPath) -> Values:
        values: Values = {}
        merged: Values = {}
        keys: Values = {}
        while not isinstance(event := self._next(), yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise _Stop(self._place(event), "A key must be plain text.", "Quote values that start with `{`.")
            key = event.value
            if self._marks is not None:
                self._marks[(*path, key), True] = self._place(event)
            value = self._value(self._next(), (*path, key))
            if key == "<<" and not event.style:
                for other in value if isinstance(value, list) else [value]:
                    if not isinstance(other, dict):
                        raise _Stop(self._place(event), "`<<` merges only maps.", "Give it an alias of a map.")
                    merged = other | merged
            elif key in values:
                message = f"The key `{key}` is repeated; it is first set on line {self._place(keys[key]).line}."
                self._faults.error(self._place(event), message, "Keep one of them, or put `---` between two jobs.")
            else:
                values[key], keys[key] = value, event
        return merged | values if merged else values

    def _alias(self, event: Any, path: KeyPath) -> Any:
        if event.anchor not in self._anchors:
            message = f"`*{event.anchor}` is an alias, and no finished anchor `&{event.anchor}` comes before it."
            raise _Stop(self._place(event), message, "Quote values that start with `*`.")
        value, values, size, depth = self._anchors[event.anchor]
        self._values += values
        self._bytes += size
        if self._values > limits.ALIASED_VALUES or self._bytes > limits.ALIASED_BYTES:
            message = f"Aliases expand past {limits.ALIASED_VALUES:,} values or {limits.ALIASED_BYTES >> 20} MiB."
            raise _Stop(self._place(event), message, "Use `defaults` or `matrix` for what repeats.")
        self._descend(event, len(path) + depth)
        return value

    def _descend(self, event: Any, depth: int) -> None:
        self._deepest = max(self._deepest, depth)
        if depth > limits.NESTING + 1:
            raise _Stop(self._place(event), *_TOO_DEEP)


def _explain(name: str, text: str, error: yaml.MarkedYAMLError) -> tuple[Place, str, str]:
    """Says what the person did, where the parser's own words would not."""
    unfinished = error.context in ("while scanning a quoted scalar", "while scanning a simple key")
    mark = error.context_mark if unfinished else error.problem_mark
    place = Place(name, mark.line + 1, mark.column + 1) if mark else Place(name)
    line = "".join(text.split("\n")[place.line - 1 : place.line])
    problem = f"This is not valid YAML: {error.problem} {error.context or ''}".rstrip() + "."
    if "nesting" in problem:
        return place, *_TOO_DEEP
    if re.match(r"[ -]*\t", line):
        return place, "This line is indented with a tab.", "YAML needs spaces."
    if line.startswith("```"):
        return place, "This is a Markdown code fence.", "Delete both fences."
    if "${{" in line and "flow" in (error.context or ""):
        return place, problem, "Inside [ ] or { }, quote a value that holds `${{ … }}`."
    if "mapping values" in problem:
        return place, problem, "Check the indentation. Quote a value that holds `: `, or write it under `|`."
    if "escape" in problem:
        return place, problem, "Use single quotes around a value that holds backslashes."
    return place, problem, "Check the indentation, quotes and brackets here and just above."
