"""Collects diagnostics, so that one run reports every fault."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple

from reconciler.errors import Diagnostic

_PER_PLACE = 5
"""A matrix can repeat one mistake for each of its points."""
_LONGEST = 600


class Place(NamedTuple):
    file: str
    line: int = 1
    column: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Faults:
    def __init__(self) -> None:
        self.found: set[Diagnostic] = set()
        self.reports = 0
        """How often a fault was reported, repeats included."""
        self.reading = ""
        """The file of the manifest that is being read, if one is."""
        self.spoiled: set[str] = set()
        """The files that have an error, and those of the manifests whose reading met one elsewhere, as in a sheet."""
        self._per_place: Counter[tuple[Place, str]] = Counter()

    @property
    def fatal(self) -> bool:
        return any(diagnostic.severity == "error" for diagnostic in self.found)

    def error(self, place: Place, message: str, fix: str = "") -> None:
        self.spoiled.update((place.file, self.reading or place.file))
        self._add(place, message, fix, "error")

    def warn(self, place: Place, message: str, fix: str = "") -> None:
        self._add(place, message, fix, "warning")

    def _add(self, place: Place, message: str, fix: str, severity: Literal["error", "warning"]) -> None:
        self.reports += 1
        if self._per_place[place, severity] < _PER_PLACE:
            new = Diagnostic(
                printable(place.file), place.line, place.column, printable(message), printable(fix), severity
            )
            self._per_place[place, severity] += new not in self.found
            self.found.add(new)


def printable(text: str) -> str:
    """Messages quote the user's text, which must not steer a terminal or start a line of its own."""
    if len(text) > _LONGEST:
        text = f"{text[: _LONGEST // 2]} … {text[-_LONGEST // 2 :]}"
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def did_you_mean(word: str, choices: Iterable[str], otherwise: str = "") -> str:
    from difflib import get_close_matches

    spellings = {choice.lower(): choice for choice in choices}
    close = get_close_matches(word[:200].lower(), spellings, n=1, cutoff=0.7)
    return f"Did you mean `{spellings[close[0]]}`?" if close else otherwise
