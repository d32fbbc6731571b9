"""The ledger as bytes: JSON lines between a header and a checksum.

Each attempt's line holds only the fields that differ from the line before, as neighbours are mostly alike.
The archive has one line for each job, so that one job's past can be read without parsing the others'.

A ledger is written in the lowest format that holds its data, so that older releases can work beside this one.
"""

import gzip
import hashlib
import json
import re
import zlib
from collections.abc import Collection, Iterable, Iterator
from itertools import compress
from operator import is_not
from typing import Any, get_args

from reconciler.errors import Permanent
from reconciler.model import format1
from reconciler.model.attempt import Attempt, Outcome, Retry, Run, Setback, Start, Stop, Ticket
from reconciler.model.layout import home_of
from reconciler.model.ledger import Ledger, by_member

FORMAT = 2
"""The newest that this release knows. It is format 1 with further fields and words in its rows."""

NOTES = frozenset(
    {"declared", "policy", "held", "told", "writes", "forced", "voided", "left", "untouched", "needed", "cause"}
    | {"cells", "unrecorded", "failed_on", "avoids"}
    | {"saves", "ordered_start", "resumes", "resumes_files", "cancelled_twins"}
)
"""Fields without which an older release does no worse than it ever did, so that they call for no newer format.

Format 1 refuses a field that it does not know in a row, and ignores one in the header. So these stand in the header,
and an older release drops them when it writes.
"""

_BLANK = Attempt("", None, "")
_POSITION = {name: position for position, name in enumerate(Attempt._fields)}
_PLACES = tuple(_POSITION.items())
_NUMBER_OR_NONE = ("task", "slot", "exit_code")
_WORDS = {
    "outcome": {word for literal in get_args(Outcome) for word in get_args(literal)},
    "stop": set(get_args(Stop)),
    "ordered": set(get_args(Retry)),
    "ordered_start": set(get_args(Start)),
    "setback": set(get_args(Setback)),
}
_PATTERNS = {"token": re.compile("[0-9a-f]*"), "slurm_id": re.compile("[0-9]*"), "packages": re.compile("[0-9a-f-]*")}
"""Of fields that end up in paths and among the arguments of Slurm's commands."""
_MAPS = {"options": str, "updating": str, "spent": int, "requeues": int, "left": int, "inputs": str, "point": str}
_MAPS |= {"cells": str, "grown": str, "saves": int}
_TYPES = {
    name: int if name in _NUMBER_OR_NONE else type(blank)
    for name, blank in _BLANK._asdict().items()
    if name not in ("runs", *_MAPS, *_WORDS, *_PATTERNS)
}
"""Of the fields that may have any value of their type."""
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, RecursionError, OverflowError)
_dump = json.JSONEncoder(separators=(",", ":"), default=dict, check_circular=False).encode
_dump_with_newlines = json.JSONEncoder(separators=("\n", ":"), default=dict, check_circular=False).encode


class Damaged(Permanent):
    def __init__(self, fault: str) -> None:
        super().__init__(
            f"The ledger is damaged: {fault}. Nothing was done.",
            "`reconciler ledger recover` rebuilds it from its last copy and the jobs' records, and reruns nothing.",
        )


def encode(ledger: Ledger, writer: str = "") -> bytes:
    """`writer` tells apart two passes that would write the same, of which only one may win."""
    rows = list(_rows(ledger))
    notes = _take_notes(rows)
    header = {
        "format": _lowest_format(rows),
        "user": ledger.user,
        "serial": ledger.serial,
        "commit": ledger.commit,
        "written": ledger.written,
        "writer": writer,
        "elsewhere": ledger.elsewhere,
        "archive": ledger.archive,
        "moved_to": ledger.moved_to,
        "specs": ledger.specs,
        **({"listings": ledger.listings} if ledger.listings else {}),
        **({"nodes_cleared": ledger.nodes_cleared} if ledger.nodes_cleared else {}),
        **({"notes": notes} if notes else {}),
    }
    body = f"{_dump(header)}\n{_lines(rows)}".encode()
    return body + _seal(body)


def decode(data: bytes) -> Ledger:
    try:
        header = json.loads(data.partition(b"\n")[0])
        _check_format(header["format"])
        body = data[: data.rstrip(b"\n").rfind(b"\n") + 1]
        if body + _seal(body) != data:
            raise Damaged("it is cut short, or does not match its checksum")
        rows = json.loads(b"[" + body.rstrip(b"\n").replace(b"\n", b",") + b"]")[1:]
        _put_notes(rows, header.get("notes", ()))
        return Ledger(
            user=str(header["user"]),
            serial=int(header["serial"]),
            commit=str(header["commit"]),
            written=int(header["written"]),
            attempts=by_member(_attempts(rows)),
            specs=_specs(header["specs"]),
            listings=_specs(header.get("listings", {})),
            elsewhere=_map(header["elsewhere"], str),
            archive=tuple(map(str, header["archive"])),
            moved_to=str(header["moved_to"]),
            nodes_cleared=int(header.get("nodes_cleared", 0)),
        )
    except _MALFORMED:
        raise Damaged("it is not in the form of a ledger" if data else "it is empty") from None


