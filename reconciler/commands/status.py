"""status: how every job stands, read live."""

import gc
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice, zip_longest

from reconciler.commands.controller.status import seen_in
from reconciler.commands.logs.activity import last_outputs
from reconciler.commands.logs.paths import ends_of_stderr
from reconciler.commands.saves import unsaved
from reconciler.commands.seeing import read_again, see
from reconciler.errors import ReconcilerError, Temporary, causes
from reconciler.model.attempt import Attempt, Member
from reconciler.model.plan import ENDED_BADLY, Plan, Report, Status
from reconciler.model.request import Request, Selection
from reconciler.views import escape
from reconciler.views.status_document import StatusDocument, status_document
from reconciler.views.status_entries import Signs
from reconciler.workspace.workspace import Workspace

_TAILS = 100
"""For how many failed jobs the end of stderr is fetched."""


def status(workspace: Workspace, selection: Selection, verify: bool = False) -> StatusDocument:
    seen = see(workspace, Request(selection, verify=verify))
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
            read_again(workspace)
        try:
            document = status(workspace, selection, verify)
        except Temporary as trouble:
            document["unreachable"] = dict.fromkeys(workspace.sites, trouble.cause)


def _document(workspace: Workspace, plans: Sequence[Plan], selection: Selection) -> StatusDocument:
    signs = {plan.cluster: _signs(workspace, plan, selection.of(plan)) for plan in plans}
    return status_document(workspace.project, plans, selection, signs)


def _signs(workspace: Workspace, plan: Plan, statuses: Sequence[Status]) -> Signs:
    site, failures = workspace.sites[plan.cluster], _failures_to_read(statuses)
    tails = ends_of_stderr(site, plan.survey, failures) if failures else []
    stderr = {each.member: tail for each, tail in zip(failures, tails, strict=True)} | _failed_builds(plan, statuses)
    secrets = workspace.secrets().values() if stderr else ()
    redacted = {member: escape.redact(text, secrets) for member, text in stderr.items()}
    return Signs(last_outputs(workspace, plan, statuses), unsaved(site, plan, statuses), redacted)


def _failed_builds(plan: Plan, statuses: Sequence[Status]) -> dict[Member, str]:
    """The log of each is shown once, with the first job that it blocks."""
    logs = {}
    for environment in (each for each in plan.environments if each.state == "failed"):
        jobs = set(environment.jobs)
        if blocked := next((each for each in statuses if each.member[0] in jobs), None):
            logs[blocked.member] = f"{environment.build.log}\n(the end of {environment.log})"
    return logs


def _failures_to_read(statuses: Sequence[Status]) -> list[Attempt]:
    """Manifests and reasons take turns. Nobody knows the secrets of an unread manifest, so they could not be hidden."""
    alike: dict[tuple[str, str], list[Attempt]] = {}
    for each in statuses:
        if each.state == "failed" and each.attempt and not each.unread:
            alike.setdefault((each.manifest, each.reason), []).append(each.attempt)
    return list(islice(filter(None, chain.from_iterable(zip_longest(*alike.values()))), _TAILS))
