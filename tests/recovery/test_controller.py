"""The controller freezes, restarts, or loses all that it knew."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from reconciler.errors import Temporary
from tests.support import passes
from tests.support.passes import Pass
from tests.support.project import HOLD, eventually


@pytest.fixture
def project(new_project, new_sandbox):
    return new_project(new_sandbox(settings={"MessageTimeout": 3}), transport="ssh")


@pytest.mark.long
def test_sbatch_fails_on_a_frozen_controller_and_the_job_appears_later(project):
    project.job("train", HOLD)
    wait = 'touch "$HERE/asked"; until [ -e "$HERE/frozen" ]; do sleep 0.1; done'
    passes.wrap(project, sbatch=f'{wait}; exec "$real" "$@"')
    controller = project.slurm.pid("slurmctld")
    with ThreadPoolExecutor() as pool:
        frozen = pool.submit(project.run, "reconcile", expect=75)
        eventually((project.here / "asked").exists)
        os.kill(controller, signal.SIGSTOP)
        try:
            (project.here / "frozen").touch()
            assert "timed out" in frozen.result().stdout
            with pytest.raises(Temporary, match="squeue failed"):
                passes.reconcile(project)
        finally:
            os.kill(controller, signal.SIGCONT)
    slurm_id = project.await_start("train")
    assert passes.reconcile(project) == {}
    project.release()
    assert passes.finish(project) == {"train": "succeeded"}
    assert project.starts("train") == [slurm_id] == list(project.queue("all"))


def test_the_controller_restarts(project):
    project.job("running", HOLD)
    project.job("ends-meanwhile", HOLD)
    project.job("queued", needs=["running"])
    passes.reconcile(project)
    project.await_start("running")
    project.await_start("ends-meanwhile")
    project.slurm.stop("slurmctld")
    project.release("ends-meanwhile")
    with pytest.raises(Temporary, match="squeue failed"):
        passes.reconcile(project)
    project.slurm.start("slurmctld")
    assert passes.reconcile(project) == {}
    project.release()
    assert set(passes.finish(project).values()) == {"succeeded"}
    assert [len(project.starts(name)) for name in ("running", "ends-meanwhile", "queued")] == [1, 1, 1]


def test_strangers_get_our_ids_after_the_controller_lost_its_state(project):
    slurm, names = project.slurm, ["finished", "lost", "removed", "updated"]
    project.job("finished")
    for name in names[1:]:
        project.job(name, partition="parked", time="1h")
    passes.reconcile(project)
    eventually(lambda: project.queue("COMPLETED"))
    ours = sorted(project.queue("all"))

    # The worst moment: a pass has decided to cancel one id and to update another.
    project.remove("removed")
    project.job("updated", partition="parked", time="5m")
    slow = Pass(project.folder, at=("after", "swap"), hold=True).wait()
    slurm.start("slurmctld", lose_state=True)
    submit = ("sbatch", "--parsable", "--partition=parked", "--time=60", "--wrap=true")
    assert [slurm.run(*submit, "-J", name).stdout.strip() for name in names] == ours
    assert slow.resume().wait().error is None

    assert passes.reconcile(project) == {}
    assert passes.states(project) == {"finished": "succeeded", "lost": "unknown", "updated": "unknown"}
    project.remove("lost")
    assert passes.reconcile(project) == {}
    assert slurm.run("squeue", "-h", "-o", "%T %l").stdout.splitlines() == ["PENDING 1:00:00"] * 4
    assert [len(project.starts(name)) for name in names] == [1, 0, 0, 0]
