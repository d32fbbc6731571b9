"""Host keys, and the keys that we log in with."""

import subprocess
import tempfile

import pytest

from reconciler.errors import Permanent
from reconciler.transport.shell import Shell
from tests.support.link import LOOPBACK


@pytest.mark.parametrize(("stale", "fault"), [("", "is not known"), ("ed25519", "changed"), ("ecdsa", "changed")])
def test_an_untrusted_host_is_refused_with_commands_that_mend_it(slurm, connect, home, new_key, stale, fault):
    known = home / "known hosts"
    if stale:
        key = new_key("old", "-t", stale, "-N", "").with_suffix(".pub").read_text()
        known.write_text(f"[{LOOPBACK}]:{slurm.ssh_port} {key}")
    (home / ".ssh/config").write_text("StrictHostKeyChecking no\nLogLevel QUIET\n")
    shell = connect(host_keys="", known_hosts=str(known))
    with pytest.raises(Permanent, match=fault) as raised:
        shell.run("true")
    subprocess.run(["bash", "-e"], input=raised.value.fix.partition("run:\n")[2], text=True, check=True)
    assert shell.run("true").status == 0


def test_the_ssh_config_cannot_turn_the_check_off(connect, home):
    (home / ".ssh/config").write_text("UserKnownHostsFile none\nNoHostAuthenticationForLocalhost yes\n")
    with pytest.raises(Permanent, match=r"is not known|key verification failed"):
        connect(host_keys="").run("true")


def test_an_alias_of_the_ssh_config_is_enough(slurm, connect):
    empty = {"port": None, "user": "", "private_key": "", "host_keys": ""}
    assert connect(hosts=("sandbox",), ssh_config=str(slurm.ssh_config), **empty).run("true").status == 0


def test_a_key_from_the_environment_is_left_nowhere(connect, new_key, home, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(home / ".ssh"))
    assert connect().run("true").status == 0
    key = new_key("wrong").read_text()
    with pytest.raises(Permanent, match=r"(?s)was refused.*authorized_keys") as raised:
        connect(private_key=key).run("true")
    assert key.splitlines()[2] not in str(raised.value)
    assert not list((home / ".ssh").iterdir())


def test_the_agent_is_used(slurm, connect, monkeypatch):
    monkeypatch.setenv("SSH_AUTH_SOCK", socket := str(slurm.folder / "agent"))
    with subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.PIPE) as agent:
        try:
            agent.stdout.readline()
            subprocess.run(["ssh-add", "-q", slurm.ssh_key], check=True)
            assert connect(private_key="").run("true").status == 0
        finally:
            agent.terminate()


@pytest.mark.parametrize("key", ["identity_file", "ssh_config"])
def test_a_missing_file_is_named(connect, home, key):
    with pytest.raises(Permanent, match=f"Correct `{key}`"):
        connect(private_key="", **{key: str(home / "missing")}).run("true")


def test_a_faulty_ssh_config_is_permanent(connect, home):
    (home / ".ssh/config").write_text("ConnectTimeout soon\n")
    with pytest.raises(Permanent, match="SSH config"):
        connect().run("true")


@pytest.mark.parametrize("transport", ["ssh"])
def test_an_error_while_warming_waits_for_the_first_call(connection):
    shell = Shell(connection(private_key="-----BEGIN OPENSSH PRIVATE KEY-----\ncut"))
    shell.warm()
    with pytest.raises(Permanent, match="RECONCILER_SSH_PRIVATE_KEY is damaged"):
        shell.run("true")
