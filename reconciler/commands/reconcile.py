"""reconcile: one pass, or passes until every selected job has ended."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from time import monotonic, sleep

from reconciler.engine.ports import Audience, Progress
from reconciler.engine.rounds import see_through
from reconciler.errors import Temporary, causes
from reconciler.model.event import Event
from reconciler.model.plan import Execution, Report, State, Status
from reconciler.model.request import Overrides, Request, Selection
from reconciler.slurm.pending import NEVER_SATISFIED
from reconciler.views import escape
from reconciler.views.events import messages
from reconciler.views.plan_document import PlanDocument, plan_document
from reconciler.workspace.workspace import Workspace

LONGEST_PAUSE = 30.0


def _silently(cluster: str, done: int, total: int) -> None:
    pass


def reconcile(workspace: Workspace, request: Request, progress: Progress = _silently) -> Report:
    audience = _audience(workspace.connect(), request.selection)
    sites = {name: replace(site, audience=audience) for name, site in workspace.sites.items()}
    return see_through(workspace.source, sites, request, workspace.secrets(), progress)


def _audience(workspace: Workspace, selection: Selection) -> Audience | None:
    if not (webhook := workspace.webhook):
        return None
    project = workspace.config.project

    def post(events: Sequence[Event]) -> None:
        for kind, text, details in messages(events):
            webhook.send(escape.line(f"{project}: {text}"), {"event": kind, "project": project, **details})

    return Audience(selection, post)


def document_of(workspace: Workspace, report: Report, selection: Selection) -> PlanDocument:
    """The plan that was carried out, with each action's result."""
    results = {each.plan.cluster: each.results for each in report.executions}
    document = plan_document(workspace.project, report.plans, selection, results)
    document["unreachable"] = causes(report.failures)
    return document


def until_ended(
    workspace: Workspace,
    request: Request,
    interval: float | None,
    timeout: float | None,
    progress: Progress = _silently,
) -> Iterator[Report | Temporary]:
    """What came of each pass. The first and the last are reports: a cluster that answered once is waited for.

    Without an `interval`, pauses start short and grow, so that a quick job is quickly done and a long one costs little.
    """
    started = monotonic()
    # A limit can spread one rerun over many passes, all by the manifests that were read at the start.
    later = replace(request.afterwards(), overrides=Overrides(allow_mass_rerun=request.overrides.allow_mass_rerun))
    latest: Report | Temporary = reconcile(workspace, request, progress)
    while True:
        yield latest
        if isinstance(latest, Report) and _is_over(latest, request.selection):
            return
        elapsed = monotonic() - started
        if timeout is not None and elapsed >= timeout:
            raise Temporary(f"Not every job has ended after {timeout:g} s.", "They go on. Run this again to wait more.")
        pauses = (
            interval or min(1 + elapsed / 10, LONGEST_PAUSE),
            latest.look_again if isinstance(latest, Report) else None,
            None if timeout is None else timeout - elapsed,
        )
        sleep(min(pause for pause in pauses if pause is not None))
        try:
            latest = reconcile(workspace, later, progress)
        except Temporary as trouble:
            latest = trouble


def untouched(execution: Execution, selection: Selection) -> list[Status]:
    """The declared members that the pass left as it found them."""
    return [each for each in selection.of(execution.plan) if each.job and each.member not in execution.results]


def state_by_now(status: Status) -> State:
    """A job whose next run is not due yet stands as its last one ended."""
    if not status.ahead or status.state not in ("queued", "waiting"):
        return status.state
    return "failed" if status.last_run and not status.last_run.has_succeeded else "succeeded"


def _is_over(report: Report, selection: Selection) -> bool:
    if report.failures:
        return not all(isinstance(error, Temporary) for error in report.failures.values())
    return not any(_goes_on(each, selection) for each in report.executions)


def _goes_on(execution: Execution, selection: Selection) -> bool:
    if any(each.is_coming for each in execution.plan.environments):
        return True
    if any(result.status not in ("rejected", "deferred") for result in execution.results.values()):
        return True
    return any(map(_moves_by_itself, untouched(execution, selection)))


def _moves_by_itself(status: Status) -> bool:
    if status.behind or (status.ahead and status.state != "running"):
        return False
    if status.state == "queued":  # Any other reason that can never clear may yet be cleared by an administrator.
        return not (status.row and status.row.reason == NEVER_SATISFIED)
    if status.state == "running":
        return not (status.job and status.job.handling.service)
    return status.state in ("retrying", "waiting") and not status.stuck
