"""What the report's page is drawn from: each member with its attempts, and what it needs."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict

from reconciler.model.attempt import Member, member_name
from reconciler.model.job import Job, Need
from reconciler.model.plan import Status
from reconciler.model.project import Project
from reconciler.model.request import Selection
from reconciler.views.faults import Fault, as_entries
from reconciler.views.history_document import AttemptHistory, RunEntry, attempt_entry
from reconciler.views.results.document import JobResult
from reconciler.views.results.table import Table, note_of, short
from reconciler.views.saves import lost_seconds

_MOST_COLUMNS = 500


class ReportRun(RunEntry):
    lost_seconds: int
    """The last so many of its seconds."""


class ReportAttempt(TypedDict):
    """The fields of `history` that the page shows."""

    attempt: int
    slurm_id: str | None
    commit: str | None
    clean: bool
    submitted: int
    ended: int | None
    why: str
    state: str
    detail: str
    cpus: int
    gpus: int
    packed: bool
    """Its Slurm id is then its pack's, and its CPUs and GPUs are its own share of that."""
    runs: list[ReportRun]


class ReportJob(TypedDict):
    name: str
    manifest: str
    cluster: str
    state: str
    """As in `status`, or `removed` for a job that lives only in the history."""
    reason: str
    outdated: str
    """Why it is, if it is."""
    description: str
    labels: dict[str, str]
    checkpoint: bool
    needs: list[int]
    """Places in the document's `needs`."""
    attempts: list[ReportAttempt]


class ReportResult(TypedDict):
    name: str
    cluster: str
    cells: list[float | str | None]
    note: str


class ReportResults(TypedDict):
    columns: list[str]
    keys: int
    """How many of the columns are matrix keys. The others are metrics."""
    jobs: list[ReportResult]


class ReportDocument(TypedDict):
    project: str
    commit: str
    clean: bool
    now: int
    needs: list[list[str]]
    """The selected jobs that each need stands for. Thousands of points may share one need of thousands of jobs."""
    jobs: list[ReportJob]
    results: ReportResults
    unreachable: dict[str, str]
    diagnostics: list[Fault]


def report_document(
    project: Project,
    statuses: Mapping[str, Sequence[Status]],
    histories: Iterable[AttemptHistory],
    selection: Selection,
    now: int,
    unreachable: Mapping[str, str],
    results: Sequence[JobResult] = (),
) -> ReportDocument:
    """`statuses` are by cluster."""
    members: dict[tuple[str, Member], tuple[Status | None, list[AttemptHistory]]] = {
        (cluster, status.member): (status, []) for cluster, some in statuses.items() for status in some
    }
    for history in histories:
        members.setdefault((history.cluster, history.attempt.member), (None, []))[1].append(history)
    declared = {job.name: job for job in project.jobs}
    selected = {job.name: job for job in project.jobs if selection.holds_job(job)}
    needs = dict.fromkeys(need for job in selected.values() for need in job.needs)
    places = {need: place for place, need in enumerate(needs)}
    jobs = []
    for (cluster, member), (status, own) in members.items():
        entry = _job(cluster, member, declared.get(member[0]), status, own, places)
        if selection.holds(member[0], entry["manifest"], cluster, entry["labels"]):
            jobs.append(entry)
    return ReportDocument(
        project=project.config.project,
        commit=project.checkout.commit,
        clean=project.checkout.clean,
        now=now,
        needs=[[name for name in need.jobs if name in selected] for need in needs],
        jobs=jobs,
        results=_results(results),
        unreachable=dict(unreachable),
        diagnostics=as_entries(project.faults),
    )


def _results(results: Sequence[JobResult]) -> ReportResults:
    table = Table.of(results)
    columns = table.columns[:_MOST_COLUMNS]
    jobs = [
        ReportResult(
            name=result["name"],
            cluster=result["cluster"],
            cells=[_cell(cells.get(column)) for column in columns],
            note=note_of(result),
        )
        for result, cells in zip(results, table.cells, strict=True)
    ]
    return ReportResults(columns=columns, keys=len({key for each in results for key in each["matrix"]}), jobs=jobs)


def _cell(value: Any) -> float | str | None:
    is_number = type(value) is float or (type(value) is int and abs(value) < 2**53)
    return value if is_number or value is None else short(value)


def _job(
    cluster: str,
    member: Member,
    job: Job | None,
    status: Status | None,
    histories: list[AttemptHistory],
    places: Mapping[Need, int],
) -> ReportJob:
    service = bool(job and job.handling.service)
    last_manifest = histories[-1].attempt.manifest if histories else member[0]
    return ReportJob(
        name=member_name(member),
        manifest=job.manifest if job else last_manifest,
        cluster=cluster,
        state=status.state if status else "removed",
        reason=status.reason if status else "it is no longer declared on this cluster",
        outdated=status.outdated if status else "",
        description=job.handling.description if job else "",
        labels=dict(job.handling.labels) if job else {},
        checkpoint=bool(job and job.checkpoint),
        needs=[places[need] for need in job.needs if need in places] if job and status else [],
        attempts=[_attempt(history, service) for history in histories],
    )


def _attempt(history: AttemptHistory, service: bool) -> ReportAttempt:
    """page.html says in words what counts as lost: keep the two alike."""
    entry = attempt_entry(history)
    return ReportAttempt(
        attempt=entry["attempt"],
        slurm_id=entry["slurm_id"],
        commit=entry["commit"],
        clean=entry["clean"],
        submitted=entry["submitted"],
        ended=entry["ended"],
        why=entry["why"],
        state=entry["state"],
        detail=entry["detail"],
        cpus=entry["cpus"],
        gpus=entry["gpus"],
        packed=bool(history.attempt.pack_size),
        runs=[_run(run, service) for run in entry["runs"]],
    )


def _run(run: RunEntry, service: bool) -> ReportRun:
    lost = 0 if service else lost_seconds(run["state"], run["started"], run["seconds"] or 0, run["saved"])
    return ReportRun(**run, lost_seconds=lost)
