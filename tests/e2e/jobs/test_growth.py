"""`grow` and `exit_codes`."""

import pytest

from tests.support.project import HOLD

EATS = "python3 -S -c 'held = b\"x\" * ({} << 20)'"
NOTE = 'echo "$SLURM_MEM_PER_NODE" >> "$HERE/mem.$RECONCILER_JOB${TASK:+.$SLURM_ARRAY_TASK_ID}"\n'


def given(project, name):
    return list(map(int, (project.here / f"mem.{name}").read_text().split()))


def test_exit_codes_and_growth_of_each_member(project, cli):
    codes = {"exit_codes": {3: "ok", 42: "oom", 75: "retry", 93: "fail"}}
    grows = {"mem": 100, "grow": {"mem": 300}, **codes}
    project.job("sweep", NOTE + "((SLURM_MEM_PER_NODE >= 200 * SLURM_ARRAY_TASK_ID)) || exit 42", array="0-2", **grows)
    project.job("points", NOTE + "((SLURM_MEM_PER_NODE >= MATRIX_N)) || exit 42", matrix={"n": [1, 200]}, **grows)
    project.job("flaky", '[ "$RECONCILER_ATTEMPT" = 2 ] || exit 75', **codes)
    project.job("hopeless", "exit 93", retries={"failed": 3}, **codes)
    project.job("grep", "exit 3", **codes)
    project.job("ranks", '[ "$SLURM_PROCID" = 0 ] && exit 3; sleep 2; touch "$HERE/rank"', srun=True, ntasks=2, **codes)
    project.job("after", needs=["grep", "ranks"])
    project.job("no-output", "exit 3", outputs={"model": "model.pt"}, **codes)
    project.job("bad-setup", setup="(exit 3)", **codes)

    cli("reconcile")
    project.await_start("after")  # With no further pass: `afterok` let it go.
    assert (project.here / "rank").exists()
    jobs = project.finish(expect=3)
    assert {name: job["reason"] for name, job in jobs.items() if job["state"] != "succeeded"} == {
        "sweep": "sweep[2]: out of memory; mem cannot grow past 300M, the cap of `grow`",
        "hopeless": "failed with exit code 93, which `exit_codes` says is not to be retried",
        "no-output": "failed (missing output: model)",
        "bad-setup": "failed with exit code 3",
    }
    assert [given(project, f"sweep.{index}") for index in range(3)] == [[100], [100, 200], [100, 200, 300]]
    assert [given(project, name) for name in jobs if name.startswith("points")] == [[100], [100, 200]]
    assert [len(project.starts(name)) for name in ("flaky", "hopeless")] == [2, 1]


@pytest.mark.slow
def test_a_plan_shows_what_grew_and_the_partition_caps_it(new_project, new_sandbox, commands_of):
    small = {"PartitionName=small": "Nodes=ALL MaxMemPerNode=150", "SelectTypeParameters": "CR_CPU_Memory"}
    project = new_project(new_sandbox(settings=small, rest=True))
    cli, grow = commands_of(project), {"mem": 400, "time": "4h"}
    project.job("train", "exit 42", partition="small", mem=100, time="1h", grow=grow, exit_codes={42: "oom"})
    assert "Asks for up to 1 CPU-hour, or 15 CPU-hours with all that `grow` allows." in cli("plan").stdout
    cli("reconcile")
    project.await_empty_queue()
    assert "mem: 100M → 150M" in cli("plan").stdout
    assert project.finish(expect=3)["train"]["reason"].endswith("past 150M, the cap of partition small")


@pytest.mark.slow
def test_indices_that_grew_apart_keep_their_throttle(project, cli):
    run = f'[ "$RECONCILER_ATTEMPT" != 1 ] || exit $((42 + SLURM_ARRAY_TASK_ID))\n{HOLD}'
    project.job("sweep", run, array="0-1%1", mem=100, grow={"mem": 200}, exit_codes={42: "oom", 43: "retry"})
    cli.settle()
    project.await_start("sweep.0", times=2)
    assert sorted(project.queue().values()) == ["PENDING", "RUNNING"]
    project.release()
    assert project.finish()["sweep"]["state"] == "succeeded"


@pytest.mark.slow
@pytest.mark.site
def test_a_real_timeout(project):
    project.job("train", '[ "$RECONCILER_ATTEMPT" = 2 ] || sleep 600', time=1, grow={"time": "1h"})
    project.job("early", needs=[{"job": "train", "allow_failed": True}])
    slurm_id = project.finish()["train"]["slurm_id"]
    assert project.slurm.run("squeue", "-t", "all", "-j", slurm_id, "-ho", "%l").stdout.strip() == "2:00"
    assert int(*project.starts("early")) > int(slurm_id)


@pytest.mark.site_only
def test_real_kills_for_want_of_memory(project):
    project.job("batch", NOTE + EATS.format(130), mem=100, grow={"mem": "1G"})
    project.job("step", NOTE + EATS.format(130), mem=100, grow={"mem": "1G"}, srun=True)
    project.job("capped", NOTE + EATS.format(200), mem=60, grow={"mem": 100})
    jobs = project.finish(expect=3)
    assert {name: given(project, name) for name in jobs} == {
        "batch": [100, 200],
        "step": [100, 200],
        "capped": [60, 100],
    }
    assert [name for name, job in jobs.items() if job["state"] == "failed"] == ["capped"]
