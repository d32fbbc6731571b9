"""What `gc` knows before it deletes or folds anything."""

from collections.abc import Sequence
from dataclasses import replace

from reconciler.commands import lookup
from reconciler.commands.plan import look
from reconciler.engine.guard import guard
from reconciler.model.ledger import Ledger
from reconciler.model.plan import Plan
from reconciler.model.request import Request, Selection
from reconciler.workspace.workspace import Workspace

ASIDE = ".gc"
"""Ends the name of what is about to be deleted."""


def guarded_plans(workspace: Workspace, clusters: tuple[str, ...]) -> Sequence[Plan]:
    """The guards of a pass apply: to a stale checkout, the newest results would look like garbage."""
    request = Request(Selection(clusters=clusters))
    seen = look(workspace, request)
    for failure in seen.failures.values():
        raise failure
    guard(workspace.source, [replace(plan, actions=()) for plan in seen.plans], request)
    for plan in seen.plans:
        lookup.need_shell(workspace, plan.cluster, "gc")
    return seen.plans


def with_archive(workspace: Workspace, plan: Plan, ledger: Ledger) -> Ledger:
    if not ledger.archive:
        return ledger
    return ledger.recall(workspace.sites[plan.cluster].ledger.recall(plan.survey.layout, ledger, None))
