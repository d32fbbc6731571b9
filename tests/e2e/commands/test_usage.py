"""`usage`, on programs of known size."""

import pytest

from tests.support.project import eventually

PROGRAM = """
import os, sys, time
held = b"x" * (int(sys.argv[1]) << 20)
workers = [pid for _ in range(int(sys.argv[2])) if (pid := os.fork()) or time.sleep(4) or os._exit(0)]
while time.process_time() < 1:
    pass
time.sleep(3)
for pid in workers:
    os.wait()
"""
OVERHEAD = 30
"""MiB, for Python and the shells around it."""


def holds(mib, workers=0):
    return f"python3 -S -c '{PROGRAM}' {mib} {workers}"


def usage(cli, *args):
    return {job["name"]: job for job in cli.json("usage", *args)["jobs"]}


@pytest.mark.site
@pytest.mark.long
def test_the_wrapper_measures_and_the_suggestion_is_written(project, cli, on_site):
    project.job("sweep", holds('"$MATRIX_MIB"'), matrix={"mib": [10, 50, 100]}, mem=400, time="4h")
    project.job("forks", holds(60, workers=3), mem=200)
    project.job("tasks", holds(40), srun=True, nodes=2, ntasks_per_node=2, mem_per_cpu=200)
    project.job("own-srun", "srun sleep 3", mem=200)
    before = (project.folder / "jobs/sweep.yaml").read_text()
    cli.settle()

    jobs = usage(cli, "--write")
    sweep, tasks = jobs["sweep"], jobs["tasks"]
    assert 100 < sweep["peak_mem"] < 100 + OVERHEAD and 50 < sweep["median_mem"] < 50 + OVERHEAD
    assert 60 < jobs["forks"]["peak_mem"] < 60 + 2 * OVERHEAD
    assert 80 < tasks["peak_mem"] < 80 + 2 * OVERHEAD and tasks["mem"] == 400
    most = 20 if on_site else 3  # An emulated processor takes seconds to fill the memory.
    assert 0.9 < sweep["cpu_seconds"] < most and 4 * 0.9 < tasks["cpu_seconds"] < 4 * most
    assert (sweep["suggest"], tasks["suggest"].keys()) == ({"mem": "150M", "time": "5m"}, {"mem_per_cpu", "time"})
    assert sweep["saves"]["cpu_hours"] == 3 * (4 - 5 / 60)
    assert jobs["own-srun"]["source"] == "accounting" or "mem" not in jobs["own-srun"]["suggest"]

    after = before.replace("mem: 400", "mem: 150M").replace("time: 4h", "time: 5m")
    assert (project.folder / "jobs/sweep.yaml").read_text() == after
    assert not cli.actions("plan")
    assert "Nothing to suggest." in cli("usage").stdout


@pytest.mark.slow
def test_accounting_sees_a_script_s_own_steps(new_project, new_sandbox, commands_of):
    gathers = {"JobAcctGatherType": "jobacct_gather/linux", "JobAcctGatherFrequency": 1}
    project = new_project(new_sandbox(accounting=True, settings=gathers))
    project.job("train", f"srun {holds(100)}\nsrun {holds(50)}", nodes=2, ntasks_per_node=2, mem="4G", array="0-1")
    cli = commands_of(project)
    cli.settle()
    eventually(lambda: project.slurm.run("sacct", "-nXo", "state").stdout.split() == ["COMPLETED"] * 2)
    job = usage(cli)["train"]
    assert (job["source"], job["succeeded"]) == ("accounting", 2)
    assert 200 < job["peak_mem"] < 200 + 4 * OVERHEAD and 7.5 < job["cpu_seconds"] < 12


@pytest.mark.slow
@pytest.mark.parametrize("parallel", [1, 2])
def test_packed_points_heal_and_are_measured_one_by_one(project, cli, parallel):
    run = f"((MATRIX_MIB < 100 || RECONCILER_ATTEMPT > 2)) || exit 42\n{holds('$MATRIX_MIB')}\nexit 3"
    heals = {"grow": {"mem": "1G"}, "exit_codes": {3: "ok", 42: "oom"}, "node_check": '[ "$SLURMD_NODENAME" != n1 ]'}
    project.job("sweep", run, matrix={"mib": [10, 50, 100]}, mem=200, pack={"points": 3, "parallel": parallel}, **heals)
    assert {job["nodes"] for job in project.finish().values()} == {"n2"}
    sweep = usage(cli)["sweep"]
    assert 100 < sweep["peak_mem"] < 100 + OVERHEAD and 50 < sweep["median_mem"] < 50 + OVERHEAD
    assert "mem grows to 400M" in str(cli.json("history"))
