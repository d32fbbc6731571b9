"""nodes: which nodes the project keeps away from, and forgetting them."""

from dataclasses import replace

from reconciler.commands.plan import look
from reconciler.engine.journal import Overtaken
from reconciler.errors import causes
from reconciler.model.ledger import Ledger
from reconciler.model.plan import Plan
from reconciler.model.request import Request, Selection
from reconciler.planner.guards import check_owner
from reconciler.views.nodes import NodesDocument, nodes_document
from reconciler.workspace.workspace import Workspace

_TRIES = 5


def nodes(workspace: Workspace, selection: Selection, clear: bool = False) -> NodesDocument:
    """With `clear`, it gives those that were forgotten. The next pass lets the queued jobs back onto them."""
    seen = look(workspace, Request(selection))
    if clear:
        for plan in seen.plans:
            check_owner(plan.survey)
        for plan in seen.plans:
            _clear(workspace, plan)
    return nodes_document(seen.plans, cleared=clear, unreachable=causes(seen.failures))


def _clear(workspace: Workspace, plan: Plan) -> None:
    store, survey = workspace.sites[plan.cluster].ledger, plan.survey
    for _ in range(_TRIES):
        ledger = store.read(survey.layout)
        if not isinstance(ledger, Ledger):
            return
        if store.swap(survey.layout, replace(ledger, serial=ledger.serial + 1, nodes_cleared=survey.now)):
            return
    raise Overtaken
