"""How a project's controllers stand."""

from reconciler.cluster.controller.controller import Controller
from reconciler.commands import lookup
from reconciler.engine.observe import with_queue
from reconciler.model.ledger import Ledger
from reconciler.model.observation import Survey
from reconciler.views.controller import ControllerStatus, controller_status
from reconciler.workspace.workspace import Workspace


def seen_in(workspace: Workspace, cluster: str, survey: Survey) -> ControllerStatus | None:
    """None if the cluster has no controller, or no shell by which to tell. `survey` has the queue."""
    if not lookup.has_shell(workspace, cluster):
        return None
    traces = Controller(workspace.shell(cluster), survey.layout).traces()
    return controller_status(traces, survey, workspace.config.clusters[cluster]) if traces else None


def look_at(workspace: Workspace, cluster: str) -> ControllerStatus | None:
    """It needs neither valid manifests nor a ledger, since either may be what troubles the controller."""
    lookup.need_shell(workspace, cluster, "controller")
    site = workspace.sites[cluster]
    return seen_in(workspace, cluster, with_queue(site, site.storage.survey(), Ledger()))
