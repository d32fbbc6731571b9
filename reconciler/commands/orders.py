"""retry and cancel: a person's orders about particular jobs."""

import re
from typing import NamedTuple

from reconciler.commands.reconcile import reconcile
from reconciler.engine.ports import Progress
from reconciler.errors import Permanent
from reconciler.model.plan import Report, Status
from reconciler.model.request import Request
from reconciler.workspace.workspace import Workspace

_UNFINISHED = "queued", "running", "blocked", "new", "waiting", "retrying"


class Obeyed(NamedTuple):
    report: Report
    spared: list[str]
    """Why some jobs were left alone, though the order was meant for them."""


def give(workspace: Workspace, request: Request, progress: Progress) -> Obeyed:
    """Raises if the order came to nothing, and the person who gave it would not expect that."""
    _check_spelling(workspace, request)
    report = reconcile(workspace, request, progress)
    statuses = [each for plan in report.plans for each in request.selection.of(plan) if request.reaches(each.member)]
    spared = [each for each in statuses if _is_spared(each, request)]
    if statuses and not (report.failures or report.was_taken_over or any(plan.actions for plan in report.plans)):
        by_name = request.mode == "retry" and request.selection.names and not request.states
        if spared or (by_name and not any(each.state == "waiting" for each in statuses)):
            raise _why_not((spared or statuses)[0], request)
    return Obeyed(report, list(dict.fromkeys(_why_not(each, request).cause for each in spared)))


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
    name, handling = status.member[0], status.job.handling if status.job else None
    runs_anew = request.order == "retry-force" or (request.order == "retry-latest" and status.outdated)
    if handling and (handling.frozen or (handling.protect and (runs_anew or request.mode == "cancel"))):
        key = "frozen" if handling.frozen else "protect"
        return Permanent(f"{name} has `{key}: true`, so it was left alone.", "Take that out of its manifest first.")
    if request.remake and status.state == "succeeded":
        return Permanent(f"{name} has all its outputs, so there is nothing to remake.", "--force runs it again.")
    if status.outdated and request.order == "retry-latest":
        fix = f"It is outdated only because {status.outdated}. Name that job too."
    elif status.outdated and request.order == "retry":
        fix = "It is outdated: --latest runs the newest version."
    elif status.state == "succeeded":
        fix = "--force runs it again, and then the jobs that need it."
    else:
        fix = status.reason
    state = "has succeeded" if status.state == "succeeded" else f"is {status.state}"
    return Permanent(f"{name} {state}, so there is nothing to {request.mode}.", fix)
