"""How the jobs stand, as the document that `status` prints."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, TypedDict

from reconciler.model.layout import work_folder
from reconciler.model.ledger import Attempt, Member, Run, member_name
from reconciler.model.plan import Plan, State, Status
from reconciler.model.project import Project
from reconciler.model.request import Selection
from reconciler.model.schedule import occurrence_text
from reconciler.slurm.states import signature
from reconciler.views.controller import ControllerStatus
from reconciler.views.plan_document import Copy, copy_of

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

_NO_SAVE = "no save was seen before it was cut short"
_ENDS: Mapping[str, State] = {"succeeded": "succeeded", "cancelled": "cancelled", "unknown": "unknown"}
_SLURM_STATES = {
    **dict.fromkeys(("stalled", "transient", "bad_node"), "FAILED"),
    "succeeded": "COMPLETED",
    "oom": "OUT_OF_MEMORY",
    "displaced": None,
    "unknown": None,
    "": None,
}


class Recurrence(TypedDict):
    """Occurrences are in UTC, as in `RECONCILER_SCHEDULED`."""

    last: str | None
    """The occurrence of the latest run that has ended."""
    last_state: State | None
    next: str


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
    outdated_reason: str | None
    unpublished: list[Copy]
    """The targets that do not hold its outputs yet."""
    missing: list[str]
    """What was found to be gone of its outputs. Only `--verify` looks at all of them."""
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
    last_output: int | None
    """When a job that runs last wrote to its logs, or to its `watchdog.file`. Of an array, the index silent longest."""
    output_age: int | None
    """Seconds since then, or since the start if there is no output yet."""
    warning: str | None
    stuck: bool
    """It is queued for a reason that can never clear."""
    hand_edit: str | None
    stderr: str | None
    """The end of it, for the first few jobs that failed."""
    schedule: Recurrence | None


class StatusDocument(TypedDict):
    version: int
    project: str
    jobs: list[JobStatus]
    unreachable: dict[str, str]
    controllers: list[ControllerStatus]


class Signs(NamedTuple):
    """What the jobs' own files on one cluster show."""

    outputs: Mapping[Member, int]
    """When running members last gave any."""
    unsaved: Collection[Member]
    """Those with a `checkpoint` that were cut short, and not seen to save."""


def status_document(
    project: Project,
    plans: Sequence[Plan],
    selection: Selection,
    stderr: Mapping[Member, str],
    signs: Mapping[str, Signs],
) -> StatusDocument:
    jobs = []
    for plan in plans:
        by_job: dict[str, list[Status]] = {}
        for status in selection.of(plan):
            by_job.setdefault(status.member[0], []).append(status)
        copies: dict[str, list[Copy]] = {}
        for publication in (each for each in plan.publications if not each.done):
            copies.setdefault(publication.member[0], []).append(copy_of(publication))
        seen = signs.get(plan.cluster, Signs({}, ()))
        jobs += [_job(statuses, plan, stderr, copies.get(name, []), seen) for name, statuses in by_job.items()]
    return StatusDocument(version=1, project=project.config.project, jobs=jobs, unreachable={}, controllers=[])


def _job(
    statuses: Sequence[Status],
    plan: Plan,
    stderr: Mapping[Member, str],
    copies: list[Copy],
    signs: Signs,
) -> JobStatus:
    """One member leads, and speaks for an array."""
    lead = min(statuses, key=lambda each: (PRECEDENCE.index(each.state), -_number(each)))
    failed = next((each for each in statuses if each.state == "failed"), None)
    outdated = next((each.outdated for each in statuses if each.outdated), "")
    missing = [each.missing for each in statuses if each.missing]
    failed_copies = [f"not published to {each['target']}: {each['error']}" for each in copies if each["error"]]
    attempt, run, is_array = lead.attempt, _latest_run(lead, plan.survey.now), lead.member[1] is not None
    output_age, last_output = _longest_silence(statuses, signs.outputs, plan.survey.now)
    return JobStatus(
        name=lead.member[0],
        state=lead.state,
        attempt=max(map(_number, statuses)),
        slurm_id=_slurm_id(attempt, is_array),
        slurm_state=_slurm_state(lead),
        exit_code=_exit_code(failed or lead),
        reason=_reason(lead, failed if is_array else None, next(iter([*missing, *failed_copies]), outdated)),
        commit=attempt.commit or None if attempt else None,
        outdated=bool(outdated),
        outdated_reason=outdated or None,
        missing=missing,
        unpublished=copies,
        nodes=run.nodes or None if run else None,
        workdir=work_folder(attempt) if attempt else None,
        manifest=lead.manifest,
        cluster=plan.cluster,
        declared=any(each.job for each in statuses),
        counts=dict(Counter(each.state for each in statuses)) if is_array else None,
        restarts=_restarts(lead),
        started=run.started if run else None,
        seconds=run.ended - run.started if run else None,
        last_output=last_output,
        output_age=output_age,
        warning=_NO_SAVE if any(each.member in signs.unsaved for each in statuses) else None,
        stuck=lead.stuck and lead.state == "queued",
        hand_edit=_hand_edit(lead),
        stderr=next((stderr[each.member] for each in statuses if each.member in stderr), None),
        schedule=_recurrence(statuses),
    )


def _longest_silence(
    statuses: Sequence[Status], outputs: Mapping[Member, int], now: int
) -> tuple[int | None, int | None]:
    times = [(outputs[each.member], each.row.started) for each in statuses if each.member in outputs and each.row]
    if not times:
        return None, None
    last, started = min(times, key=max)
    return max(now - max(last, started), 0), last or None


def _recurrence(statuses: Sequence[Status]) -> Recurrence | None:
    if not (upcoming := [each.next_occurrence for each in statuses if each.next_occurrence]):
        return None
    runs = [each.last_run for each in statuses if each.last_run]
    last = max(runs, key=lambda run: (run.scheduled, not run.has_succeeded), default=None)
    return Recurrence(
        last=occurrence_text(last.scheduled) if last else None,
        last_state=_ENDS.get(last.outcome, "failed") if last else None,
        next=occurrence_text(min(upcoming)),
    )


def _reason(lead: Status, failed_index: Status | None, flaw: str) -> str:
    if failed_index:
        return f"{member_name(failed_index.member)}: {failed_index.reason}"
    return lead.reason or (flaw if lead.state == "succeeded" else "")


def _number(status: Status) -> int:
    return status.attempt.number if status.attempt else 0


def _exit_code(status: Status) -> int | None:
    return status.attempt.exit_code if status.attempt else None


def _slurm_id(attempt: Attempt | None, is_array: bool) -> str | None:
    if not (attempt and attempt.slurm_id):
        return None
    return attempt.slurm_id if is_array else attempt.slurm_ref


def _slurm_state(status: Status) -> str | None:
    if status.row:
        return status.row.state
    outcome = status.attempt.outcome if status.attempt and status.attempt.slurm_id else ""
    return _SLURM_STATES.get(outcome, outcome.upper())


def _latest_run(status: Status, now: int) -> Run | None:
    if status.row and status.state == "running":
        return Run(status.row.started, now, status.row.nodes, "")
    return status.attempt.runs[-1] if status.attempt and status.attempt.runs else None


def _restarts(status: Status) -> int:
    if status.row:
        return status.row.restarts
    return max(len(status.attempt.runs) - 1, 0) if status.attempt else 0


def _hand_edit(status: Status) -> str | None:
    attempt, row = status.attempt, status.row
    if not (attempt and row and attempt.seen) or attempt.outcome:
        return None
    before, after = attempt.seen, signature(row)
    return None if before == after or "-" in (before, after) else f"{before} → {after}"
