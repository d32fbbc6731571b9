"""Awkward sites and networks, on real sshd."""

import socket
import subprocess

import pytest

from reconciler.errors import OutcomeUnknown, Permanent, Temporary
from reconciler.sandbox.processes import wait_until
from reconciler.transport.shell import Reply
from tests.support.link import LOOPBACK, Proxy

NOISE = "/usr/bin/printf 'Welcome \\377'; ls /missing"
START_UP_FILES = {
    "bash": {
        ".bashrc": f"{NOISE}; read -r answer; head -c 5000 >/dev/null",
        ".bash_profile": f"{NOISE}; cat; PATH=~/slurm:$PATH; . ~/init/bash; readonly TMOUT=1; set -euC; exec zsh",
    },
    "tcsh": {
        ".cshrc": f"{NOISE}\nset answer = $<\n",
        ".login": f"{NOISE}\ncat\nsetenv PATH ~/slurm:$PATH\nsetenv MODULESHOME ~\n",
    },
    "zsh": {
        ".zshenv": f"{NOISE}; read -r answer",
        ".zprofile": f"{NOISE}; cat; PATH=~/slurm:$PATH; export MODULESHOME=~",
    },
    "fish": {
        ".config/fish/config.fish": f"{NOISE}; read answer\n"
        "if status is-login; set -gx PATH ~/slurm $PATH; set -gx MODULESHOME ~; end",
    },
}


@pytest.mark.parametrize("login_shell", START_UP_FILES)
def test_a_chatty_login_shell_that_alone_knows_slurm(slurm, add_sshd, remote_home, connect, login_shell, capfd):
    files = START_UP_FILES[login_shell] | {
        "slurm/site-tool": "#!/bin/sh\necho found $LOADED",
        "init/bash": "module() { export LOADED=$2; }",
    }
    for name, text in files.items():
        write = 'mkdir -p "${1%/*}" && cat >"$1" && chmod +x "$1"'
        slurm.run("sh", "-c", write, "sh", remote_home / name, input=text).check_returncode()
    node = add_sshd("MaxSessions 1", f"SetEnv HOME={remote_home}", shell=login_shell)
    shell = connect(port=node.port, login_setup="module load 'slurm!'")
    assert shell.run("site-tool") == Reply(0, b"found slurm!\n", b"")
    assert shell.run("echo ${SHELL##*/}; cat", stdin=b"\xfe").stdout == login_shell.encode() + b"\n\xfe"


def test_a_login_that_gives_no_bash_shows_what_it_said(add_sshd, connect):
    node = add_sshd("ForceCommand echo Account expired; exit 1")
    with pytest.raises(Permanent, match=r"(?s)before bash was ready.*Account expired"):
        connect(port=node.port).run("true")


def test_a_jump_host_gets_our_key_and_has_its_own_checked(slurm, add_sshd, connect, home):
    with Proxy(add_sshd("MaxSessions 0").port) as hop:
        config = home / "config"
        config.write_text(
            f"Host inner\nHostName {LOOPBACK}\nProxyJump {slurm.user}@gate:{hop.port}\nHost gate\nHostName {LOOPBACK}\n"
        )
        known = slurm.known_hosts.read_text()
        with pytest.raises(Permanent, match=f"ssh-keyscan -p {hop.port} "):
            connect(hosts=("inner",), ssh_config=str(config)).run("true")
        shell = connect(hosts=("inner",), ssh_config=str(config), host_keys=known + hop.known_hosts(known))
        assert shell.run("echo ${SSH_CONNECTION##* }").stdout == b"%d\n" % slurm.ssh_port
        assert hop.connections == 2


def test_a_proxy_command_is_followed(slurm, connect, home):
    (home / ".ssh/config").write_text(f"ProxyCommand ssh -F {slurm.ssh_config} -W %h:%p sandbox\n")
    assert connect().run("echo through").stdout == b"through\n"


def test_hosts_are_tried_in_turn(slurm, connect, home):
    with socket.socket() as down, socket.create_server((LOOPBACK, 0)) as hung:
        down.bind((LOOPBACK, 0))
        (home / ".ssh/config").write_text(
            f"Host down\nPort {down.getsockname()[1]}\nHost hung\nPort {hung.getsockname()[1]}\nConnectTimeout 1\n"
            f"Host *\nHostName {LOOPBACK}\nPort {slurm.ssh_port}\n"
        )
        shell = connect(hosts=("down", "hung", f"{slurm.user}@up"), port=None, user="other")
        assert shell.run("id -un").stdout.decode().strip() == slurm.user
        with pytest.raises(Temporary, match="Cannot connect") as raised:
            connect(hosts=("down",), port=None).run("true")
        assert not isinstance(raised.value, OutcomeUnknown)


def test_a_cut_link_leaves_the_outcome_unknown_and_the_next_call_reconnects(proxy, proxied):
    for _ in range(3):
        proxied.run("true")
    assert proxy.connections == 1
    with pytest.raises(OutcomeUnknown, match="lost"):
        proxied.run("echo started; sleep 5", on_line=lambda _: proxy.cut())
    assert proxied.run("echo back").stdout == b"back\n"

    proxy.cut_after(1_000_000)
    with pytest.raises(OutcomeUnknown, match="lost"):
        proxied.run("wc -c", stdin=bytes(8_000_000))
    assert proxied.run("echo back").stdout == b"back\n"

    proxy.silence()
    with pytest.raises(OutcomeUnknown, match="silent"):
        proxied.run("true", timeout=0.3)
    assert proxy.connections == 3


def test_a_link_that_died_between_calls_is_replaced_unnoticed(proxy, proxied):
    proxied.run("true")
    proxy.cut()
    assert wait_until(lambda: not proxied._session.is_alive(), seconds=30, every=0.01)
    assert proxied.run("echo back").stdout == b"back\n"


@pytest.mark.parametrize("transport", ["openssh"])
def test_openssh_reuses_a_control_socket_and_needs_no_key(slurm, connect, proxy, home):
    (home / "known").write_text(proxy.known_hosts(slurm.known_hosts.read_text()))
    config = home / "config"
    config.write_text(f"Port {proxy.port}\nUser {slurm.user}\nControlPath {slurm.folder}/control\n")
    login = ["ssh", "-F", config, "-M", "-i", slurm.ssh_key, "-o", f"UserKnownHostsFile={home}/known", LOOPBACK]
    with subprocess.Popen([*login, "echo; cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as master:
        assert master.stdout.readline()
        for _ in range(2):
            with connect(port=None, private_key="", host_keys="", ssh_config=str(config)) as shell:
                assert shell.run("echo in").stdout == b"in\n"
        assert master.poll() is None
    assert proxy.connections == 1
