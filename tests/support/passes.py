"""Passes through the Python API, in this process or in a child that can be killed or held at any remote step.

Each loads the project and connects afresh, as a new runner would, but without the cost of starting Python.
"""

import itertools
import multiprocessing.connection
import os
import shutil
import signal
import subprocess
import tempfile
import threading
from collections import ChainMap
from pathlib import Path

from reconciler import api
from reconciler.engine import rounds
from reconciler.errors import ReconcilerError
from reconciler.ledger.git import GitLedger
from reconciler.transport.shell import Shell
from reconciler.workspace.workspace import Workspace
from tests.support.project import eventually

STORES = ("cluster", "git")
LIVE = ("new", "waiting", "queued", "running", "retrying")
WRAPPED = {"sbatch": {"export": "ALL"}}
"""The keys of a job that is to find the commands of `wrap`. The site passes on no variable unless it is told to."""

_children = multiprocessing.get_context("forkserver")
_children.set_forkserver_preload([__name__, "reconciler.transport.ssh.link", "jsonschema_rs"])
_reaping = threading.Lock()
"""Starting a child collects the exit codes of all others, and of two threads that read one, the second gets 255."""


def load(project):
    """With the variables that its commands get, such as a token for REST."""
    return api.Project(Workspace(project.folder, environ=ChainMap(project.env, os.environ)))


def reconcile(project, **flags):
    """The actions of one pass, by job."""
    with load(project) as loaded:
        return _actions(api.reconcile(loaded, **flags))


def plan(project):
    with load(project) as loaded:
        return _actions(api.plan(loaded))


def status(project):
    with load(project) as loaded:
        return {job["name"]: job for job in api.status(loaded)["jobs"]}


def states(project):
    return {name: job["state"] for name, job in status(project).items()}


def finish(project):
    """Makes a pass and lets the queue empty, until there is nothing to do. Gives the states."""

    def is_over():
        reconcile(project)
        project.await_empty_queue()
        return not set(LIVE) & set((now := states(project)).values()) and not plan(project) and now

    return eventually(is_over)


def use_store(project, store, **config):
    """Commits the project. For `git`, its ledger goes to a bare repository beside it."""
    project.configure(ledger=store, **config)
    project.commit()
    if store == "git":
        subprocess.run(["git", "init", "--quiet", "--bare", f"{project.folder}.git"], check=True)
        project.git("remote", "add", "origin", f"{project.folder}.git")


def wrap(project, **scripts):
    """Puts bash scripts before these commands on the cluster's PATH. In each, `$real` is the command itself.

    Returns the cluster's settings that do so. They are in force until the project is next configured.
    """
    (project.here / "bin").mkdir(exist_ok=True)
    for name, script in scripts.items():
        path = project.here / "bin" / name
        path.write_text(f"#!/bin/bash\nreal={shutil.which(name)} HERE={project.here}\n{script}\n")
        path.chmod(0o755)
    cluster = {"login_setup": f"PATH={project.here}/bin:$PATH"}
    project.configure(cluster=cluster)
    return cluster


class Pass:
    """One pass in a child process. `at` is a moment: "before" or "after", and a step's number or name.

    There it dies by SIGKILL or, with `hold`, waits for `resume`. A step is a script on the cluster, or a use of the
    ledger in git.
    """

    def __init__(self, folder, at=None, hold=False, **flags):
        self.steps, self.actions, self.error = [], None, None
        self._pipe, theirs = _children.Pipe()
        self._scratch = tempfile.TemporaryDirectory()
        self._process = _children.Process(target=_run, args=(theirs, folder, self._scratch.name, at, hold, flags))
        self._process.daemon = True  # One that is held must not keep a failed test from ending.
        with _reaping:
            self._process.start()
        theirs.close()

    def wait(self):
        """Returns once it has ended, or is held."""
        try:
            while (message := self._pipe.recv())[0] == "step":
                self.steps.append(message[1])
            if message[0] == "held":
                return self
            setattr(self, *message)
        except (EOFError, ConnectionResetError):
            pass
        multiprocessing.connection.wait([self._process.sentinel])
        with _reaping:
            self._process.join()
        self._pipe.close()
        self._scratch.cleanup()
        assert self.was_killed or self.error or self.actions is not None, f"it crashed: {self._process.exitcode}"
        return self

    def resume(self):
        self._pipe.send("go")
        return self

    def kill(self):
        self._process.kill()

    @property
    def is_held(self):
        return not self._pipe.closed

    @property
    def was_killed(self):
        return self._process.exitcode == -signal.SIGKILL


def race(folders, at=("after", "squeue")):
    """A pass in each folder, all of which reach this moment before any goes on."""
    racers = [Pass(folder, at=at, hold=True) for folder in folders]
    for racer in [racer.wait() for racer in racers]:
        racer.resume()
    return [racer.wait() for racer in racers]


def _run(pipe, folder, scratch, at, hold, flags):
    numbers = itertools.count()
    tempfile.tempdir = scratch
    rounds.PATIENCE = 240  # It would run out while the pass is held, or while others work on a slow machine.

    def reach(moment, *step):
        nonlocal at
        if at and at[0] == moment and at[1] in step:
            at = None
            if not hold:
                os.kill(os.getpid(), signal.SIGKILL)
            pipe.send(("held", None))
            pipe.recv()

    def watch(owner, method, name_of):
        real = getattr(owner, method)

        def watched(*args, **options):
            step = next(numbers), name_of(*args)
            pipe.send(("step", step[1]))
            reach("before", *step)
            result = real(*args, **options)
            reach("after", *step)
            return result

        setattr(owner, method, watched)

    watch(Shell, "run", lambda shell, script, verb, *args: args[0] if verb == "query" else verb)
    watch(GitLedger, "read", lambda *args: "read")
    watch(GitLedger, "swap", lambda *args: "swap")
    try:
        with api.load(Path(folder)) as loaded:
            pipe.send(("actions", _actions(api.reconcile(loaded, **flags))))
    except ReconcilerError as error:
        pipe.send(("error", f"{type(error).__name__}: {error}"))


def _actions(document):
    return {action["job"]: action["action"] for action in document["actions"]}
