"""The status as rows of a table, with sweeps folded into counts, and what went wrong below it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from reconciler.views import escape
from reconciler.views.amounts import duration
from reconciler.views.controller import controller_lines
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
    entries: list[list[JobStatus]] = []
    for jobs in groups.values():
        if unfold or len(jobs) <= _UNFOLDED:
            entries += [[job] for job in jobs]
        else:
            entries.append(jobs)
    return [_row(jobs, several) for jobs in entries]


def troubles(document: StatusDocument) -> Iterator[Line]:
    """For each job that ended badly: why, and its last words."""
    bad = [job for job in document["jobs"] if job["state"] in ("failed", "cancelled", "unknown") or job["stderr"]]
    for job in bad[:_TROUBLES]:
        where = f" on {job['nodes']}" if job["nodes"] else ""
        slurm = f" (job {job['slurm_id']}, {job['slurm_state']}{where})" if job["slurm_state"] else ""
        yield Line(f"{job['name']}{slurm}: {job['reason']}", "fault")
        for text in (job["stderr"] or "").splitlines():
            yield Line(f"  │ {text}", "note")
    if len(bad) > _TROUBLES:
        yield Line(f"… and {len(bad) - _TROUBLES:,} more that ended badly.", "fault")
    missing = [f"{job['name']}: {what}" for job in document["jobs"] for what in job["missing"]]
    yield from (Line(text, "fault") for text in missing[:_TROUBLES])
    if len(missing) > _TROUBLES:
        yield Line(f"… and {len(missing) - _TROUBLES:,} more that lack an output.", "fault")


def tally(document: StatusDocument) -> str:
    return _counts(_members(document["jobs"])) or "no jobs"


def status_markdown(document: StatusDocument) -> str:
    table = [HEADINGS, ("---",) * len(HEADINGS), *(tuple(map(escape.markdown, cells)) for _, cells in rows(document))]
    parts = ["\n".join(f"| {' | '.join(cells)} |" for cells in table), f"**{tally(document)}**"]
    if lines := [line.text for line in troubles(document)]:
        parts.append(escape.fenced(lines))
    parts += [escape.markdown(line.text.strip()) for each in document["controllers"] for line in controller_lines(each)]
    return "\n\n".join(parts) + "\n"


def _row(jobs: Sequence[JobStatus], with_cluster: bool) -> tuple[str, tuple[str, ...]]:
    lead = min(jobs, key=lambda job: PRECEDENCE.index(job["state"]))
    name, slurm_id = lead["name"], lead["slurm_id"] or ""
    if len(jobs) > 1:
        name, slurm_id = f"{lead['manifest']} ({len(jobs):,} points)", slurm_id.partition("_")[0]
    many = len(jobs) > 1 or lead["counts"] is not None
    return lead["state"], (
        f"{name} on {lead['cluster']}" if with_cluster else name,
        _counts(_members(jobs)) if many else lead["state"],
        str(max(job["attempt"] for job in jobs) or ""),
        slurm_id,
        "" if many or lead["seconds"] is None else duration(max(lead["seconds"], 0)),
        "; ".join(_notes(lead, jobs, many)),
    )


def _notes(lead: JobStatus, jobs: Sequence[JobStatus], many: bool) -> Iterator[str]:
    outdated = next(filter(None, (job["outdated_reason"] for job in jobs)), None)
    is_only_early = lead["schedule"] and lead["reason"].startswith("BeginTime")
    if lead["reason"] not in ("", outdated, *lead["missing"]) and not is_only_early:
        yield lead["reason"]
    if recurrences := [job["schedule"] for job in jobs if job["schedule"]]:
        worst = max(recurrences, key=lambda each: (each["last"] or "", each["last_state"] != "succeeded"))
        if worst["last"]:
            yield f"last run {worst['last']} {worst['last_state']}"
        yield f"next run {min(each['next'] for each in recurrences)}"
    is_named = lead["reason"].startswith("failed its node check on")
    if not many and lead["nodes"] and lead["state"] in ("running", "retrying", "failed") and not is_named:
        yield f"on {lead['nodes']}"
    if heard := [job for job in jobs if job["output_age"] is not None]:
        yield _silence(max(heard, key=lambda job: job["output_age"] or 0), many)
    if not many and lead["restarts"]:
        yield f"restart {lead['restarts']}"
    yield from dict.fromkeys(job["warning"] for job in jobs if job["warning"])
    if outdated:
        yield from (outdated, "outdated")
    if waiting := sum(len(job["unpublished"]) for job in jobs):
        yield f"{waiting:,} to publish"
    if lacking := sum(len(job["missing"]) for job in jobs):
        yield f"{lacking:,} with outputs missing" if many else "an output is missing"
    if edit := next(filter(None, (job["hand_edit"] for job in jobs)), None):
        yield f"edited by hand: {edit}"


def _silence(job: JobStatus, many: bool) -> str:
    age = duration(job["output_age"] or 0)
    if many:
        return f"longest silence {age}"
    return f"last output {age} ago" if job["last_output"] else "no output yet"


def _members(jobs: Sequence[JobStatus]) -> Counter[str]:
    counts = Counter[str](job["state"] for job in jobs if not job["counts"])
    for of_array in filter(None, (job["counts"] for job in jobs)):
        counts.update(of_array)
    return counts


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{counts[state]:,} {state}" for state in PRECEDENCE if counts.get(state))
