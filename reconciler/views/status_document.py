"""How the jobs stand, as the document that `status` prints."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TypedDict

from reconciler.model.layout import work_folder
from reconciler.model.ledger import Member, member_name
from reconciler.model.plan import Plan, State, Status
from reconciler.model.project import Project
from reconciler.model.request import Selection
from reconciler.slurm.states import signature

PRECEDENCE: tuple[State, ...] = (
    "running",
    "queued",
    "retrying",
    "waiting",
    "new",
    "rejected",
    "failed",
    "unknown",
    "blocked",
    "cancelled",
    "succeeded",
)
"""An array has the first of these that any of its indices has: it has not ended until all have."""

_SLURM_STATES = {"succeeded": "COMPLETED", "oom": "OUT_OF_MEMORY", "unknown": None, "": None}


class JobStatus(TypedDict):
    name: str
    state: State
    attempt: int
    """0 before the first."""
    slurm_id: str | None
    slurm_state: str | None
    exit_code: int | None
    reason: str
    commit: str | None
    outdated: bool
    nodes: str | None
    workdir: str | None
    manifest: str
    cluster: str
    declared: bool
    counts: dict[str, int] | None
    """Of an array's indices, by state."""
    restarts: int
    started: int | None
    seconds: int | None
    """How long its latest run has lasted."""
    stuck: bool
    """It is queued for a reason that can never clear."""
    hand_edit: str | None
    stderr: str | None
    """The end of it, for the first few jobs that failed."""


class StatusDocument(TypedDict):
    version: int
    project: str
    jobs: list[JobStatus]
    unreachable: dict[str, str]


def status_document(
    project: Project, plans: Sequence[Plan], selection: Selection, stderr: Mapping[Member, str]
) -> StatusDocument:
    jobs = []
    for plan in plans:
        by_job: dict[str, list[Status]] = {}
        for status in selection.of(plan):
            by_job.setdefault(status.member[0], []).append(status)
        jobs += [_job(statuses, plan, stderr) for statuses in by_job.values()]
    return StatusDocument(version=1, project=project.config.project, jobs=jobs, unreachable={})


def _job(statuses: Sequence[Status], plan: Plan, stderr: Mapping[Member, str]) -> JobStatus:
    lead = min(statuses, key=lambda each: (PRECEDENCE.index(each.state), -each.attempt.number if each.attempt else 0))
    attempt, row, is_array = lead.attempt, lead.row, lead.member[1] is not None
    run = attempt.runs[-1] if attempt and attempt.runs else None
    running = row if row and lead.state == "running" else None
    failed = next((each for each in statuses if each.state == "failed"), lead)
    outcome = attempt.outcome if attempt and attempt.slurm_id else ""
    edited = attempt and row and not outcome and "-" not in (attempt.seen, signature(row)) and attempt.seen
    return JobStatus(
        name=lead.member[0],
        state=lead.state,
        attempt=max((each.attempt.number for each in statuses if each.attempt), default=0),
        slurm_id=(attempt and (attempt.slurm_id if is_array else attempt.slurm_ref)) or None,
        slurm_state=row.state if row else _SLURM_STATES.get(outcome, outcome.upper()),
        exit_code=failed.attempt.exit_code if failed.attempt else None,
        reason=f"{member_name(failed.member)}: {failed.reason}"
        if is_array and failed.state == "failed"
        else lead.reason,
        commit=(attempt and attempt.commit) or None,
        outdated=any(each.outdated for each in statuses),
        nodes=(running.nodes if running else run and run.nodes) or None,
        workdir=work_folder(attempt) if attempt else None,
        manifest=lead.manifest,
        cluster=plan.cluster,
        declared=any(each.job for each in statuses),
        counts=dict(Counter(each.state for each in statuses)) if is_array else None,
        restarts=row.restarts if row else max(len(attempt.runs) - 1, 0) if attempt else 0,
        started=running.started if running else run.started if run else None,
        seconds=plan.survey.now - running.started if running else run.ended - run.started if run else None,
        stuck=lead.stuck and lead.state == "queued",
        hand_edit=f"{edited} → {signature(row)}" if edited and row and edited != signature(row) else None,
        stderr=next((stderr[each.member] for each in statuses if each.member in stderr), None),
    )
