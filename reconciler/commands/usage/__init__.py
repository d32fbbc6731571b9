"""usage: what the jobs used against what they asked for, and what they might ask for instead."""

from collections.abc import Iterator, Sequence
from functools import cache

from reconciler.cluster.steps import accounted_usage
from reconciler.commands import lookup
from reconciler.commands.plan import look
from reconciler.commands.usage.measured import Measured, leading_to
from reconciler.commands.usage.sizing import size_up
from reconciler.commands.usage.writing import write_suggestions
from reconciler.errors import causes
from reconciler.model.attempt import Attempt
from reconciler.model.job import Job
from reconciler.model.observation import Record, Used
from reconciler.model.plan import Plan, Status
from reconciler.model.request import Request, Selection
from reconciler.views.usage import JobUsage, UsageDocument
from reconciler.workspace.workspace import Workspace


def usage(workspace: Workspace, selection: Selection, write: bool = False) -> UsageDocument:
    seen = look(workspace, Request(selection))
    found = [each for plan in seen.plans for each in _usage_in(workspace, plan, selection)]
    if write:
        write_suggestions(workspace.root, workspace.project.jobs, found)
    return UsageDocument(version=1, jobs=[entry for _, entry in found], unreachable=causes(seen.failures))


def _usage_in(workspace: Workspace, plan: Plan, selection: Selection) -> Iterator[tuple[Job, JobUsage]]:
    """A suggestion is for all the points that ask for the same, so naming one of them names them all."""
    chosen = {each.manifest for each in selection.of(plan)}
    groups: dict[object, tuple[Job, list[Status]]] = {}
    for status in plan.statuses:
        if (job := status.job) and job.manifest in chosen:
            groups.setdefault((job.manifest, tuple(job.options.items())), (job, []))[1].append(status)
    if not groups:
        return
    lookup.need_shell(workspace, plan.cluster, "usage")
    successes = [attempt for _, statuses in groups.values() for attempt in filter(None, map(_success, statuses))]
    measured = {each.attempt.ticket: each for each in _measure(workspace, plan, successes)}
    manifests = [job.manifest for job, _ in groups.values()]
    capacity = cache(workspace.sites[plan.cluster].scheduler.capacity)
    for job, statuses in groups.values():
        own = [measured[attempt.ticket] for attempt in filter(None, map(_success, statuses))]
        name = job.manifest if manifests.count(job.manifest) == 1 else job.name
        yield job, size_up(name, job, statuses, own, capacity)


def _success(status: Status) -> Attempt | None:
    """Only work that ran to its end shows what it takes. A job that recurs is nearly always queued for its next run."""
    attempt = status.last_run if status.ahead else status.attempt if status.state == "succeeded" else None
    return attempt if attempt and attempt.has_succeeded and attempt.runs else None


def _measure(workspace: Workspace, plan: Plan, attempts: Sequence[Attempt]) -> Iterator[Measured]:
    """Both sources take samples, and can only miss a peak. So the higher is the truer."""
    layout, ours = plan.survey.layout, [each for each in attempts if not each.adopted]
    records = workspace.sites[plan.cluster].storage.records(layout, [each.ticket for each in ours]) if ours else {}
    alone = [each for each in ours if not each.pack_size]  # Accounting knows only the whole pack.
    accounted = accounted_usage(workspace.shell(plan.cluster), layout, alone)
    ledger = plan.ledger
    if ledger.archive and (retried := {each.job for each in attempts if each.number > 1}):
        ledger = ledger.recall(workspace.sites[plan.cluster].ledger.recall(layout, ledger, retried))
    for attempt in attempts:
        starts = [each.used for each in records.get(attempt.ticket, Record()).restarts if each.used]
        found = [accounted[attempt.ticket]] if attempt.ticket in accounted else []
        if starts:
            found.append(Used(max(each.kib for each in starts), sum(each.cpu_seconds for each in starts)))
        used = Used(max(each.kib for each in found), max(each.cpu_seconds for each in found)) if found else None
        earlier = leading_to(attempt, ledger.attempts.get(attempt.member, ()))
        yield Measured(attempt, used, attempt.ticket in accounted, earlier)
