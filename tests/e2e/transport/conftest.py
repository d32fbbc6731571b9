import os
import subprocess

import pytest

from reconciler.transport.settings import Connection
from reconciler.transport.shell import Shell
from tests.support.link import LOOPBACK, Proxy


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An empty home on the client's side, with no agent, and nobody at the terminal."""
    (tmp_path / ".ssh").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("CI", "true")
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    return tmp_path


@pytest.fixture(params=["ssh", "openssh"])
def transport(request):
    return request.param


@pytest.fixture
def connection(slurm, transport):
    """Make a connection to the sandbox's sshd, with the given fields changed."""

    def make(**changes):
        fields = {
            "transport": transport,
            "hosts": (LOOPBACK,),
            "port": slurm.ssh_port,
            "user": slurm.user,
            "private_key": slurm.ssh_key.read_text(),
            "host_keys": slurm.known_hosts.read_text(),
        }
        return Connection("main", **fields | changes)

    return make


@pytest.fixture
def connect(connection):
    """Make a shell on such a connection, which closes with the test."""
    shells = []

    def make(**changes):
        shells.append(Shell(connection(**changes)))
        return shells[-1]

    yield make
    for shell in shells:
        shell.close()


@pytest.fixture
def proxy(slurm):
    with Proxy(slurm.ssh_port) as proxy:
        yield proxy


@pytest.fixture
def proxied(slurm, connect, proxy):
    return connect(port=proxy.port, host_keys=proxy.known_hosts(slurm.known_hosts.read_text()))


@pytest.fixture
def new_key(home):
    def make(name, *options):
        subprocess.run(["ssh-keygen", "-q", "-f", home / name, *(options or ("-t", "ed25519", "-N", ""))], check=True)
        return home / name

    return make


@pytest.fixture
def add_sshd(slurm):
    """Start login nodes that stop with the test."""
    nodes = []

    def start(*lines, **options):
        nodes.append(slurm.add_sshd(*lines, **options))
        return nodes[-1]

    yield start
    for node in nodes:
        slurm.stop(node.name)


@pytest.fixture
def remote_home(slurm):
    """A home of its own for a login node, so that its start-up files disturb no other test."""
    folder = slurm.run("mktemp", "-d", "-p", os.fspath(slurm.home)).stdout.strip()
    return slurm.home / folder
