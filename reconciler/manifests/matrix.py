"""A matrix's points, their names, and `${{ matrix.KEY }}`."""

import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from reconciler.manifests import limits
from reconciler.manifests.amendments import Amendments, amend, set_apart
from reconciler.manifests.document import KeyPath
from reconciler.manifests.faults import did_you_mean
from reconciler.manifests.files import PATH_FIX, read_file
from reconciler.manifests.layers import Origin
from reconciler.manifests.sheets import Row, Sheet, read_sheet
from reconciler.manifests.source import Source, Unreadable
from reconciler.manifests.table import read_rows
from reconciler.model.job import Job, variable_name

Point = Mapping[str, str]
_Factors = list[list[dict[str, str]]]

_EXPRESSION = re.compile(r"\$\{\{([^{}\n]*)(\}\})?")
_is_plain_word = lru_cache(maxsize=4096)(re.compile(r"[\w@%+=:,./-]+").fullmatch)


def points_of(matrix: Any, parent: Sequence[Job], source: Source, origin: Origin, room: int) -> Sequence[Point]:
    """At most `room` points, all with the same keys, sorted. There are none only if a fault was reported.

    `parent` has the jobs of the manifest that `from.job` names. With that or a `key`, each point is a `Row`.
    """
    matrix, amendments = set_apart(matrix)
    written = matrix.get("from") if isinstance(matrix, dict) else None
    if isinstance(written, dict) and written.keys() != {"file"}:
        axes = [_axis(key, values, source, origin) for key, values in matrix.items() if key != "from"]
        return _rows(read_sheet(written, parent, source, origin), axes, amendments, origin, room)
    factors = _factors(matrix, source, origin)
    if not _are_sound(factors, origin, room):
        return []
    pairs = [[list(part.items()) for part in factor] for factor in factors]
    return amend([dict(sorted(itertools.chain(*parts))) for parts in itertools.product(*pairs)], amendments, origin)


def _rows(sheet: Sheet, axes: _Factors, amendments: Amendments, origin: Origin, room: int) -> list[Row]:
    """A column that has the name of an axis gives way to it, so that no new column can break a manifest."""
    naming = [[{key: row[key] for key in sheet.columns.keys} for row in sheet.rows], *axes]
    if not _are_sound(naming, origin, room):
        return []
    columns = sheet.columns._replace(keys=tuple(sorted(key for factor in naming for key in factor[0])))
    spelling = Row({}, columns).spelling

    def spelled(*parts: Point) -> dict[str, str]:
        return dict(sorted({spelling(name): value for part in parts for name, value in part.items()}.items()))

    points: list[Point] = [
        spelled(*parts) if axes else dict(sorted(parts[0].items())) for parts in itertools.product(sheet.rows, *axes)
    ]
    blank = {column: "" for column in points[0] if column not in columns.keys}
    exclude = [spelled(each) if isinstance(each, dict) else each for each in amendments.exclude]
    include = [spelled(blank, each) if isinstance(each, dict) else each for each in amendments.include]
    return [Row(point, columns) for point in amend(points, Amendments(exclude, include), origin)]


def _are_sound(factors: _Factors, origin: Origin, room: int) -> bool:
    if not all(factors):
        return False
    if (count := math.prod(map(len, factors))) > room:
        size = f"{count:,}" if count < 10**18 else "too many"
        message = f"With {size} points here, the project passes the limit of {limits.MEMBERS:,} members."
        origin.error(("matrix",), message, limits.FEWER)
        return False
    if not _has_sound_keys(factors, origin):
        return False
    if any("${{" in value for part in itertools.chain(*factors) for value in part.values()):
        origin.error(("matrix",), "A value of the matrix holds `${{`.", "Expressions work only outside `matrix`.")
        return False
    return True


def point_name(manifest: str, point: Point) -> str:
    return f"{manifest}.{','.join(map('='.join, point.items()))}" if point else manifest


def _factors(matrix: Any, source: Source, origin: Origin) -> _Factors:
    """A point takes one part from each factor. One of them is empty after a fault."""
    if not matrix or (isinstance(matrix, list) and not all(matrix)):
        origin.error(("matrix",), "The matrix, or one of its points, is empty.", "Fill it in, or remove it.")
        return [[]]
    if isinstance(matrix, list):
        return [matrix]
    return [_axis(key, values, source, origin) for key, values in matrix.items()]


