"""The status as rows of a table, trouble first and sweeps folded into counts, and what went wrong below it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import itemgetter
from typing import NamedTuple

from reconciler.views import escape, status_notes
from reconciler.views.amounts import duration
from reconciler.views.controller import controller_lines
from reconciler.views.faults import fault_lines
from reconciler.views.job_errors import error_lines
from reconciler.views.job_status import JobStatus
from reconciler.views.lines import Line
from reconciler.views.status_document import StatusDocument
from reconciler.views.status_notes import ORDER, Kind

HEADINGS = ("JOB", "STATE", "ATTEMPT", "SLURM ID", "TIME", "NOTE")

_UNFOLDED = 5
_MISSING = 10
_IDS = 2
_KIND = itemgetter(*Kind._fields)


class _Row(NamedTuple):
    urgency: tuple[bool, bool, int]
    style: str
    cells: tuple[str, ...]


def rows(document: StatusDocument, unfold: bool = False) -> list[tuple[str, tuple[str, ...]]]:
    """Each row's style, and its cells."""
    groups: dict[tuple[str, str], list[JobStatus]] = {}
    for job in document["jobs"]:
        groups.setdefault((job["cluster"], job["manifest"]), []).append(job)
    several = len({cluster for cluster, _ in groups}) > 1
    table: list[_Row] = []
    for (cluster, manifest), jobs in groups.items():
        where = f" on {cluster}" if several else ""
        if unfold or len(jobs) <= _UNFOLDED:
            table += [_of_many(job["name"] + where, [job]) if job["parts"] else _of_one(job, where) for job in jobs]
        else:
            table.append(_of_many(f"{manifest} ({len(jobs):,} points){where}", jobs))
    return [(row.style, row.cells) for row in sorted(table, key=lambda row: row.urgency)]


def troubles(document: StatusDocument, with_reasons: bool = True) -> Iterator[Line]:
    """The last words of the jobs that ended badly, and the outputs that are gone."""
    yield from error_lines(document["errors"], with_reasons)
    missing = [f"{job['name']}: {what}" for job in document["jobs"] if job["missing"] for what in job["missing"]]
    yield from (Line(text, "fault") for text in missing[:_MISSING])
    if len(missing) > _MISSING:
        yield Line(f"… and {len(missing) - _MISSING:,} more that lack an output.", "fault")


def tally(document: StatusDocument) -> str:
    counts = Counter[str](job["state"] for job in document["jobs"] if not job["counts"])
    for of_array in filter(None, map(itemgetter("counts"), document["jobs"])):
        counts.update(of_array)
    return _counts(counts) or "no jobs"


def status_markdown(document: StatusDocument, unfold: bool = False) -> str:
    parts = [escape.table(HEADINGS, (cells for _, cells in rows(document, unfold))), f"**{tally(document)}**"]
    for lines in (troubles(document, with_reasons=False), fault_lines(document["diagnostics"])):
        if texts := [line.text for line in lines]:
            parts.append(escape.fenced(texts))
    parts += [escape.markdown(line.text.strip()) for each in document["controllers"] for line in controller_lines(each)]
    return "\n\n".join(parts) + "\n"


def _of_one(job: JobStatus, where: str) -> _Row:
    took = "" if job["seconds"] is None else duration(max(job["seconds"], 0))
    note = "; ".join(status_notes.of_one(job))
    cells = job["name"] + where, job["state"], str(job["attempt"] or ""), job["slurm_id"] or "", took, note
    return _row(cells, job["state"], job["needs_attention"], job["outdated"])


def _of_many(name: str, jobs: Sequence[JobStatus]) -> _Row:
    """No cell is one member's, unless all have the same."""
    plain, parts = [job for job in jobs if not job["parts"]], [part for job in jobs for part in job["parts"] or ()]
    kinds = Counter({Kind(*key): count for key, count in Counter(map(_KIND, plain)).items()})
    for part in parts:
        kinds[Kind(*_KIND(part))] += part["count"]
    states = Counter[str]()
    for kind, count in kinds.items():
        states[kind.state] += count
    ids = _ids(map(itemgetter("slurm_id"), (*plain, *parts)))
    cells = name, _counts(states), _attempts(kinds), ids, "", "; ".join(status_notes.of_many(jobs, kinds))
    worst, is_outdated = next(filter(states.get, ORDER)), any(kind.outdated_reason for kind in kinds)
    return _row(cells, worst, any(map(itemgetter("needs_attention"), jobs)), is_outdated)


def _row(cells: tuple[str, ...], state: str, needs_attention: bool, is_outdated: bool) -> _Row:
    """Waiting is normal, and gets a colour only if it will not end by itself."""
    urgency = not needs_attention, not (needs_attention or is_outdated), ORDER.index(state)
    is_waiting = state in ("new", "waiting", "queued")
    return _Row(urgency, "warning" * needs_attention if is_waiting else state, cells)


def _attempts(kinds: Iterable[Kind]) -> str:
    numbers = {kind.attempt for kind in kinds} - {0}
    return f"{min(numbers)}-{max(numbers)}" if len(numbers) > 1 else "".join(map(str, numbers))


def _ids(refs: Iterable[str | None]) -> str:
    """Of the Slurm arrays that hold the members."""
    ids = sorted({ref.partition("_")[0] for ref in refs if ref}, key=lambda each: (len(each), each))
    return ",".join(ids) if len(ids) <= _IDS else f"{len(ids):,} ids"


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{counts[state]:,} {state}" for state in ORDER if counts.get(state))
