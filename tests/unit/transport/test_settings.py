from dataclasses import fields
from pathlib import Path

import pytest

from reconciler.errors import Permanent
from reconciler.model.project import ClusterConfig
from reconciler.transport.settings import Connection, resolve
from reconciler.transport.shell import Shell

BASE = Path("/repo")
FILE = ClusterConfig("gpu-1", "openssh", ("ann@a", "b"), "bob", 22, "keys/id", "~/known", "/etc/config")


def test_a_connection_has_every_field_of_the_config():
    assert {f.name for f in fields(ClusterConfig) if "controller" not in f.name} <= {f.name for f in fields(Connection)}


def test_empty_variables_leave_the_file_in_force(monkeypatch):
    monkeypatch.setenv("HOME", "/home/ann")
    names = ["TRANSPORT", "SSH_HOST", "SSH_USER", "SSH_PORT", "SSH_PRIVATE_KEY", "SSH_KNOWN_HOSTS"]
    found = resolve(FILE, {f"RECONCILER_{name}": "" for name in names}, BASE)
    assert (found.transport, found.port) == ("openssh", 22)
    assert [found.login(host) for host in found.hosts] == [("ann", "a"), ("bob", "b")]
    assert (found.identity_file, found.known_hosts) == ("/repo/keys/id", "/home/ann/known")


def test_the_environment_wins_and_the_clusters_own_variables_win_over_that():
    environ = {
        "RECONCILER_SSH_USER": "ci",
        "RECONCILER_SSH_PORT": "1",
        "RECONCILER_GPU_1_SSH_PORT": "2",
        "RECONCILER_OTHER_SSH_HOST": "c",
        "RECONCILER_GPU_1_TRANSPORT": "ssh",
        "RECONCILER_SSH_PRIVATE_KEY": "-----BEGIN PRIVATE KEY-----\r\nsecret\\n-----END PRIVATE KEY-----",
    }
    found = resolve(FILE, environ, BASE)
    assert (found.transport, found.port, found.identity_file) == ("ssh", 2, "")
    assert [found.login(host) for host in found.hosts] == [("ci", "a"), ("ci", "b")]
    assert found.private_key == "-----BEGIN PRIVATE KEY-----\nsecret\n-----END PRIVATE KEY-----\n"
    assert "secret" not in repr(found)


def test_a_host_from_the_environment_makes_a_local_cluster_remote():
    environ = {"RECONCILER_SSH_HOST": "a, me@b"}
    found = resolve(ClusterConfig("main"), environ, BASE)
    assert (found.transport, found.hosts) == ("ssh", ("a", "me@b"))
    assert resolve(ClusterConfig("main", "rest"), environ, BASE).transport == "rest"
    assert resolve(ClusterConfig("main"), environ | {"RECONCILER_TRANSPORT": "local"}, BASE).transport == "local"


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("TRANSPORT", "telnet", "openssh"),
        ("TRANSPORT", "ssh", "no host"),
        ("SSH_PORT", "70000", "not a port"),
        ("SSH_HOST", "-oOption=x", "not a valid name"),
        ("SSH_HOST", "login:22", "RECONCILER_SSH_PORT"),
        ("SSH_PRIVATE_KEY", "~/.ssh/id_ed25519", "contents"),
    ],
)
def test_a_bad_value_is_explained(name, value, message):
    with pytest.raises(Permanent, match=message):
        resolve(ClusterConfig("main"), {f"RECONCILER_{name}": value}, BASE)


def test_rest_without_a_host_has_no_shell():
    with pytest.raises(Permanent, match="Set `host`"):
        Shell(Connection("main", "rest")).run("true")
