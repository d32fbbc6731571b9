import pytest

from tests.support.passes import STORES


@pytest.fixture(params=STORES)
def store(request):
    return request.param


@pytest.fixture
def project(new_project, slurm):
    """Always over SSH, since the faults are put into the shell on the login node."""
    return new_project(slurm, transport="ssh")


@pytest.fixture
def impatient(monkeypatch):
    """Passes in the test's own process give no other the courtesy of waiting, so safety alone must hold."""
    monkeypatch.setattr("reconciler.engine.observe.LEASE", 0)
