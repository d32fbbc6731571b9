"""retry and cancel: a person's orders about particular jobs."""

import re
from collections.abc import Sequence

from reconciler.commands.plan import describe, look
from reconciler.commands.reconcile import reconcile
from reconciler.engine.ports import Progress
from reconciler.errors import Permanent
from reconciler.model.job import Job
from reconciler.model.plan import Plan, Report, Status
from reconciler.model.request import Request
from reconciler.views.plan_document import PlanDocument
from reconciler.views.plan_order import describe_order
from reconciler.workspace.workspace import Workspace

_UNFINISHED = "queued", "running", "blocked", "new", "waiting", "retrying"


def give(workspace: Workspace, request: Request, progress: Progress) -> tuple[Report, list[str]]:
    """What was done, and why some jobs were left alone."""
    _check_spelling(workspace, request)
    report = reconcile(workspace, request, progress)
    if not (report.failures or report.was_taken_over):
        _check_effect(report.plans, request)
    return report, _spared(report.plans, request)


def plan_order(workspace: Workspace, request: Request) -> tuple[PlanDocument, list[str]]:
    """What `give` would do and say. It changes nothing."""
    _check_spelling(workspace, request)
    seen = look(workspace, request)
    if not seen.failures:
        _check_effect(seen.plans, request)
    document = describe(workspace, request, seen)
    describe_order(document, seen.plans, request)
    return document, _spared(seen.plans, request)


def _reached(plans: Sequence[Plan], request: Request) -> list[Status]:
    return [each for plan in plans for each in request.selection.of(plan) if request.reaches(each.member)]


def _check_effect(plans: Sequence[Plan], request: Request) -> None:
    """Raises if the order comes to nothing, and the person who gave it would not expect that."""
    if any(plan.actions for plan in plans) or not (statuses := _reached(plans, request)):
        return
    if spared := [each for each in statuses if _is_spared(each, request)]:
        raise _why_not(spared[0], request)
    by_name = request.mode == "retry" and request.selection.names and not request.states
    if by_name and not any(each.state == "waiting" for each in statuses):
        named = (each for each in statuses if each.member[0] not in request.selection.needed)
        raise _why_not(next(named, statuses[0]), request)


def _spared(plans: Sequence[Plan], request: Request) -> list[str]:
    """Why some jobs are left alone, though the order is meant for them. The points of a matrix share a sentence."""
    by_manifest: dict[tuple[str, str], set[str]] = {}
    for status in _reached(plans, request):
        if status.job and _is_spared(status, request):
            by_manifest.setdefault((status.manifest, _sparing_key(status.job)), set()).add(status.member[0])
    return [
        _left_alone(f"{manifest} ({len(jobs):,} points)" if len(jobs) > 1 else min(jobs), key)
        for (manifest, key), jobs in by_manifest.items()
    ]


def _sparing_key(job: Job) -> str:
    return "frozen" if job.handling.frozen else "protect"


def _left_alone(name: str, key: str) -> str:
    return f"{name} has `{key}: true`, so it was left alone."


def _check_spelling(workspace: Workspace, request: Request) -> None:
    """`status` spells an index as `train[3]`, which as a glob would name another job."""
    arrays = {job.name for job in workspace.connect().project.jobs if job.indices}
    for name in request.selection.names:
        if (found := re.fullmatch(r"(.+)\[([0-9,-]+)\]", name)) and found[1] in arrays:
            raise Permanent(f"{name} would be read as a glob.", f"Write {found[1]} --index {found[2]}.")


def _is_spared(status: Status, request: Request) -> bool:
    if request.mode != "cancel" or status.job is None or status.state not in _UNFINISHED:
        return False
    return status.job.handling.protect or status.job.handling.frozen


def _why_not(status: Status, request: Request) -> Permanent:
    name, job = status.member[0], status.job
    runs_anew = request.order == "retry-force" or (request.order == "retry-latest" and status.outdated)
    if job and (job.handling.frozen or (job.handling.protect and (runs_anew or request.mode == "cancel"))):
        return Permanent(_left_alone(name, _sparing_key(job)), "Take that out of its manifest first.")
    if request.remake and status.state == "succeeded":
        return Permanent(f"{name} has all its outputs, so there is nothing to remake.", "--force runs it again.")
    if status.outdated and request.order == "retry-latest":
        fix = f"It is outdated only because {status.outdated}. Name that job too, or pass --with-needs."
    elif status.outdated and request.order == "retry":
        fix = "It is outdated: --latest runs the newest version."
    elif status.state == "succeeded":
        fix = "--force runs it again, and then the jobs that need it."
    elif status.state == "blocked" and not request.selection.with_needs:
        fix = f"{status.reason}. --with-needs also retries the jobs that it needs."
    else:
        fix = status.reason
    state = "has succeeded" if status.state == "succeeded" else f"is {status.state}"
    return Permanent(f"{name} {state}, so there is nothing to {request.mode}.", fix)