def encode_archive(ledger: Ledger) -> tuple[str, bytes]:
    """A part of the archive, and its name."""
    jobs: dict[str, list[Attempt]] = {}
    for attempt in ledger:
        jobs.setdefault(attempt.job, []).append(attempt)
    lines, formats, notes = [], {1}, {}
    for name, attempts in jobs.items():
        specs = {each.spec: ledger.specs[each.spec] for each in attempts if each.spec in ledger.specs}
        rows = list(_rows(attempts))
        if noted := _take_notes(rows):
            notes[name] = noted
        formats.add(_lowest_format(rows))
        lines.append(f"{_dump(name)}\t{_dump([specs, *rows])}")
    header = _dump({"format": max(formats), "notes": notes})
    data = gzip.compress("\n".join([header, *lines]).encode(), compresslevel=3, mtime=0)
    return hashlib.sha256(data).hexdigest()[:24], data


def decode_archive(parts: Iterable[bytes], jobs: Collection[str] | None = None) -> Ledger:
    """The attempts of `jobs`, given by name or by home, or of all, in parts that are given oldest first."""
    wanted = None if jobs is None else set(jobs)
    attempts: dict[Ticket, Attempt] = {}
    specs: dict[str, Any] = {}
    try:
        for part in parts:
            first, *lines = gzip.decompress(part).split(b"\n")
            header = json.loads(first)
            _check_format(header["format"])
            for line in lines:
                quoted, _, rest = line.partition(b"\t")
                name = json.loads(quoted)
                if wanted is None or name in wanted or home_of(name) in wanted:
                    own, *rows = json.loads(rest)
                    _put_notes(rows, header.get("notes", {}).get(name, ()))
                    specs |= _specs(own)
                    attempts |= {attempt.ticket: attempt for attempt in _attempts(rows)}
    except (OSError, EOFError, zlib.error, *_MALFORMED):
        raise Damaged("a part of its archive cannot be read") from None
    return Ledger(attempts=by_member(attempts.values()), specs=specs)


def _take_notes(rows: list[dict[str, object]]) -> list[tuple[int, dict[str, object]]]:
    """Takes the notes out of the rows, and gives them by the position of their row."""
    noted = ((position, row) for position, row in enumerate(rows) if not NOTES.isdisjoint(row))
    return [(position, {name: row.pop(name) for name in sorted(NOTES & row.keys())}) for position, row in noted]


def _put_notes(rows: list[dict[str, Any]], notes: Iterable[tuple[int, dict[str, Any]]]) -> None:
    """Those of a later release are passed over, as format 1 passes over ours."""
    for position, note in notes:
        rows[position] |= {name: value for name, value in note.items() if name in NOTES}


def _lowest_format(rows: list[dict[str, object]]) -> int:
    return 1 if format1.holds(rows) else FORMAT


def _check_format(found: int) -> None:
    if found > FORMAT:
        raise Permanent(
            f"The ledger has format {found}, and this release knows only up to {FORMAT}. Nothing was done.",
            "Upgrade reconciler here to the release that wrote it.",
        )


def _seal(body: bytes) -> bytes:
    return b'{"sha256":"%b"}\n' % hashlib.sha256(body).hexdigest().encode()


def _rows(attempts: Iterable[Attempt]) -> Iterator[dict[str, object]]:
    previous = _BLANK
    for attempt in attempts:
        unshared = compress(_PLACES, map(is_not, previous, attempt))
        yield {name: attempt[position] for name, position in unshared if attempt[position] != previous[position]}
        previous = attempt


def _lines(rows: list[dict[str, object]]) -> str:
    """One call of the encoder for all. It puts no newline in a string, and only between rows does a map follow one."""
    lines = _dump_with_newlines(rows)[1:-1].replace("}\n{", "}\0{").replace("\n", ",").replace("\0", "\n")
    return lines and f"{lines}\n"


def _attempts(rows: Iterable[dict[str, Any]]) -> Iterator[Attempt]:
    values = list(_BLANK)
    for row in rows:
        for name, value in row.items():
            values[_POSITION[name]] = value if type(value) is _TYPES.get(name) else _checked(name, value)
        yield Attempt._make(values)


def _checked(name: str, value: Any) -> Any:
    """A value whose type does not show that it is sound."""
    if name == "runs":
        return tuple(Run(int(start), int(end), str(nodes), str(cause)) for start, end, nodes, cause in value)
    if name in _MAPS:
        return _map(value, _MAPS[name])
    if not _fits(name, value):
        raise ValueError(name)
    return value


def _fits(name: str, value: object) -> bool:
    if name in _WORDS:
        return value in _WORDS[name]
    if name in _PATTERNS:
        return isinstance(value, str) and bool(_PATTERNS[name].fullmatch(value))
    return value is None and name in _NUMBER_OR_NONE


def _map(value: dict[str, Any], kind: type) -> dict[str, Any]:
    if not all(type(each) is kind for each in value.values()):
        raise ValueError(value)
    return value


def _specs(value: dict[str, Any]) -> dict[str, dict[str, str]]:
    return {key: _map(spec, str) for key, spec in value.items()}