def _axis(key: str, values: Any, source: Source, origin: Origin) -> list[dict[str, str]]:
    if key == "from":
        values = values["file"] if isinstance(values, dict) else values
        try:
            return [row for _, row in read_rows(values, read_file(source, values, limits.TABLE_BYTES), origin.faults)]
        except Unreadable as error:
            origin.error(("matrix", key), f"The table `{values}` {error}.", PATH_FIX)
            return []
    if values == []:
        origin.error(("matrix", key), f"The axis `{key}` is empty.", "Add values, or remove it.")
    return [{key: value} for value in (values if isinstance(values, list) else [values])]


def _has_sound_keys(factors: _Factors, origin: Origin) -> bool:
    spellings: dict[str, str] = {}
    for factor in factors:
        for index, part in enumerate(factor):
            if odd := part.keys() ^ factor[0].keys():
                message = f"This point and the first differ in the key `{min(odd)}`."
                origin.error(("matrix", index), message, 'Give every point the same keys; a value may be "".')
                return False
        for key in factor[0]:
            if (variable := variable_name(key)) in spellings:
                message = f"The keys `{spellings[variable]}` and `{key}` would both be MATRIX_{variable}."
                origin.error(("matrix", key), message, "Rename one.")
                return False
            spellings[variable] = key
    return True


def keys_in(value: Any, path: KeyPath, point: Point, origin: Origin) -> Iterator[str | None]:
    """The matrix keys that `value` mentions, with None for each expression that is reported as a fault."""
    if isinstance(value, str):
        for expression in _EXPRESSION.finditer(value):
            yield _key_of(expression, path, point, origin)
    elif value:
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from keys_in(item, (*path, step), point, origin)


def _key_of(expression: re.Match[str], path: KeyPath, point: Point, origin: Origin) -> str | None:
    scope, _, key = expression[1].strip().partition(".")
    if scope != "matrix" or not expression[2]:
        fix = "Write `${{ matrix.KEY }}`, or in `publish` `${{ project }}`. Read variables and secrets as $NAME."
        origin.error(path, f"`{expression[0]}` is not understood.", fix)
        return None
    if key not in point:
        origin.error(path, *no_such_key(key, point))
        return None
    return key


def no_such_key(key: str, point: Point) -> tuple[str, str]:
    if isinstance(point, Row) and (example := point.columns.disputed.get(key.casefold())):
        return f"A point here has no one `{key}`: {example}.", "Add it to `key`, or mend the table."
    fix = f"Its keys are {', '.join(point)}." if point else "Add a `matrix`."
    return f"The matrix has no key `{key}`.", did_you_mean(key, point, fix)


def substitute(value: Any, path: KeyPath, point: Point, origin: Origin) -> Any:
    if isinstance(value, dict):
        return {key: substitute(item, (*path, key), point, origin) for key, item in value.items()}
    if isinstance(value, list):
        return [substitute(item, (*path, index), point, origin) for index, item in enumerate(value)]
    return fill(value, path, point, origin) if value and "${{" in value else value


def fill(text: str, path: KeyPath, point: Point, origin: Origin) -> str:
    pieces, tail = _pieces(text)
    filled = ""
    for before, expression, key in pieces:
        if not _is_plain_word(point[key]) and _is_code(path):
            message = f"The shell would not take {point[key]!r}, a value of `{key}`, as one plain word."
            origin.error(path, message, f'Write "$MATRIX_{variable_name(key)}" in place of `{expression}`.')
        filled += before + point[key]
    return filled + tail


def _is_code(path: KeyPath) -> bool:
    return path in (("run",), ("setup",)) or path[::2] == ("components", "run")


@lru_cache(maxsize=256)
def _pieces(text: str) -> tuple[list[tuple[str, str, str]], str]:
    """Each expression, between the text before it and its key, and then the text after the last."""
    pieces, end = [], 0
    for expression in _EXPRESSION.finditer(text):
        pieces.append((text[end : expression.start()], expression[0], expression[1].strip().partition(".")[2]))
        end = expression.end()
    return pieces, text[end:]
