"""Real Slurm for the tests. Without it they fail; they never skip."""

import itertools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from reconciler.sandbox import Sandbox
from tests.site.cluster import Site
from tests.support.project import Project

# Root would hide every fault of permission. Debian has this account on every machine, and nothing uses it.
JOB_ACCOUNT = "news" if os.geteuid() == 0 else None

TRANSPORT = os.environ.get("RECONCILER_TEST_TRANSPORT", "ssh")


def pytest_addoption(parser):
    parser.addoption("--site", action="store_true", help="test on a production-shaped site in place of the sandbox")
    parser.addoption("--site-in", metavar="FOLDER", help="like --site, on the one that `make site-up` left there")


def wants_site(config):
    return bool(config.getoption("--site") or config.getoption("--site-in"))


def pytest_collection_modifyitems(config, items):
    if not wants_site(config):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("site_only")])
        items[:] = [item for item in items if not item.get_closest_marker("site_only")]


@pytest.fixture(scope="session")
def cluster_folders():
    """Folders for clusters that go down with this process at the latest, however that ends."""
    # Not pytest's folder: the job user cannot enter that, and its path is too long for a socket.
    parent = Path(tempfile.mkdtemp(prefix="reconciler-test-", dir="/tmp"))
    parent.chmod(0o711)
    janitor = [sys.executable, "-m", "tests.support.janitor", parent]
    detached = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "start_new_session": True}
    with subprocess.Popen(janitor, cwd=Path(__file__).parent.parent, **detached):
        yield (parent / str(number) for number in itertools.count(1))


@pytest.fixture(scope="session")
def start_sandbox(cluster_folders):
    defaults = {"account": JOB_ACCOUNT, "rest": TRANSPORT == "rest"}
    return lambda **options: Sandbox.up(next(cluster_folders), **defaults | options)


@pytest.fixture(scope="session")
def slurm(pytestconfig, start_sandbox, cluster_folders):
    """This worker's cluster: a sandbox with SSH, accounting and REST, or the site if that was asked for.

    A test that breaks a daemon takes `new_sandbox`.
    """
    if folder := pytestconfig.getoption("--site-in"):
        yield Site.attach(folder)
    elif pytestconfig.getoption("--site"):
        with Site.up(next(cluster_folders)) as site:
            yield site
    else:
        with start_sandbox(accounting=True, rest=True) as sandbox:
            yield sandbox


@pytest.fixture(scope="session")
def on_site(pytestconfig):
    """Whether `slurm` is the site."""
    return wants_site(pytestconfig)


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
