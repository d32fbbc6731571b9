"""A line of output, and phrases that many lines have. The terminal colours a line, and Markdown wraps it."""

from collections.abc import Sequence
from typing import NamedTuple


class Line(NamedTuple):
    text: str
    kind: str = ""
    """A verb, `added`, `removed`, `note`, `warning` or `fault`."""


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 1]}…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def first_few(names: Sequence[str]) -> str:
    """For a line that has said how many there are."""
    return ", ".join(names[:3]) + (", …" if len(names) > 3 else "")


def listed(names: Sequence[str], most: int) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
