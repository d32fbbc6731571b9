"""Makes the entries of `status`. There may be 100,000, so a job that is no array takes the short way."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from reconciler.model.attempt import Attempt, Member, Run, member_name
from reconciler.model.layout import work_folder
from reconciler.model.observation import Row
from reconciler.model.plan import ENDED_BADLY, Plan, State, Status
from reconciler.model.schedule import occurrence_text
from reconciler.model.tuples import all_but
from reconciler.slurm import ranges
from reconciler.slurm.pending import needs_a_person
from reconciler.slurm.states import signature
from reconciler.views.history_runs import end_of
from reconciler.views.job_errors import LINES
from reconciler.views.job_status import JobStatus, Part, Recurrence
from reconciler.views.plan_document import Copy, copy_of

_PRECEDENCE: tuple[State, ...] = (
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
_OF_STATUS = all_but(Status, "member", "job", "attempt", "row")
_OF_ATTEMPT = all_but(Attempt, "job", "slot", "home", "version", "fingerprint")
_OF_ROW = all_but(Row, "slot")


class Signs(NamedTuple):
    """What the jobs' own files on one cluster show."""

    outputs: Mapping[Member, int]
    """When running members last gave any."""
    unsaved: Collection[Member]
    """Those with a `checkpoint` that were cut short, and not seen to save."""
    stderr: Mapping[Member, str]
    """The end of it, for some that failed."""


def entries(plan: Plan, statuses: Sequence[Status], signs: Signs) -> list[JobStatus]:
    by_job: dict[str, list[Status]] = {}
    for status in statuses:
        by_job.setdefault(status.member[0], []).append(status)
    jobs: dict[str, JobStatus] = {}
    last_traits, last_name = None, ""
    for name, own in by_job.items():
        if len(own) > 1 or (status := own[0]).member[1] is not None:
            jobs[name] = _array(own, plan, signs)
        elif (traits := _traits(status, signs)) and traits == last_traits and status.attempt:
            jobs[name] = _entry_like(jobs[last_name], name, status.attempt)
        else:
            jobs[name] = _entry(status, plan, signs)
            last_traits, last_name = traits, name
    for publication in plan.publications:
        if not publication.done and publication.member[0] in jobs:
            _add_copy(jobs[publication.member[0]], copy_of(publication))
    return list(jobs.values())


def _traits(status: Status, signs: Signs) -> tuple[object, ...] | None:
    """What the queued points of a sweep have in common. None for a member with more to tell."""
    member, job, attempt, row = status.member, status.job, status.attempt, status.row
    if status.state != "queued" or not (job and attempt and row) or status.missing or status.next_occurrence:
        return None
    if member in signs.outputs or member in signs.unsaved or member in signs.stderr:
        return None
    return job.manifest, _OF_STATUS(status), _OF_ATTEMPT(attempt), _OF_ROW(row)


def _entry_like(other: JobStatus, name: str, attempt: Attempt) -> JobStatus:
    entry = other.copy()
    entry["name"], entry["slurm_id"], entry["workdir"] = name, attempt.slurm_ref or None, work_folder(attempt)
    entry["missing"], entry["unpublished"] = [], []
    return entry


def _entry(status: Status, plan: Plan, signs: Signs) -> JobStatus:
    member, state, attempt, row, now = status.member, status.state, status.attempt, status.row, plan.survey.now
    run, waiting = _latest_run(status, now), row if state == "queued" else None
    last_output = signs.outputs.get(member) if row else None
    is_unsaved = member in signs.unsaved
    return {
        "name": member[0],
        "state": state,
        "attempt": attempt.number if attempt else 0,
        "slurm_id": attempt.slurm_ref or None if attempt else None,
        "slurm_state": row.state if row else _slurm_state(status),
        "exit_code": attempt.exit_code if attempt else None,
        "reason": status.reason or (status.missing or status.outdated if state == "succeeded" else ""),
        "commit": attempt.commit or None if attempt else None,
        "outdated": bool(status.outdated),
        "outdated_reason": status.outdated or None,
        "missing": [status.missing] if status.missing else [],
        "unpublished": [],
        "nodes": run.nodes or None if run else None,
        "workdir": work_folder(attempt) if attempt else None,
        "manifest": status.manifest,
        "cluster": plan.cluster,
        "declared": status.job is not None or status.unread,
        "counts": None,
        "restarts": row.restarts if row else max(len(attempt.runs) - 1, 0) if attempt else 0,
        "started": run.started if run else None,
        "seconds": run.ended - run.started if run and end_of(run) else None,
        "last_output": last_output or None,
        "output_age": max(now - max(last_output, row.started), 0) if row and last_output is not None else None,
        "warning": _NO_SAVE if is_unsaved else None,
        "stuck": status.stuck and state == "queued",
        "hand_edit": _hand_edit(status),
        "stderr": _last_lines(signs.stderr[member]) if member in signs.stderr else None,
        "schedule": _recurrence([status]) if status.next_occurrence else None,
        "slurm_reason": _slurm_reason(status),
        "starts": waiting.started if waiting and waiting.started > now else None,
        "needs_attention": is_unsaved or _needs_attention(status),
        "unread": status.unread,
        "parts": None,
    }


