"""ledger recover and ledger move. Each works on one cluster after another, and tells of each as it is done."""

from collections.abc import Iterator

from reconciler.commands.ledger.move import move
from reconciler.commands.ledger.recover import recover
from reconciler.model.ledger import Ledger
from reconciler.model.project import LedgerKind
from reconciler.model.request import Selection
from reconciler.planner.guards import check_owner
from reconciler.planner.selection import check_clusters
from reconciler.workspace.sites import ledger_store
from reconciler.workspace.workspace import Workspace


def recover_each(workspace: Workspace, selection: Selection) -> Iterator[tuple[str, Ledger | None]]:
    check_clusters(selection, workspace.config)
    for name in filter(selection.holds_cluster, workspace.sites):
        check_owner(workspace.sites[name].storage.survey())
        yield name, recover(workspace.sites[name])


def move_each(workspace: Workspace, to: LedgerKind) -> Iterator[tuple[str, int | None]]:
    kinds: tuple[LedgerKind, LedgerKind] = ("git" if to == "cluster" else "cluster", to)
    for name, cluster in workspace.config.clusters.items():
        shell, survey = workspace.shell(name), workspace.sites[name].storage.survey()
        check_owner(survey)
        source, target = (ledger_store(kind, workspace.config, cluster, workspace.root, shell) for kind in kinds)
        yield name, move(survey.layout, source, target, to)
