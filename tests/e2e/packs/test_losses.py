"""A pack that is preempted, times out or loses its node costs only the points that had not finished."""

import pytest

from tests.support import passes
from tests.support.packs import allocations, held, points, starts
from tests.support.project import HOLD, eventually

pytestmark = pytest.mark.slow

SECOND_HOLDS = (
    f'echo "${{SLURM_RESTART_COUNT-no}}" >>"$HERE/restarts.$MATRIX_N"\n[ "$MATRIX_N" != 0 ] || exit 0\n{HOLD}'
)
IN_LANES = pytest.mark.parametrize("parallel", [1, 2])


def running_pack(project, parallel, **keys):
    """Its first point has succeeded, the next ones run, and the last have not begun."""
    project.job("sweep", SECOND_HOLDS, matrix=points(5), pack={"points": 5, "parallel": parallel}, **keys)
    held(project, "sweep.n=1")
    project.await_start(f"sweep.n={parallel}")
    [pack] = project.queue()
    return pack


def finishes_with_one_rerun_a_lane(project, parallel):
    project.release()
    assert set(passes.finish(project).values()) == {"succeeded"}
    assert starts(project, "sweep", 5) == [1, 2, parallel, 1, 1]


@pytest.mark.site
@IN_LANES
@pytest.mark.parametrize("partition", ["spot", "grace"])
def test_preemption(project, partition, parallel):
    project.slurm.preempt(running_pack(project, parallel, partition=partition, retries={"preempted": 1}))
    project.await_empty_queue()
    status = passes.status(project)
    assert status["sweep.n=0"]["state"] == "succeeded"
    assert status["sweep.n=1"]["reason"] == "preempted; retry 1 of 1"
    assert status["sweep.n=4"]["reason"] == "its pack ended before it did"
    finishes_with_one_rerun_a_lane(project, parallel)


@IN_LANES
def test_a_requeued_pack_goes_on_with_no_pass(project, parallel):
    project.slurm.preempt(running_pack(project, parallel))
    project.await_start("sweep.n=1", times=2)
    assert passes.reconcile(project) == {}
    project.release()
    project.await_empty_queue()
    finishes_with_one_rerun_a_lane(project, parallel)
    assert len(allocations(project)) == 1
    assert [(project.here / f"restarts.{n}").read_text().split() for n in (1, 4)] == [["no", "1"], ["no"]]


@IN_LANES
def test_a_node_that_dies(new_project, new_sandbox, parallel):
    project = new_project(new_sandbox())
    pack = running_pack(project, parallel, sbatch={"no-requeue": True})
    node = project.slurm.run("squeue", "-h", "-j", pack, "-o", "%N").stdout.strip()
    project.slurm.run("scontrol", "update", f"nodename={node}", "state=down", "reason=test", admin=True)
    eventually(lambda: not project.queue("RUNNING"))
    assert "its node failed" in passes.status(project)["sweep.n=1"]["reason"]
    finishes_with_one_rerun_a_lane(project, parallel)


def test_the_time_limit_of_the_pack_is_not_held_against_a_point(project):
    pack = running_pack(project, 1)
    project.slurm.run("scontrol", "update", f"jobid={pack}", "endtime=now+2", admin=True)
    project.await_empty_queue()
    finishes_with_one_rerun_a_lane(project, 1)


@IN_LANES
def test_a_pack_that_someone_cancels_stays_cancelled(project, parallel):
    project.slurm.run("scancel", running_pack(project, parallel))
    assert list(passes.finish(project).values()) == ["succeeded", *["cancelled"] * 4]


def test_a_point_whose_wrapper_is_killed_fails_alone(project):
    wrapper = '"$(cut -d " " -f 4 /proc/$PPID/stat)"'
    project.job("sweep", f'[ "$MATRIX_N" != 1 ] || {{ kill -9 {wrapper}; sleep 100; }}', matrix=points(3), pack=3)
    assert list(passes.finish(project).values()) == ["succeeded", "failed", "succeeded"]


def test_each_point_is_held_to_its_own_time_and_warned_ahead(project, cli):
    """Both take a minute, so they share a test."""
    project.job("slow", f"[ \"$MATRIX_N\" != 0 ] || {{ trap '' TERM; {HOLD}; }}", matrix=points(2), pack=2, time=1)
    saves = "trap 'touch \"$RECONCILER_STATE/saved\"; exit 0' USR1; sleep 100 & wait"
    project.job(
        "saves",
        f'[ "$MATRIX_N" != 0 ] || [ -e "$RECONCILER_STATE/saved" ] || {{ {saves}; }}',
        matrix=points(2),
        pack=2,
        time=1,
        checkpoint={"before": "55s"},
    )
    passes.reconcile(project)
    eventually(lambda: not project.queue(), seconds=150)
    states = passes.finish(project)
    assert states == {"slow.n=0": "failed", **dict.fromkeys(("slow.n=1", "saves.n=0", "saves.n=1"), "succeeded")}
    assert passes.status(project)["slow.n=0"]["reason"] == "timed out"
    assert (starts(project, "slow", 2), starts(project, "saves", 2)) == ([1, 1], [2, 1])
    assert project.starts("slow.n=0") == project.starts("slow.n=1")
    assert "reached its time limit" in cli("logs", "slow.n=0", "--stderr").stdout


@pytest.mark.parametrize("partition", ["spot", "batch", "grace"])
def test_work_that_exits_0_at_a_preemption_before_its_wrapper_has_heard_of_it(project, partition):
    """Slurm signals one process after another, so among many lanes some work is the quicker."""
    run = "trap 'exit 0' TERM; sleep 600 & touch \"$HERE/ready.$MATRIX_N\"; wait"
    project.job("sweep", run, matrix=points(24), pack={"points": 24, "parallel": 24}, partition=partition)
    pack = held(project, "sweep.n=0")
    eventually(lambda: len(list(project.here.glob("ready.*"))) == 24)
    project.slurm.preempt(pack)
    eventually(lambda: not project.queue("COMPLETING"))
    assert "succeeded" not in passes.states(project).values()


def test_a_point_whose_preparation_is_killed_by_a_preemption_has_not_failed(project):
    dies_with_the_job = """
        [[ $SLURM_JOB_ID && ! -e $HERE/preparing ]] || exec "$real" "$@"
        : >"$HERE/preparing"
        while [[ $(squeue --noheader --jobs="$SLURM_JOB_ID" --format=%T) == RUNNING ]]; do sleep 0.2; done
        exit 143
    """
    passes.wrap(project, mkdir=dies_with_the_job)
    project.job("sweep", matrix=points(2), pack=2, partition="spot", **passes.WRAPPED)
    passes.reconcile(project)
    eventually((project.here / "preparing").exists)
    project.slurm.preempt(*project.queue())
    assert set(passes.finish(project).values()) == {"succeeded"}
    assert starts(project, "sweep", 2) == [1, 1]