def _array(statuses: Sequence[Status], plan: Plan, signs: Signs) -> JobStatus:
    """One index leads, and speaks for the array where the others have nothing to add."""
    lead = min(statuses, key=lambda each: (_PRECEDENCE.index(each.state), -_number(each)))
    failed = next((each for each in statuses if each.state == "failed"), None)
    outdated = next((each.outdated for each in statuses if each.outdated), "")
    missing = [each.missing for each in statuses if each.missing]
    is_unsaved = any(each.member in signs.unsaved for each in statuses)
    tails = (signs.stderr[each.member] for each in statuses if each.member in signs.stderr)
    heard = (_entry(each, plan, signs) for each in statuses if each.member in signs.outputs)

    entry = _entry(lead._replace(outdated=outdated, missing=missing[0] if missing else ""), plan, signs)
    quietest = max(heard, key=lambda each: each["output_age"] or 0, default=entry)
    if failed:
        entry["reason"] = f"{member_name(failed.member)}: {failed.reason}"
        entry["exit_code"] = failed.attempt.exit_code if failed.attempt else None
    return {
        **entry,
        "attempt": max(map(_number, statuses)),
        "slurm_id": _array_id(lead),
        "missing": missing,
        "declared": lead.unread or any(each.job for each in statuses),
        "counts": dict(Counter(each.state for each in statuses)),
        "last_output": quietest["last_output"],
        "output_age": quietest["output_age"],
        "warning": _NO_SAVE if is_unsaved else None,
        "stderr": next(map(_last_lines, tails), None),
        "schedule": _recurrence(statuses),
        "needs_attention": is_unsaved or any(map(_needs_attention, statuses)),
        "parts": _parts(statuses),
    }


def _parts(statuses: Sequence[Status]) -> list[Part]:
    alike: dict[object, list[Status]] = {}
    for each in statuses:
        alike.setdefault((each.state, each.reason, each.outdated, _number(each), _array_id(each)), []).append(each)
    return [
        Part(
            indices=ranges.compress({each.member[1] or 0 for each in some}),
            count=len(some),
            state=some[0].state,
            reason=some[0].reason,
            slurm_reason=_slurm_reason(some[0]),
            outdated_reason=some[0].outdated or None,
            attempt=_number(some[0]),
            slurm_id=_array_id(some[0]),
        )
        for some in alike.values()
    ]


def _add_copy(entry: JobStatus, copy: Copy) -> None:
    is_first_fault = copy["error"] and not (entry["missing"] or any(each["error"] for each in entry["unpublished"]))
    if is_first_fault and entry["state"] == "succeeded":
        entry["reason"] = f"not published to {copy['target']}: {copy['error']}"
    entry["needs_attention"] |= bool(copy["error"])
    entry["unpublished"].append(copy)


def _needs_attention(status: Status) -> bool:
    """Whether it has gone wrong, or goes no further, unless a person steps in."""
    if status.state in ENDED_BADLY or status.state == "rejected" or status.stuck or status.missing or status.refused:
        return True
    if status.last_run and not status.last_run.has_succeeded:
        return True
    return status.state == "queued" and status.row is not None and needs_a_person(status.row.reason)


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


def _last_lines(text: str) -> str:
    return "\n".join(text.splitlines()[-LINES:])


def _number(status: Status) -> int:
    return status.attempt.number if status.attempt else 0


def _array_id(status: Status) -> str | None:
    return status.attempt.slurm_id or None if status.attempt else None


def _slurm_reason(status: Status) -> str | None:
    return status.row.reason if status.row and status.state == "queued" and status.row.reason != "None" else None


def _slurm_state(status: Status) -> str | None:
    """Of a job that Slurm has forgotten."""
    outcome = status.attempt.outcome if status.attempt and status.attempt.slurm_id else ""
    return _SLURM_STATES.get(outcome, outcome.upper())


def _latest_run(status: Status, now: int) -> Run | None:
    if status.row and status.state == "running":
        return Run(status.row.started, now, status.row.nodes, "")
    return status.attempt.runs[-1] if status.attempt and status.attempt.runs else None


def _hand_edit(status: Status) -> str | None:
    attempt, row = status.attempt, status.row
    if not (attempt and row and attempt.seen) or attempt.outcome:
        return None
    before, after = attempt.seen, signature(row)
    return None if before == after or "-" in (before, after) else f"{before} → {after}"
