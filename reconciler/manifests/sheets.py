"""`matrix.from` with a `key` or a `job`: points that only some columns name, and that read the others as needed."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from reconciler.manifests import limits
from reconciler.manifests.faults import Place, did_you_mean
from reconciler.manifests.files import PATH_FIX, read_file
from reconciler.manifests.layers import Origin, listed
from reconciler.manifests.source import Source, Unreadable
from reconciler.manifests.table import read_rows
from reconciler.model.job import Job

_FROM = "matrix", "from"


class Columns(NamedTuple):
    """What the rows of one matrix have in common."""

    keys: tuple[str, ...]
    """Those that name a point, sorted."""
    disputed: Mapping[str, str]
    """For each column that a group of points does not agree on, an example."""


class Row(dict[str, str]):
    """A point's keys, as its manifest spells them, and its other columns in lower case. Any letter case finds them."""

    __slots__ = ("columns",)

    def __init__(self, values: Mapping[str, str], columns: Columns) -> None:
        super().__init__(values)
        self.columns = columns

    def spelling(self, name: str) -> str:
        folded = name.casefold()
        return next((key for key in self.columns.keys if key.casefold() == folded), folded)

    def __missing__(self, name: str) -> str:
        if name not in self:
            raise KeyError(name)
        return self[self.spelling(name)]

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or super().__contains__(self.spelling(str(name)))

    @property
    def point(self) -> dict[str, str]:
        return {key: self[key] for key in self.columns.keys}


class Sheet(NamedTuple):
    rows: list[dict[str, str]]
    """None only if a fault was reported."""
    columns: Columns = Columns((), {})


def parent_of(matrix: Any) -> str:
    """The manifest whose points this matrix is made from, if any."""
    written = matrix.get("from") if isinstance(matrix, dict) else None
    return written.get("job", "") if isinstance(written, dict) else ""


def read_sheet(written: Mapping[str, Any], parent: Sequence[Job], source: Source, origin: Origin) -> Sheet:
    keys = listed(written.get("key"))
    if ("file" in written) == ("job" in written):
        origin.error(_FROM, "`from` needs either `file` or `job`.", "Write `{file: samples.csv, key: [sample]}`.")
    elif "key" in written and (not keys or len({key.casefold() for key in keys}) < len(keys)):
        origin.error((*_FROM, "key"), "`key` is empty, or names a column twice.", "List the columns that name a point.")
    elif "file" in written:
        return _from_file(written["file"], keys, source, origin)
    elif parent:
        return _from_job(parent, keys, origin)
    return Sheet([])


def _from_file(file: str, keys: list[str], source: Source, origin: Origin) -> Sheet:
    try:
        rows = read_rows(file, read_file(source, file, limits.TABLE_BYTES), origin.faults, keys)
    except Unreadable as error:
        origin.error((*_FROM, "file"), f"The table `{file}` {error}.", PATH_FIX)
        return Sheet([])
    if not (rows and (names := _names(rows[0][1], keys, f"`{file}`", origin))):
        return Sheet([])
    lines: dict[tuple[str, ...], int] = {}
    points = []
    for line, cells in rows:
        point = {names[column]: value for column, value in cells.items()}
        if empty := [key for key in keys if not point[key]]:
            origin.faults.error(Place(file, line), f"The key `{empty[0]}` is empty.", "Fill it in, or delete the row.")
        elif (first := lines.setdefault(tuple(point[key] for key in keys), line)) != line:
            message = f"This row has the same key as line {first}: {_spelled(point, keys)}."
            origin.faults.error(
                Place(file, line), message, "Delete one, or add a column to `key` that sets them apart."
            )
        else:
            points.append(point)
    return Sheet(points, Columns(tuple(keys), {}))


def _from_job(parent: Sequence[Job], keys: list[str], origin: Origin) -> Sheet:
    first = parent[0]
    if not first.point:
        origin.error((*_FROM, "job"), f"`{first.manifest}` has no matrix.", "Name a manifest that has points.")
        return Sheet([])
    keys = keys or list(first.point)
    if not (names := _names(first.row or first.point, keys, f"`{first.manifest}`", origin)):
        return Sheet([])
    groups: dict[tuple[str, ...], dict[str, str]] = {}
    disputed = dict(first.row.columns.disputed) if isinstance(first.row, Row) else {}
    for job in parent:
        point = {names[column]: value for column, value in (job.row or job.point).items()}
        if empty := [key for key in keys if not point[key] and key not in job.point]:
            origin.error((*_FROM, "key"), f"`{job.name}` has no value for the key `{empty[0]}`.", "Fill it in.")
        group = groups.setdefault(tuple(point[key] for key in keys), point)
        for column, value in point.items():
            if value != group[column] and column not in disputed:
                where = f"`{first.manifest}` has both {group[column]!r} and {value!r} for {_spelled(point, keys)}"
                disputed[column] = where
    agreed = [{column: value for column, value in each.items() if column not in disputed} for each in groups.values()]
    return Sheet(agreed, Columns(tuple(keys), disputed))


def _names(columns: Iterable[str], keys: list[str], what: str, origin: Origin) -> dict[str, str]:
    """How a `Row` spells each column. Empty after a fault."""
    spelled = {key.casefold(): key for key in keys}
    names = {column: spelled.get(column.casefold(), column.casefold()) for column in columns}
    if len(set(names.values())) < len(names):
        twice = next(name for name in names.values() if list(names.values()).count(name) > 1)
        origin.error(_FROM, f"{what} has the column `{twice}` twice, in other letter case.", "Rename one.")
        return {}
    if absent := [key for key in keys if key not in names.values()]:
        fix = did_you_mean(absent[0], names, f"Its columns are {', '.join(names)}.")
        origin.error((*_FROM, "key"), f"{what} has no column `{absent[0]}`.", fix)
        return {}
    return names


def _spelled(point: Mapping[str, str], keys: Iterable[str]) -> str:
    return ", ".join(f"{key}={point[key]}" for key in keys)
