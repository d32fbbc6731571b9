"""Sets one key of a manifest in its file, and leaves every other byte as it is."""

import codecs
import json
import re
from collections.abc import Iterator

import yaml

_LINE_END = re.compile(r"\r\r\n|\r\n|\r|\n")
_MARKED = {"utf-8-sig": "utf-8", "utf-16": "utf-16-{}", "utf-32": "utf-32-{}"}
"""By the codec that would drop a byte order mark, the one that keeps it."""


class CannotRewrite(Exception):
    """Says why."""


def with_value(content: bytes, line: int, key: str, value: str) -> bytes:
    """`line` is where the manifest's document begins, and `value` is a plain scalar."""
    detected: str = json.detect_encoding(content)
    encoding = _MARKED.get(detected, detected).format("le" if content.startswith(codecs.BOM_LE) else "be")
    text = content.decode(encoding)
    try:
        document = next(each for each in _documents(text) if _line_of(text, each.start_mark.index) == line)
    except (StopIteration, yaml.YAMLError):
        raise CannotRewrite("the file has changed since it was read") from None
    written = next(_entries(document, key), None)
    start, end, new = _replacement(text, *written, value) if written else _insertion(text, document, key, value)
    return (text[:start] + new + text[end:]).encode(encoding)


def _documents(text: str) -> Iterator[yaml.MappingNode]:
    """The parser in Python counts characters as a string does, and the one in C does not."""
    return (each for each in yaml.compose_all(text, yaml.BaseLoader) if isinstance(each, yaml.MappingNode))


def _line_of(text: str, index: int) -> int:
    return len(_LINE_END.findall(text, 0, index)) + 1


def _entries(document: yaml.MappingNode, key: str) -> Iterator[tuple[yaml.Node, yaml.Node]]:
    """The option may also be set under `sbatch`."""
    for name, value in document.value:
        if name.value == key:
            yield name, value
        elif name.value == "sbatch" and isinstance(value, yaml.MappingNode):
            for inner in value.value:
                if inner[0].value.replace("-", "_") == key:
                    if value.start_mark.index < name.end_mark.index:
                        raise CannotRewrite("it comes from a YAML alias")
                    yield inner


def _replacement(text: str, name: yaml.Node, old: yaml.Node, value: str) -> tuple[int, int, str]:
    start, end = old.start_mark.index, old.end_mark.index
    if "${{" in old.value:
        raise CannotRewrite("it is an expression")
    if start < name.end_mark.index or text[start : start + 1] in ("&", "!", "|", ">"):
        raise CannotRewrite("it is a YAML anchor, alias, tag or block")
    quote = text[start] if start < end and text[start] in "'\"" else ""
    return start, end, " " * (start == end) + quote + value + quote


def _insertion(text: str, document: yaml.MappingNode, key: str, value: str) -> tuple[int, int, str]:
    """Below the last key that has a value on its own line, or else above the first."""
    first = document.value[0][0].start_mark
    if document.flow_style:
        return first.index, first.index, f'"{key}": "{value}", ' if text[first.index] == '"' else f"{key}: {value}, "
    ending = found[0] if (found := _LINE_END.search(text)) else "\n"
    indent = " " * first.column
    short = [
        old.end_mark.index
        for name, old in document.value
        if isinstance(old, yaml.ScalarNode)
        and name.start_mark.line == old.start_mark.line == old.end_mark.line
        and old.style not in ("|", ">")
    ]
    if not short:
        return first.index, first.index, f"{key}: {value}{ending}{indent}"
    position = found.start() if (found := _LINE_END.search(text, short[-1])) else len(text)
    return position, position, f"{ending}{indent}{key}: {value}"
