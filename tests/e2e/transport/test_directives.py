"""What ssh does by its config, the default transport does too."""

import subprocess

import pytest

from reconciler.errors import Permanent
from tests.support.link import LOOPBACK


@pytest.fixture
def transport():
    return "ssh"


@pytest.fixture
def agent(slurm, home):
    socket = slurm.folder / f"agent-{home.name[-8:]}"
    with subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield str(socket)
        process.terminate()


@pytest.fixture
def log_in(connect, home):
    def by(config, **changes):
        (home / "included").write_text(config)
        (home / "config").write_text(f"Include {home}/incl*\n")
        return connect(ssh_config=str(home / "config"), **changes).run("true").status == 0

    return by


def add_key(key, agent):
    subprocess.run(["ssh-add", "-q", key], env={"SSH_AUTH_SOCK": agent, "PATH": "/usr/bin"}, check=True)


def test_host_keys_by_a_token_or_a_command(slurm, home, log_in):
    (home / f"keys.{LOOPBACK}").write_text(slurm.known_hosts.read_text())
    assert log_in(f"UserKnownHostsFile {home}/keys.%h", host_keys="")
    assert log_in(f"KnownHostsCommand /bin/cat {slurm.known_hosts}", host_keys="")


def test_match_final(slurm, log_in):
    assert log_in(f"Match final host {LOOPBACK}\n  Port {slurm.ssh_port}", port=None)


def test_a_proxy_command_in_the_home(slurm, home, log_in):
    (home / "hop").write_text(f'#!/bin/sh\nexec ssh -F {slurm.ssh_config} -W "$1:$2" sandbox\n')
    (home / "hop").chmod(0o755)
    assert log_in("ProxyCommand ~/hop %h %p")


def test_an_agent_named_by_a_variable(slurm, agent, log_in, monkeypatch):
    add_key(slurm.ssh_key, agent)
    monkeypatch.setenv("SITE_AGENT", agent)
    assert log_in("IdentityAgent $SITE_AGENT", private_key="")


def test_a_certificate_for_a_key_of_the_agent(slurm, agent, new_key, add_sshd, log_in):
    authority, key = new_key("authority"), new_key("key")
    add_key(key, agent)
    subprocess.run(["ssh-keygen", "-q", "-s", authority, "-I", "me", "-n", slurm.user, f"{key}.pub"], check=True)
    key.unlink()
    node = add_sshd(f"TrustedUserCAKeys {authority}.pub")
    assert log_in(f"IdentityAgent {agent}\nCertificateFile {key}-cert.pub", private_key="", port=node.port)


def test_a_revocation_is_never_ignored(slurm, home, log_in, monkeypatch):
    (home / "revoked").write_text(slurm.known_hosts.read_text().splitlines()[0].split(" ", 1)[1] + "\n")
    for file in ("revoked", "missing"):
        with pytest.raises(Permanent, match="revoked"):
            log_in(f"RevokedHostKeys {home}/{file}")
    monkeypatch.setenv("PATH", str(home))
    with pytest.raises(Permanent, match=r"(?s)RevokedHostKeys.*transport: openssh"):
        log_in(f"revokedhostkeys={home}/revoked")
