"""status: how every job stands, read live."""

import gc
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from reconciler.commands.controller.status import seen_in
from reconciler.commands.logs.activity import last_outputs
from reconciler.commands.logs.paths import last_words
from reconciler.commands.plan import look
from reconciler.commands.saves import unsaved
from reconciler.errors import ReconcilerError, Temporary, causes
from reconciler.model.ledger import Attempt, Member
from reconciler.model.plan import ENDED_BADLY, Plan, Report, Status
from reconciler.model.request import Request, Selection
from reconciler.views import escape
from reconciler.views.status_document import Signs, StatusDocument, status_document
from reconciler.workspace.project import load_project
from reconciler.workspace.workspace import Workspace

_TAILS = 10
"""For how many failed jobs the end of stderr is fetched."""


def status(workspace: Workspace, selection: Selection, verify: bool = False) -> StatusDocument:
    seen = look(workspace, Request(selection, verify=verify))
    document = _document(workspace, seen.plans, selection)
    document["unreachable"] = causes(seen.failures)
    controllers = (seen_in(workspace, plan.cluster, plan.survey) for plan in seen.plans)
    document["controllers"] = list(filter(None, controllers))
    return document


def troubles(workspace: Workspace, report: Report, selection: Selection) -> StatusDocument:
    """The jobs that a pass leaves ended badly."""
    plans = []
    for each in report.executions:
        left = (status for status in each.plan.statuses if status.member not in each.results)
        plans.append(replace(each.plan, statuses=[status for status in left if status.state in ENDED_BADLY]))
    return _document(workspace, plans, selection)


def keep_looking(
    workspace: Workspace, selection: Selection, interval: float, verify: bool = False
) -> Iterator[StatusDocument]:
    """The manifests are read anew each time. A look that fails leaves the last one standing, marked as such."""
    document = status(workspace, selection, verify)
    while True:
        yield document
        gc.collect()
        time.sleep(interval)
        with suppress(ReconcilerError):  # A file in the middle of an edit is no reason to stop.
            workspace.switch_to(load_project(workspace.root, name=workspace.name, config_from=workspace.config_from))
        try:
            document = status(workspace, selection, verify)
        except Temporary as trouble:
            document["unreachable"] = dict.fromkeys(workspace.sites, trouble.cause)


def _document(workspace: Workspace, plans: Sequence[Plan], selection: Selection) -> StatusDocument:
    stderr: dict[Member, str] = {}
    for plan in plans:
        if attempts := _first_failures(plan, selection):
            tails, secrets = (
                last_words(workspace.sites[plan.cluster], plan.survey, attempts),
                workspace.secrets().values(),
            )
            stderr |= {each.member: escape.redact(tail, secrets) for each, tail in zip(attempts, tails, strict=True)}
        stderr |= _logs_of_failed_builds(plan, workspace)
    signs = {plan.cluster: _signs(workspace, plan, selection.of(plan)) for plan in plans}
    return status_document(workspace.project, plans, selection, stderr, signs)


def _signs(workspace: Workspace, plan: Plan, statuses: Sequence[Status]) -> Signs:
    return Signs(last_outputs(workspace, plan, statuses), unsaved(workspace.sites[plan.cluster], plan, statuses))


def _logs_of_failed_builds(plan: Plan, workspace: Workspace) -> dict[Member, str]:
    """Each is shown once, with the first job that it blocks."""
    logs = {}
    for environment in (each for each in plan.environments if each.state == "failed"):
        jobs = set(environment.jobs)
        if blocked := next((each for each in plan.statuses if each.member[0] in jobs), None):
            text = f"{environment.build.log}\n(the end of {environment.log})"
            logs[blocked.member] = escape.redact(text, workspace.secrets().values())
    return logs


def _first_failures(plan: Plan, selection: Selection) -> list[Attempt]:
    """One for each job, of the first few."""
    by_job: dict[str, Attempt] = {}
    for each in selection.of(plan):
        if each.state == "failed" and each.attempt:
            by_job.setdefault(each.member[0], each.attempt)
    return list(by_job.values())[:_TAILS]
