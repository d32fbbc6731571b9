"""The link that a child process keeps. Each client is a process of its own, since one with threads does not fork."""

import pickle
import socket
import subprocess
import sys

import psutil
import pytest

from tests.support.link import LOOPBACK
from tests.support.project import eventually

CLIENT = """
import multiprocessing, pickle, sys, threading
from reconciler.errors import ReconcilerError
from reconciler.transport.shell import Shell
if sys.argv[1:]:
    threading.Thread(target=threading.Event().wait, daemon=True).start()
with Shell(pickle.load(open("connection", "rb"))) as shell:
    shell.warm(may_fork=True)
    for script in sys.stdin:
        try:
            print(shell.run(script).stdout.decode().strip(), flush=True)
        except ReconcilerError as error:
            print(type(error).__name__, repr(error.cause), repr(error.fix), flush=True)
print("here" if "asyncssh" in sys.modules else "aside", len(multiprocessing.active_children()))
"""

pytestmark = pytest.mark.parametrize("transport", ["ssh"])


@pytest.fixture
def start(home, connection):
    def start(*arguments, **changes):
        (home / "connection").write_bytes(pickle.dumps(connection(**changes)))
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return psutil.Popen([sys.executable, "-c", CLIENT, *arguments], cwd=home, text=True, bufsize=1, **pipes)

    return start


def finish(client, scripts):
    stdout, stderr = client.communicate(scripts, timeout=60)
    assert (client.returncode, stderr) == (0, "")
    return stdout.splitlines()


def child_of(client):
    client.stdin.write("echo ready\n")
    assert client.stdout.readline() == "ready\n"
    (child,) = client.children()
    return child


def test_the_child_logs_in_and_ends_with_the_shell(start):
    assert finish(start(), "echo one\nhead -c 9000000 /dev/zero | tr '\\0' x\n") == ["one", "x" * 9_000_000, "aside 0"]


def test_a_process_with_threads_does_not_fork(start):
    assert finish(start("with a thread"), "echo one\n") == ["one", "here 0"]


def test_a_refusal_keeps_its_kind_and_its_fix(start, new_key):
    error, end = finish(start(private_key=new_key("other").read_text()), "true\n")
    assert error.startswith("LoginRefused 'The login as") and "authorized_keys" in error and end == "aside 0"


def test_a_login_that_gives_no_bash_shows_what_it_said(start, add_sshd):
    error, end = finish(start(port=add_sshd("ForceCommand echo Closed today").port), "true\n")
    assert "ended before bash was ready" in error and "Closed today" in error and end == "aside 0"


def test_the_next_host_is_tried(start, home, slurm):
    with socket.socket() as down:
        down.bind((LOOPBACK, 0))
        ports = f"Host down\nPort {down.getsockname()[1]}\nHost *\nPort {slurm.ssh_port}\n"
        (home / ".ssh/config").write_text(f"{ports}HostName {LOOPBACK}\n")
        assert finish(start(hosts=("down", "up"), port=None), "echo one\n") == ["one", "here 0"]


@pytest.mark.parametrize("libraries", ["", "/opt/lib"])
def test_the_compiler_is_asked_for_libraries_only_with_a_path_for_them(start, home, monkeypatch, libraries):
    (home / "gcc").write_text(f"#!/bin/sh\ntouch {home}/asked\n")
    (home / "gcc").chmod(0o755)
    monkeypatch.setenv("PATH", str(home), prepend=":")
    monkeypatch.setenv("LD_LIBRARY_PATH", libraries)
    finish(start(), "true\n")
    assert (home / "asked").exists() == bool(libraries)


def test_a_child_that_is_killed_is_a_link_that_died(start):
    child = child_of(client := start())
    child.kill()
    eventually(lambda: child.status() == psutil.STATUS_ZOMBIE and child.num_threads() == 1)
    assert finish(client, "echo again\n") == ["again", "here 0"]


def test_the_child_does_not_outlive_a_parent_that_is_killed(start):
    child_of(client := start())
    client.kill()
    assert client.communicate(timeout=30) == ("", ""), "the child holds these pipes until it ends"
