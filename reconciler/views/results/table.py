"""Results as rows and columns: to sort, to print, and to open in a spreadsheet."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from reconciler.errors import Permanent
from reconciler.views import escape
from reconciler.views.lines import shorten
from reconciler.views.results.document import NOT_FINITE, JobResult, flat

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][-+]?[0-9]{1,3})?")
"""Text that a spreadsheet reads as the same number. `007` is a name, and past 15 digits it would round."""
_FORMULA = re.compile(r"\s*[=+\-@]")
_WIDEST = 40


class Table(NamedTuple):
    columns: list[str]
    """The points' keys, and then the metrics. A key that shares a metric's name is `matrix.KEY`."""
    cells: list[dict[str, Any]]
    """For each job, by column."""

    @classmethod
    def of(cls, jobs: Sequence[JobResult], patterns: Sequence[str] = ()) -> "Table":
        """With `patterns`, only the metrics that match one."""
        measured = [dict(flat(job["metrics"])) for job in jobs]
        metrics = dict.fromkeys(name for own in measured for name in own)
        keys = {key: f"matrix.{key}" if key in metrics else key for job in jobs for key in job["matrix"]}
        cells = [
            {keys[key]: value for key, value in job["matrix"].items()} | own
            for job, own in zip(jobs, measured, strict=True)
        ]
        return cls([*keys.values(), *(_matching(list(metrics), patterns) if patterns else metrics)], cells)


def in_order(jobs: Sequence[JobResult], sort: Sequence[str]) -> list[JobResult]:
    """By each key in turn, descending if it starts with `-`. Whatever has no value, or NaN, comes last either way."""
    table = Table.of(jobs)
    order = list(range(len(jobs)))
    for written in reversed(sort):
        column = written.removeprefix("-")
        if column not in table.columns:
            column = column.removeprefix("matrix.")
        if column not in table.columns and any(job["metrics"] for job in jobs):
            raise _no_such(column, table.columns)
        ranks = [_rank(cells.get(column)) for cells in table.cells]
        order = _by_rank(order, ranks, descending=written.startswith("-"))
    return [jobs[row] for row in order]


def _by_rank(order: list[int], ranks: list[Any], descending: bool) -> list[int]:
    """Numbers, then text, then no value. Rows that rank alike keep their order."""

    def of_kind(kind: type) -> list[int]:
        alike = (row for row in order if isinstance(ranks[row], kind))
        return sorted(alike, key=lambda row: ranks[row], reverse=descending)

    return of_kind(Decimal) + of_kind(str) + [row for row in order if ranks[row] is None]


def rows(jobs: Sequence[JobResult], table: Table) -> tuple[list[str], list[tuple[str, list[str]]]]:
    """The headings, and each row with its style."""
    notes = [note_of(job) for job in jobs]
    has_notes = any(notes)
    headings = ["JOB", "STATE", *map(escape.line, table.columns), *(["NOTE"] if has_notes else [])]
    lines = []
    for job, cells, note in zip(jobs, table.cells, notes, strict=True):
        values = (short(cells.get(column)) for column in table.columns)
        lines.append((job["state"], [job["name"], job["state"], *values, *([note] if has_notes else [])]))
    return headings, lines


def as_csv(jobs: Sequence[JobResult], table: Table) -> str:
    """Numbers are bare and whole. Text is quoted, with `'` before any that a spreadsheet would run as a formula."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_as_text, ["job", "state", *table.columns, "note"]))
    for job, cells in zip(jobs, table.cells, strict=True):
        values = (_for_spreadsheet(cells.get(column)) for column in table.columns)
        writer.writerow([_as_text(job["name"]), job["state"], *values, _as_text(note_of(job))])
    # Without the mark Excel misreads all but ASCII. With it, many a script misreads the first heading.
    return text.getvalue() if text.getvalue().isascii() else f"\ufeff{text.getvalue()}"


class _Bare(float):
    """A number that keeps the spelling that it was typed in."""

    text: str

    def __new__(cls, text: str) -> "_Bare":
        number = super().__new__(cls, text)
        number.text = text
        return number

    def __repr__(self) -> str:
        return self.text


def _for_spreadsheet(value: Any) -> Any:
    if isinstance(value, str):
        return _Bare(value) if _NUMBER.fullmatch(value) else _as_text(value)
    return value if value is None or type(value) in (int, float) else _as_text(json.dumps(value, ensure_ascii=False))


def _as_text(text: str) -> str:
    shown = escape.line(text)
    return f"'{shown}" if _FORMULA.match(shown) else shown


def _rank(value: Any) -> Any:
    if value is None or value == "NaN":
        return None
    is_number = type(value) in (int, float) or (isinstance(value, str) and _NUMBER.fullmatch(value))
    return Decimal(value) if is_number or value in NOT_FINITE else _text(value)


def short(value: Any) -> str:
    text = f"{value:.6g}" if isinstance(value, float) else _text(value)
    return shorten(text, _WIDEST)


def _text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def note_of(job: JobResult) -> str:
    return "; ".join(filter(None, ["outdated" * job["outdated"], job["problem"]]))


def _matching(metrics: list[str], patterns: Sequence[str]) -> Iterable[str]:
    matches = {each: [name for name in metrics if name == each or fnmatchcase(name, each)] for each in patterns}
    for pattern, names in matches.items():
        if metrics and not names:
            raise _no_such(pattern, metrics)
    return dict.fromkeys(name for names in matches.values() for name in names)


def _no_such(name: str, columns: list[str]) -> Permanent:
    close = get_close_matches(name, columns[:5000], n=1)
    fix = f"Did you mean {close[0]}?" if close else f"There are {', '.join(columns[:20])}."
    return Permanent(f"No job has a metric or key {name}.", fix)
