"""Moving a ledger between its stores, and its archive, on real Slurm."""

import pytest

from tests.support.project import HOLD


@pytest.mark.long
def test_a_ledger_moves_there_and_back_with_nothing_lost(new_project, slurm, tmp_path):
    project = new_project(slurm, transport="ssh")
    project.job("done")
    project.job("running", HOLD)
    project.job("sweep", partition="parked", array="0-1000")
    project.commit()
    project.git("init", "--bare", tmp_path / "remote.git")
    project.git("remote", "add", "origin", tmp_path / "remote.git")
    project.reconcile()
    project.finish("done")
    running = project.await_start("running")

    # With the sweep's attempts there are enough to be archived.
    project.remove("sweep")
    project.remove("done")
    project.reconcile()
    project.reconcile()
    assert list(project.root.glob("*/main/ledger/archive/*.gz"))

    project.configure(ledger="git")
    assert "ledger move" in project.run("reconcile", expect=1).stderr
    project.configure(ledger="cluster")
    assert "Moved 1,003 attempts" in project.run("ledger", "move", "git").stderr
    assert "Set `ledger: git`" in project.run("reconcile", expect=1).stderr

    project.configure(ledger="git")
    project.job("done")
    assert project.plan() == {}, "the archive was lost"
    assert "Moved 1,003 attempts" in project.run("ledger", "move", "cluster").stderr
    project.configure(ledger="cluster")
    assert project.reconcile() == {}
    assert project.queue() == {running: "RUNNING"}
    assert len(project.starts("done")) == 1
