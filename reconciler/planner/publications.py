"""Which outputs a pass copies to their targets."""

import posixpath
from collections.abc import Iterable, Iterator, Mapping

from reconciler.model.attempt import Attempt, ticket_text
from reconciler.model.job import Job
from reconciler.model.layout import Layout, output_path, result_folder
from reconciler.model.plan import Plan, Status
from reconciler.model.publication import Holding, Publication
from reconciler.model.request import Request

_PUBLISHING = "reconcile", "tend"


def targets(jobs: Iterable[Job], layout: Layout, request: Request) -> list[str]:
    """Those that the pass may copy to."""
    publishing = (job for job in jobs if job.handling.publish and request.selection.holds_job(job))
    return list(declared(publishing, layout)) if request.mode in _PUBLISHING else []


def declared(jobs: Iterable[Job], layout: Layout) -> Iterator[str]:
    return (_target(each, task, layout) for job in jobs for each in job.handling.publish.values() for task in job.tasks)


def wanted(plan: Plan, request: Request) -> list[Publication]:
    """Of the successes that stand after this pass. Until a new version has succeeded, its target keeps the last."""
    if request.mode not in _PUBLISHING:
        return []
    acting = {action.member for action in plan.actions}
    found = []
    for status in plan.statuses:
        job = status.job
        if not (job and job.handling.publish and (attempt := _result(status, status.member in acting))):
            continue
        if status.missing or job.handling.frozen or not request.selection.holds_member(job, status.member[1]):
            continue
        for output, written in job.handling.publish.items():
            source = output_path(result_folder(attempt), job.work.outputs[output], attempt.task)
            target = _target(written, attempt.task, plan.survey.layout)
            found.append(Publication(status.member, output, source, target, f"{ticket_text(attempt.ticket)}/{output}"))
    return found


def due(publications: Iterable[Publication], holdings: Mapping[str, Holding]) -> list[Publication]:
    """Those that have failed come last, so that they cannot keep the others from being tried."""
    pairs = ((each, holdings.get(each.target, Holding())) for each in publications)
    stale = (
        each._replace(is_ours=held.is_ours, error=held.error) for each, held in pairs if held.ticket != each.ticket
    )
    return sorted(stale, key=lambda each: bool(each.error))


def _result(status: Status, is_acted_on: bool) -> Attempt | None:
    """A job that recurs has its next run queued at once. Its last one stands, unless the next may be overwriting it."""
    if status.state == "succeeded" and not is_acted_on:
        return status.attempt
    last = status.last_run
    return last if last and last.has_succeeded and (status.ahead or not last.writes) else None


def _target(written: str, task: int | None, layout: Layout) -> str:
    target = written if task is None else written.replace("%a", str(task))
    return posixpath.normpath(layout.absolute(target)) if target.startswith(("/", "~/")) else target
