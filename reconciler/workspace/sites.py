"""Puts together each cluster's scheduler, storage and ledger from its settings."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from reconciler.cluster.builder import Builder
from reconciler.cluster.commands import Commands
from reconciler.cluster.data import Data
from reconciler.cluster.packs import Packs
from reconciler.cluster.publisher import Publisher
from reconciler.cluster.storage import Storage
from reconciler.engine.ports import LedgerStore, Scheduler, Site
from reconciler.errors import Permanent
from reconciler.ledger.cluster import ClusterLedger
from reconciler.model.layout import Layout
from reconciler.model.project import ClusterConfig, Config, LedgerKind
from reconciler.transport.settings import resolve
from reconciler.transport.shell import Shell


def open_site(
    config: Config, cluster: ClusterConfig, root: Path, environ: Mapping[str, str], hide: set[str], closing: ExitStack
) -> tuple[Site, Shell]:
    """Connects nothing yet. `hide` names the variables that a local shell must not pass on to jobs."""
    shell = closing.enter_context(Shell(resolve(cluster, environ, root), hide=hide))
    ledger = ledger_store(config.ledger, config, cluster, root, shell)
    if shell.connection.transport == "rest":
        return _rest_site(config, shell, ledger, environ, closing), shell
    return _site(cluster.name, Commands(shell), Storage(shell, config.project), shell, ledger), shell


def ledger_store(kind: LedgerKind, config: Config, cluster: ClusterConfig, root: Path, shell: Shell) -> LedgerStore:
    """The cluster's ledger in a store of this kind, which need not be the one that the project uses now."""
    if kind == "cluster":
        return ClusterLedger(shell)
    from reconciler.ledger.git import GitLedger

    return GitLedger(root, config.project, cluster.name)


def _rest_site(
    config: Config, shell: Shell, ledger: LedgerStore, environ: Mapping[str, str], closing: ExitStack
) -> Site:
    """Files go over SSH where there is a host, and otherwise in the jobs' scripts."""
    from reconciler.cluster.bootstrap import Bootstrap
    from reconciler.cluster.fileless import Fileless
    from reconciler.cluster.rest import Rest
    from reconciler.cluster.rest_storage import RestStorage
    from reconciler.cluster.slurmrestd import Slurmrestd
    from reconciler.transport.http import Http

    connection = shell.connection
    if config.ledger != "git" or not connection.url:  # The file was checked, but a variable can name the transport.
        raise Permanent(
            f"Cluster {connection.name} is not set up for the transport rest.",
            "Set its `url`, and `ledger: git`, in reconciler.yaml.",
        )
    http = Http(connection.url, connection.ca_file)
    closing.callback(http.close)
    server = Slurmrestd(http, connection, environ.get(connection.token_env, ""))
    fileless = None if connection.hosts else Fileless(server, connection, config.project)
    bootstrap = Bootstrap(connection.login_setup, fileless.read if fileless else None)
    ours = Layout.of(connection.root, "", config.project, connection.name).token_pattern()
    if fileless:
        return Site(connection.name, Rest(server, bootstrap, ours), fileless, ledger)
    storage = RestStorage(shell, config.project, server)
    return _site(connection.name, Rest(server, bootstrap, ours), storage, shell, ledger)


def _site(name: str, scheduler: Scheduler, storage: Storage, shell: Shell, ledger: LedgerStore) -> Site:
    """One whose files can be reached."""
    data, builder = Data(shell), Builder(shell)
    return Site(name, scheduler, storage, ledger, data, Publisher(shell), builder=builder, packs=Packs(shell))
