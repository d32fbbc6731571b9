"""Both schedulers of one sandbox, in the test's own process."""

import re
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from reconciler.cluster.bootstrap import Bootstrap
from reconciler.cluster.commands import Commands
from reconciler.cluster.rest import Rest
from reconciler.cluster.slurmrestd import Slurmrestd
from reconciler.model.project import ClusterConfig
from reconciler.transport.http import Http
from reconciler.transport.settings import Connection, resolve
from reconciler.transport.shell import Shell


@pytest.fixture
def connect(slurm):
    """Makes a REST scheduler, with the settings of a cluster."""
    with ExitStack() as stack:

        def make(url=slurm.rest_url, token=None, **settings):
            http = stack.enter_context(closing(Http(url, settings.get("ca_file", ""))))
            server = Slurmrestd(http, Connection("main", "rest", **settings), slurm.token() if token is None else token)
            return Rest(server, Bootstrap("", None), re.compile("/attempts/"))

        yield make


@pytest.fixture
def commands(slurm):
    cluster = ClusterConfig("main", "ssh", ("sandbox",), ssh_config=str(slurm.ssh_config))
    with Shell(resolve(cluster, {}, Path())) as shell:
        yield Commands(shell)
