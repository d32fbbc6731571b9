"""The status as rows of a table, with sweeps folded into counts, and what went wrong below it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from reconciler.views import escape
from reconciler.views.plan_lines import Line
from reconciler.views.status_document import PRECEDENCE, JobStatus, StatusDocument

HEADINGS = ("JOB", "STATE", "ATTEMPT", "SLURM ID", "TIME", "NOTE")

_UNFOLDED = 5
_TROUBLES = 10


def rows(document: StatusDocument, unfold: bool = False) -> list[tuple[str, tuple[str, ...]]]:
    """Each row's state, and its cells."""
    groups: dict[tuple[str, str], list[JobStatus]] = {}
    for job in document["jobs"]:
        groups.setdefault((job["cluster"], job["manifest"]), []).append(job)
    several = len({cluster for cluster, _ in groups}) > 1
    entries = [part for g in groups.values() for part in ([[j] for j in g] if unfold or len(g) <= _UNFOLDED else [g])]
    return [_row(jobs, several) for jobs in entries]


def troubles(document: StatusDocument) -> Iterator[Line]:
    """For each job that ended badly: why, and its last words."""
    bad = [job for job in document["jobs"] if job["state"] in ("failed", "cancelled", "unknown") or job["stderr"]]
    for job in bad[:_TROUBLES]:
        slurm = f" (job {job['slurm_id']}, {job['slurm_state']})" if job["slurm_state"] else ""
        yield Line(f"{job['name']}{slurm}: {job['reason']}", "fault")
        for text in (job["stderr"] or "").splitlines():
            yield Line(f"  │ {text}", "note")
    if len(bad) > _TROUBLES:
        yield Line(f"… and {len(bad) - _TROUBLES:,} more that ended badly.", "fault")


def tally(document: StatusDocument) -> str:
    return _counts(_members(document["jobs"])) or "no jobs"


def status_markdown(document: StatusDocument) -> str:
    table = [HEADINGS, ("---",) * len(HEADINGS), *(tuple(map(escape.markdown, cells)) for _, cells in rows(document))]
    parts = ["\n".join(f"| {' | '.join(cells)} |" for cells in table), f"**{tally(document)}**"]
    if lines := [line.text for line in troubles(document)]:
        parts.append(escape.fenced(lines))
    return "\n\n".join(parts) + "\n"


def duration(seconds: int) -> str:
    minutes, hours = seconds // 60, seconds // 3600
    if hours >= 48:
        return f"{hours // 24}d{hours % 24}h"
    return f"{hours}h{minutes % 60:02}m" if hours else f"{minutes}m{seconds % 60:02}s" if minutes else f"{seconds}s"


def _row(jobs: Sequence[JobStatus], with_cluster: bool) -> tuple[str, tuple[str, ...]]:
    lead = min(jobs, key=lambda job: PRECEDENCE.index(job["state"]))
    name = lead["name"] if len(jobs) == 1 else f"{lead['manifest']} ({len(jobs):,} points)"
    many = len(jobs) > 1 or lead["counts"] is not None
    notes = [
        lead["reason"],
        lead["nodes"] and lead["state"] == "running" and not many and f"on {lead['nodes']}",
        lead["restarts"] and not many and f"restart {lead['restarts']}",
        any(job["outdated"] for job in jobs) and "outdated",
        next((f"edited by hand: {job['hand_edit']}" for job in jobs if job["hand_edit"]), ""),
    ]
    return lead["state"], (
        f"{name} on {lead['cluster']}" if with_cluster else name,
        _counts(_members(jobs)) if many else lead["state"],
        str(max(job["attempt"] for job in jobs) or ""),
        (lead["slurm_id"] or "").partition("_")[0] if len(jobs) > 1 else lead["slurm_id"] or "",
        "" if many or lead["seconds"] is None else duration(max(lead["seconds"], 0)),
        "; ".join(note for note in notes if isinstance(note, str) and note),
    )


def _members(jobs: Sequence[JobStatus]) -> Counter[str]:
    counts = Counter[str]()
    for job in jobs:
        counts.update(job["counts"] or [job["state"]])
    return counts


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{counts[state]:,} {state}" for state in PRECEDENCE if counts.get(state))
