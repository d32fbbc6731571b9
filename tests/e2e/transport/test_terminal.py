"""Questions while logging in, and `interact`, with a real pty."""

import fcntl
import os
import pickle
import select
import signal
import subprocess
import sys
import termios
from contextlib import contextmanager

import asyncssh
import pytest

from reconciler.errors import Permanent
from tests.support.gate import CODE, Gate
from tests.support.link import LOOPBACK

CLIENT = """
import fcntl, pickle, sys, termios
from reconciler.transport.shell import Shell
if sys.stdin.isatty():
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
with Shell(pickle.load(open("connection", "rb"))) as shell:
    shell.warm(may_fork=not sys.argv[1])
    print(shell.run("echo logged in").stdout.decode(), flush=True)
    sys.exit(shell.interact(sys.argv[1]) if sys.argv[1] else 0)
"""


class Screen:
    def __init__(self, fd, process):
        self.fd, self.process, self.text = fd, process, ""

    def expect(self, text, then=""):
        while text not in self.text:
            assert select.select([self.fd], [], [], 30)[0], f"no {text!r} in {self.text!r}"
            self.text += os.read(self.fd, 4096).decode()
        os.write(self.fd, then.encode())


@pytest.fixture
def on_terminal(home):
    @contextmanager
    def start(connection, script=""):
        (home / "connection").write_bytes(pickle.dumps(connection))
        ours, theirs = os.openpty()
        termios.tcsetwinsize(ours, (31, 97))
        modes = termios.tcgetattr(theirs), fcntl.fcntl(theirs, fcntl.F_GETFL)
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        command, env = [sys.executable, "-c", CLIENT, script], os.environ | {"CI": ""}
        with subprocess.Popen(command, cwd=home, env=env, start_new_session=True, **streams) as process:
            try:
                yield Screen(ours, process)
                assert (termios.tcgetattr(theirs), fcntl.fcntl(theirs, fcntl.F_GETFL)) == modes
            finally:
                process.kill()
                os.close(ours)
                os.close(theirs)

    return start


@pytest.fixture(params=["kbdint_auth", "password_auth"])
def gate(request, slurm, home, connection):
    """A connection through a jump host that wants a code."""
    with Gate(slurm.ssh_port, request.param) as jump:
        (home / ".ssh/config").write_text(f"Host inner\nHostName {LOOPBACK}\nProxyJump {LOOPBACK}:{jump.port}\n")
        yield {"hosts": ("inner",), "host_keys": slurm.known_hosts.read_text() + jump.known_host}


def test_a_second_factor_is_asked_for_on_a_terminal_and_refused_in_ci(gate, connect, connection, on_terminal):
    with pytest.raises(Permanent, match=r"(?s)no terminal.*transport: openssh"):
        connect(**gate).run("true")
    with on_terminal(connection(**gate)) as screen:
        screen.expect("password: ", f"{CODE}\n")
        screen.expect("logged in")
        assert screen.process.wait(30) == 0
        assert CODE not in screen.text


@pytest.mark.parametrize(("transport", "gate"), [("ssh", "kbdint_auth")], indirect=True)
def test_ctrl_c_at_a_question_ends_the_program(gate, connection, on_terminal):
    with on_terminal(connection(**gate)) as screen:
        screen.expect("Look at your phone.")
        screen.expect("password: ", "\x03")
        assert screen.process.wait(30) == -signal.SIGINT


@pytest.mark.parametrize("transport", ["ssh"])
def test_a_passphrase_is_asked_for_on_a_terminal_and_refused_in_ci(slurm, connect, connection, on_terminal, home):
    key = home / "locked"
    asyncssh.read_private_key(slurm.ssh_key).write_private_key(key, "pkcs8-pem", "sesame")
    locked = {"private_key": "", "identity_file": str(key)}
    with pytest.raises(Permanent, match="needs a passphrase"):
        connect(**locked).run("true")
    with on_terminal(connection(**locked)) as screen:
        screen.expect("Passphrase for", "sesame\n")
        screen.expect("logged in")
        assert screen.process.wait(30) == 0


@pytest.mark.parametrize("transport", ["local", "ssh", "openssh"])
def test_interact_joins_the_terminal_or_the_pipes(add_sshd, connection, on_terminal, home):
    node = add_sshd("MaxSessions 1", shell="tcsh")
    site = connection(port=node.port, login_setup="export MARK='set up!'")
    script = 'stty size; echo ready; read -r word\necho "$word, $MARK"; exit 7'
    with on_terminal(site, script) as screen:
        screen.expect("31 97")
        screen.expect("ready", "typed\n")
        screen.expect("typed, set up!")
        assert screen.process.wait(30) == 7

    command = [sys.executable, "-c", CLIENT, "[ -t 0 ] || cat; exit 8"]
    piped = subprocess.run(command, cwd=home, input=b"\xff\n", capture_output=True, timeout=30)
    assert (piped.returncode, piped.stdout, piped.stderr) == (8, b"logged in\n\n\xff\n", b"")
