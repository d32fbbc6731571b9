"""Sets one key of a manifest in its file, and leaves every other byte as it is.

The file is read as it is for a plan, before and after, and an edit counts only if that one value is all that differs.
"""

import codecs
import json
import re
from contextlib import suppress

from reconciler.manifests.document import Document, Values, read_documents
from reconciler.manifests.faults import Faults, Place
from reconciler.slurm.options import full_name

_LINE_END = re.compile(r"\r\r\n|\r\n|\r|\n")
_MARKED = {"utf-8-sig": "utf-8", "utf-16": "utf-16-{}", "utf-32": "utf-32-{}"}
"""By the codec that would drop a byte order mark, the one that keeps it."""
_SHARED = "a YAML anchor or alias shares it with something else"

_Edit = tuple[int, int, str]
"""From where to where in the text, and what to put there."""


class CannotRewrite(Exception):
    """Says why."""


class _Text:
    """A file's text as it was saved, in which the parser's places can be found."""

    def __init__(self, text: str) -> None:
        self.text = text
        ends = list(_LINE_END.finditer(text))
        self.line_end = ends[0][0] if ends else "\n"
        self._starts = [len(text) - len(text.lstrip("\ufeff")), *(end.end() for end in ends)]
        self._ends = [*(end.start() for end in ends), len(text)]

    def offset(self, place: Place) -> int:
        return self._starts[place.line - 1] + place.column - 1

    def end_of_line(self, place: Place) -> int:
        return self._ends[place.line - 1]

    def spelling(self, value: object, place: Place) -> str | None:
        """How a value is written there, if that is on one line, and plain or in quotes."""
        forms = ("null", "Null", "NULL", "~", "") if value is None else (f"'{value}'", f'"{value}"', str(value))
        rest = self.text[self.offset(place) : self.end_of_line(place)]
        return next((form for form in forms if rest.startswith(form) and rest[:1] not in ("&", "*", "!")), None)


def with_value(content: bytes, line: int, key: str, value: str) -> bytes:
    """`line` is where the manifest's document begins, and `value` is a plain scalar."""
    documents = _read(content)
    if not (document := next((each for each in documents if each.line == line), None)):
        raise CannotRewrite("the file has changed since it was read")
    detected: str = json.detect_encoding(content)
    encoding = _MARKED.get(detected, detected).format("le" if content.startswith(codecs.BOM_LE) else "be")
    text = _Text(content.decode(encoding))

    if option := _under_sbatch(document.values, key):
        start, end, new = _replacement(text, document.part("sbatch"), option, value)
        wanted = document.values | {"sbatch": document.values["sbatch"] | {option: value}}
    else:
        edit = _replacement if key in document.written_keys() else _insertion
        start, end, new = edit(text, document, key, value)
        wanted = document.values | {key: value}
    edited = (text.text[:start] + new + text.text[end:]).encode(encoding)
    if [each.values for each in _read(edited)] != [wanted if each is document else each.values for each in documents]:
        raise CannotRewrite(_SHARED if "*" in text.text else "the file's layout leaves no safe place for it")
    return edited


def _read(content: bytes) -> list[Document]:
    documents = read_documents("", content, faults := Faults())
    return documents if documents and not faults.fatal else []


def _under_sbatch(values: Values, key: str) -> str:
    """How the option is spelled there, if it is."""
    options: Values = values.get("sbatch") or {}
    for name in options:
        with suppress(ValueError):
            if full_name(name.replace("_", "-")) == key.replace("_", "-"):
                return name
    return ""


def _replacement(text: _Text, holder: Document, key: str, value: str) -> _Edit:
    if "${{" in str(holder.values[key]):
        raise CannotRewrite("it is an expression")
    if key not in holder.written_keys():
        raise CannotRewrite(_SHARED)
    if (old := text.spelling(holder.values[key], holder.place(key))) is None:
        raise CannotRewrite("it is a YAML anchor, alias, tag or block")
    start, quote = text.offset(holder.place(key)), old[:1] if old[:1] in ("'", '"') else ""
    return start, start + len(old), " " * (not old) + quote + value + quote


def _insertion(text: _Text, document: Document, key: str, value: str) -> _Edit:
    """Below the last key that has a value on its own line, or else above the first."""
    keys = document.written_keys()
    first = next(iter(keys.values()))
    top, indent = text.offset(first), " " * (first.column - 1)
    if re.match(r"([&!]\S+\s+)*\{", text.text[text.offset(document.place()) : top]):
        return top, top, f'"{key}": "{value}", ' if text.text[top] == '"' else f"{key}: {value}, "
    for name, place in reversed(keys.items()):
        old, old_place = document.values.get(name), document.place(name)
        if isinstance(old, str) and old and old_place.line == place.line and text.spelling(old, old_place):
            return text.end_of_line(place), text.end_of_line(place), f"{text.line_end}{indent}{key}: {value}"
    return top, top, f"{key}: {value}{text.line_end}{indent}"
