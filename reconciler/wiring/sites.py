"""Puts together each cluster's scheduler, storage and ledger from its settings."""

import os
from contextlib import ExitStack
from pathlib import Path

from reconciler.cluster.commands import Commands
from reconciler.cluster.storage import Storage
from reconciler.engine.ports import LedgerStore, Site
from reconciler.ledger.cluster import ClusterLedger
from reconciler.model.project import ClusterConfig, Config, LedgerKind
from reconciler.transport.settings import resolve
from reconciler.transport.shell import Shell


def open_site(
    config: Config, cluster: ClusterConfig, root: Path, hide: set[str], closing: ExitStack
) -> tuple[Site, Shell]:
    """Connects nothing yet. `hide` names the variables that a local shell must not pass on to jobs."""
    shell = closing.enter_context(Shell(resolve(cluster, os.environ, root), hide=hide))
    ledger = ledger_store(config.ledger, config, cluster, root, shell)
    return Site(cluster.name, Commands(shell), Storage(shell, config.project), ledger), shell


def ledger_store(kind: LedgerKind, config: Config, cluster: ClusterConfig, root: Path, shell: Shell) -> LedgerStore:
    """The cluster's ledger in a store of this kind, which need not be the one that the project uses now."""
    if kind == "cluster":
        return ClusterLedger(shell)
    from reconciler.ledger.git import GitLedger

    return GitLedger(root, config.project, cluster.name)
