"""A point gets what it would get as a job of its own, and going over that ends no other."""

import os

import pytest

from tests.support import passes
from tests.support.packs import allocations, points, starts
from tests.support.project import HOLD, eventually

pytestmark = pytest.mark.slow

IN_LANES = pytest.mark.parametrize("parallel", [1, 2])
EATS = """[ "$MATRIX_N" != 1 ] || python3 -S -c 'import time; held = b"x" * (130 << 20); time.sleep(8)'"""
POLLING = {
    "JobAcctGatherType": "jobacct_gather/linux",
    "JobAcctGatherFrequency": 1,
    "JobAcctGatherParams": "OverMemoryKill",
    "SelectTypeParameters": "CR_CPU_Memory",
}


def grows_alone(project, parallel):
    pack = {"points": 4, "parallel": parallel}
    project.job("sweep", EATS, matrix=points(4), pack=pack, mem=100, grow={"mem": "1G"})
    passes.reconcile(project)
    project.await_empty_queue()
    assert [name for name, job in passes.status(project).items() if "memory" in job["reason"]] == ["sweep.n=1"]
    assert set(passes.finish(project).values()) == {"succeeded"}
    assert starts(project, "sweep", 4) == [1, 2, 1, 1]


@pytest.mark.site_only
@IN_LANES
def test_one_point_runs_out_of_memory(project, parallel):
    grows_alone(project, parallel)
    assert len(allocations(project)) == 2


@IN_LANES
def test_one_point_runs_out_of_memory_where_slurm_kills_its_whole_step(new_project, new_sandbox, parallel):
    grows_alone(new_project(new_sandbox(settings=POLLING)), parallel)


@pytest.mark.site
@IN_LANES
def test_one_point_reaches_its_time_limit(project, parallel):
    run = f"[ \"$MATRIX_N\" != 0 ] || {{ trap 'exit 0' TERM; {HOLD}; }}"
    project.job("sweep", run, matrix=points(3), pack={"points": 3, "parallel": parallel}, time=1)
    assert list(passes.finish(project).values()) == ["failed", "succeeded", "succeeded"]
    assert passes.status(project)["sweep.n=0"]["reason"] == "timed out"
    assert len(allocations(project)) == 1


@pytest.mark.parametrize("cpus", [1, 2, 3])
def test_all_lanes_run_where_slurm_hands_out_cores_of_two_threads(new_project, new_sandbox, cpus):
    slurm = new_sandbox(settings={"SelectTypeParameters": "CR_Core"})
    conf = slurm.folder / "slurm.conf"
    conf.write_text(conf.read_text().replace("CPUs=64", "Sockets=1 CoresPerSocket=32 ThreadsPerCore=2"))
    for daemon in ("slurmctld", "n1", "n2"):
        slurm.stop(daemon)
    for daemon in ("n1", "n2", "slurmctld"):
        slurm.start(daemon)
    project = new_project(slurm)
    project.job("sweep", HOLD, matrix=points(4), pack={"points": 4, "parallel": 4}, cpus_per_task=cpus)
    passes.reconcile(project)
    for n in range(4):
        project.await_start(f"sweep.n={n}", seconds=15)


def test_a_pack_has_no_more_lanes_than_a_node_has_cpus_and_gpus_for(project):
    pack = {"points": 4, "parallel": 4}
    project.job("gpus", matrix=points(4), pack=pack, gpus=1)
    project.job("cpus", matrix=points(4), pack=pack, cpus_per_task=30)
    assert set(passes.finish(project).values()) == {"succeeded"}
    assert len(allocations(project)) == 2


def test_lanes_that_cannot_start_say_why(project, cli):
    project.job(
        "sweep", matrix=points(2), pack={"points": 2, "parallel": 2}, sbatch={"export": "ALL,SLURM_DISTRIBUTION=odd"}
    )
    assert set(passes.finish(project).values()) == {"failed"}
    assert "srun: error" in cli("logs", "sweep.n=1", "--stderr").output


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it takes two real CPUs")
def test_points_side_by_side_are_bound_to_cpus_of_their_own(new_project, new_sandbox):
    slurm = new_sandbox(settings={"TaskPlugin": "task/affinity", "TaskPluginParam": "Cores"})
    config = slurm.folder / "slurm.conf"
    config.write_text(config.read_text().replace("CPUs=64", "CPUs=2 Sockets=1 CoresPerSocket=2"))
    for daemon in ("slurmctld", "n1", "n2"):
        slurm.stop(daemon)
        slurm.start(daemon)
    project = new_project(slurm)
    run = 'grep Cpus_allowed_list /proc/self/status | cut -f 2 >"$HERE/cpus.$MATRIX_N"; touch "$HERE/up.$MATRIX_N"'
    project.job("sweep", f"{run}; {HOLD}", matrix=points(2), pack={"points": 2, "parallel": 2})
    passes.reconcile(project)
    eventually(lambda: len(list(project.here.glob("up.*"))) == 2)
    first, second = ((project.here / f"cpus.{n}").read_text().strip() for n in (0, 1))
    assert first.isdigit() and second.isdigit() and first != second
