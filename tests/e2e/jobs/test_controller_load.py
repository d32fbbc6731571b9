"""What jobs cost the controller, counted by a proxy between them and it."""

import os
import re

import pytest

from tests.support import passes
from tests.support.link import Proxy
from tests.support.project import HOLD, eventually


@pytest.fixture
def counted(new_project, new_sandbox):
    """A project whose jobs, and nothing else, reach the controller through the proxy."""
    slurm = new_sandbox()
    config = (slurm.folder / "slurm.conf").read_text()
    port = re.search(r"SlurmctldPort=(\d+)", config)
    project = new_project(slurm)
    with Proxy(int(port[1])) as proxy:
        (project.here / "slurm.conf").write_text(config.replace(port[0], f"SlurmctldPort={proxy.port}"))
        route = f'[ ! "$SLURM_JOB_ID" ] || export SLURM_CONF={project.here}/slurm.conf; exec "$real" "$@"'
        passes.wrap(project, **dict.fromkeys(("sacct", "scancel", "scontrol", "squeue", "srun"), route))
        yield project, proxy


def cost(project, proxy, jobs, label):
    """Calls and bytes for each job. The controller also sends each its batch script."""
    [script] = project.root.glob("*/*/bin/batch-*")
    calls, size = proxy.connections / jobs, (proxy.sent + proxy.received) / jobs + script.stat().st_size
    print(f"{label}: {calls:.1f} calls and {size / 1000:.1f} kB a job")
    return calls, size


@pytest.mark.parametrize("tasks", [20, pytest.param(1000, marks=pytest.mark.slow)])
def test_tasks_that_end_together_cost_little_and_lose_nothing_to_slow_answers(counted, tasks):
    project, proxy = counted
    gate = project.here / "gate"
    project.slurm.run("mkfifo", gate)
    project.slurm.run("scontrol", "update", "PartitionName=batch", "OverSubscribe=FORCE:16", admin=True)
    run = 'exec 3<> "$HERE/gate"; touch "$HERE/up.$SLURM_JOB_ID"; read -u 3; exit $((SLURM_ARRAY_TASK_ID == 7 ? 5 : 0))'
    project.job("sweep", run, array=f"0-{tasks - 1}")
    project.reconcile()
    array = project.status()["sweep"]["slurm_id"]

    def are_all_up():
        project.slurm.run("scontrol", "release", array, admin=True)  # Slurm holds what a busy node is slow to launch.
        return len(list(project.here.glob("up.*"))) == tasks

    def have_all_ended():
        os.write(opened, b"\n" * 20)  # For those that Slurm starts again, as a busy node was slow to launch them.
        listed = project.slurm.run("squeue", "--noheader", admin=True)  # It can time out in the crowd.
        return not (listed.returncode or listed.stdout)

    eventually(are_all_up, seconds=900, every=1)
    proxy.delay = 1
    opened = os.open(gate, os.O_RDWR)
    os.write(opened, b"\n" * tasks)
    eventually(have_all_ended, seconds=900, every=1)
    os.close(opened)

    assert project.status()["sweep"]["counts"] == {"succeeded": tasks - 1, "failed": 1}
    calls, size = cost(project, proxy, tasks, f"{tasks} tasks")
    assert 0 < calls <= 2, "one squeue, which may fetch the partitions too, or give up"
    assert size < 10_000


def test_a_watchdog_asks_nothing_while_the_work_goes_on(counted):
    project, proxy = counted
    run = 'for step in 1 2 3; do echo "step $step"; sleep 1; done; touch "$HERE/stepped"'
    project.job("train", f"{run}; {HOLD}", watchdog={"silence": "59s", "progress": "step"})
    project.reconcile()
    eventually((project.here / "stepped").exists)
    assert proxy.connections == 0
    project.release()
    assert project.finish()["train"]["state"] == "succeeded"
    assert proxy.connections, "the job's question at its end did not pass the proxy"


def test_a_checkpoint_fetches_no_other_job(counted):
    project, proxy = counted
    project.job("crowd", array="0-299", partition="parked")
    project.reconcile()
    project.slurm.run("scontrol", "update", f"JobId={project.status()['crowd']['slurm_id']}_[0-299]", "Comment=split")
    run = 'trap exit USR1; touch "$HERE/up.$RECONCILER_JOB"; sleep 600 & wait'
    for name, keys in {"plain": {}, "tasks": {"srun": True}}.items():
        project.job(name, run, checkpoint=True, retries={"timeout": 0}, **keys)
    project.reconcile()
    eventually(lambda: len(list(project.here.glob("up.*"))) == 2)
    project.slurm.run("scancel", "--batch", "--signal=USR1", *project.starts("plain"), *project.starts("tasks"))
    eventually(lambda: not project.queue("RUNNING,COMPLETING"))
    assert {project.status()[name]["reason"] for name in ("plain", "tasks")} == {"timed out"}
    calls, size = cost(project, proxy, 2, "with a checkpoint")
    assert calls >= 2
    assert size < 20_000


@pytest.mark.parametrize("answer", ["late", pytest.param("never", marks=pytest.mark.slow)])
def test_finished_work_stays_finished_if_its_job_is_ended_while_it_waits_for_an_answer(project, answer):
    wait = {"late": 'until [ -e "$HERE/answer" ]; do sleep 0.2; done', "never": "sleep 600"}[answer]
    passes.wrap(
        project, squeue=f'[ ! "$SLURM_JOB_ID" ] || {{ sleep 4; touch "$HERE/asked"; {wait}; }}; exec "$real" "$@"'
    )
    project.job("job")
    project.reconcile()
    eventually((project.here / "asked").exists)
    project.slurm.run("scancel", *["--full", "--signal=KILL"] * (answer == "never"), *project.starts("job"))
    (project.here / "answer").touch()
    project.await_empty_queue()
    assert project.status()["job"]["state"] == "succeeded"
