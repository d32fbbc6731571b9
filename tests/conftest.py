"""Real Slurm for the tests. Without it they fail; they never skip."""

import itertools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from reconciler.sandbox import Sandbox
from tests.support.project import Project

# Root would hide every fault of permission. Debian has this account on every machine, and nothing uses it.
JOB_ACCOUNT = "news" if os.geteuid() == 0 else None

TRANSPORT = os.environ.get("RECONCILER_TEST_TRANSPORT", "ssh")


@pytest.fixture(scope="session")
def start_sandbox():
    """Start a sandbox that goes down with this process at the latest, however that ends."""
    # Not pytest's folder: the job user cannot enter that, and its path is too long for a socket.
    parent = Path(tempfile.mkdtemp(prefix="reconciler-test-", dir="/tmp"))
    parent.chmod(0o711)
    numbers = itertools.count(1)
    janitor = [sys.executable, Path(__file__).parent / "support" / "janitor.py", parent]
    with subprocess.Popen(janitor, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True):
        defaults = {"account": JOB_ACCOUNT, "rest": TRANSPORT == "rest"}
        yield lambda **options: Sandbox.up(parent / str(next(numbers)), **defaults | options)


@pytest.fixture(scope="session")
def slurm(start_sandbox):
    """This worker's cluster, with SSH, accounting and REST. A test that breaks a daemon takes `new_sandbox`."""
    with start_sandbox(accounting=True, rest=True) as sandbox:
        yield sandbox


@pytest.fixture
def new_sandbox(start_sandbox):
    """Start clusters for this test alone, with the options of `Sandbox.up`."""
    started = []

    def start(**options):
        started.append(start_sandbox(**options))
        return started[-1]

    yield start
    for sandbox in started:
        sandbox.down()


@pytest.fixture
def new_project(tmp_path, new_sandbox):
    """Make projects for this test, on the given sandbox. Their jobs are cancelled afterwards."""
    projects = []

    def make(slurm, **config):
        config.setdefault("transport", TRANSPORT)
        projects.append(Project(tmp_path / f"project{len(projects)}", slurm, **config))
        return projects[-1]

    yield make
    for project in projects:
        if project.slurm.folder.exists():
            project.close()


@pytest.fixture
def project(new_project, slurm):
    """An empty project on this worker's cluster, over SSH unless RECONCILER_TEST_TRANSPORT says otherwise."""
    return new_project(slurm)
