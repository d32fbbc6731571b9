"""Everyday commands, run in the test's own process where that proves as much, since it costs a tenth."""

import fcntl
import json
import os
import pty
import select
import struct
import termios
from contextlib import suppress

import pytest
from typer.testing import CliRunner

from reconciler.cli.main import app_for
from reconciler.errors import ReconcilerError


class Commands:
    def __init__(self, project):
        self.project = project

    def __call__(self, *args, expect=0, input=None):
        result = CliRunner().invoke(app_for(), ["-C", str(self.project.folder), *map(str, args)], input=input)
        if not isinstance(result.exception, SystemExit | None):
            raise result.exception
        assert result.exit_code == expect, result.output
        return result

    def refuses(self, words, *args):
        with pytest.raises(ReconcilerError, match=words):
            self(*args)

    def json(self, *args, **options):
        return json.loads(self(*args, "--format", "json", **options).stdout)

    def actions(self, *args):
        return {action["job"]: action["action"] for action in self.json(*args)["actions"]}

    def status(self):
        return {job["name"]: job for job in self.json("status")["jobs"]}

    def settle(self):
        self("reconcile")
        self.project.await_empty_queue()
        self("reconcile")
        return self.status()


@pytest.fixture
def commands_of(monkeypatch):
    def make(project):
        for name, value in (project.slurm.env | project.env).items():
            monkeypatch.setenv(name, value)
        return Commands(project)

    return make


@pytest.fixture
def cli(project, commands_of):
    return commands_of(project)


@pytest.fixture
def on_terminal(project):
    """Runs the real command on a terminal, and gives all that it showed. `then` gets the process and the keyboard."""

    def run(*args, columns=100, until=b"", then=None, **env):
        screen, device = pty.openpty()
        fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 40, columns, 0, 0))
        before, project.env = project.env, {**project.env, "TERM": "xterm-256color", **env}
        process, shown = project.start(*args, stdin=device, stdout=device, stderr=device), b""
        project.env = before
        os.close(device)
        with process, suppress(OSError):
            while select.select([screen], [], [], 60)[0] and (data := os.read(screen, 65536)):
                shown += data
                if then and until in shown:
                    then, act = None, then
                    act(process, screen)
            process.kill()  # It has fallen silent. One that ends makes the read fail.
        os.close(screen)
        assert b"Traceback" not in shown, shown.decode()
        return process.returncode, shown.decode().replace("\r\n", "\n")

    return run
