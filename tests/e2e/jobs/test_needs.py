"""Pipelines: Slurm advances them by itself, and a pass only repairs them."""

import pytest

from tests.support import passes
from tests.support.project import HOLD, eventually

FAIL_ONCE = 'if [ "$RECONCILER_ATTEMPT" = 1 ]; then exit 1; fi'


def test_a_pipeline_advances_alone_and_survives_a_parents_resubmission(project):
    project.job("first")
    project.job("flaky", f"{FAIL_ONCE}; {HOLD}", needs=["first"], retries={"failed": 1})
    project.job("last", needs=["first", "flaky"])
    project.job("broken", "false")
    project.job("cleanup", needs=[{"job": "broken", "allow_failed": True}])
    project.reconcile()
    project.await_start("flaky")
    project.await_start("cleanup")
    eventually(lambda: list(project.queue().values()) == ["PENDING"])
    [waiting] = project.queue()

    assert project.reconcile() == {"flaky": "resubmit", "last": "update"}
    project.await_start("flaky", times=2)
    assert project.plan() == {}
    assert not project.starts("last")
    project.release()
    assert project.await_start("last") == waiting
    project.await_empty_queue()

    project.job("flaky", "echo edited", needs=["first"])
    assert project.plan() == {"flaky": "submit", "last": "submit"}


@pytest.mark.parametrize("kind", ["array", "matrix"])
def test_each_pairs_members_and_a_failed_one_holds_back_only_its_own(project, kind):
    members = {"array": "0-3"} if kind == "array" else {"matrix": {"n": [0, 1, 2, 3]}}
    n = "$SLURM_ARRAY_TASK_ID" if kind == "array" else "$MATRIX_N"
    output = {"bam": "%a.bam" if kind == "array" else "bam"}

    def starts(job):
        return [len(project.starts(f"{job}.{i}" if kind == "array" else f"{job}.n={i}")) for i in range(4)]

    align = f"""
        if [ {n} = 1 ]; then {FAIL_ONCE}; fi
        if [ {n} = 1 -o {n} = 3 ]; then {HOLD}; fi
        echo {n} > "$RECONCILER_OUTPUT_BAM"
    """
    project.job("align", align, outputs=output, retries={"failed": 1}, **members)
    call = f'grep -x {n} "$RECONCILER_INPUT_ALIGN_BAM"'
    project.job("call", call, needs=[{"job": "align", "each": True}], **members)
    project.job("merge", needs=["call"])
    project.job("report", needs=["align"])
    project.reconcile()
    assert len({slurm_id.partition("_")[0] for slurm_id in project.queue("all")}) == 4, "not one array per manifest"
    eventually(lambda: starts("call") == [1, 0, 1, 0] and sorted(project.queue().values())[4:] == ["RUNNING"])

    assert sorted(project.reconcile().values()) == ["resubmit", "update", "update"]
    eventually(lambda: starts("align") == [1, 2, 1, 1])
    assert project.plan() == {}
    assert (starts("call"), project.starts("report")) == ([1, 0, 1, 0], [])

    project.release()
    project.await_start("merge")
    project.await_start("report")
    assert {job["state"] for job in project.finish().values()} == {"succeeded"}
    assert (starts("align"), starts("call")) == ([1, 2, 1, 1], [1, 1, 1, 1])


def test_each_pairs_points_of_matrices_that_differ_in_shape(project):
    project.job("index", f'[ "$MATRIX_REF" = b ] || {{ {HOLD}; }}', matrix={"ref": ["a", "b"]})
    project.job("map", matrix={"ref": ["b", "a"], "seed": [1, 2]}, needs=[{"job": "index", "each": True}])
    project.reconcile()
    project.await_start("map.ref=b,seed=1")
    project.await_start("map.ref=b,seed=2")
    assert project.plan() == {}
    assert not project.starts("map.ref=a,seed=1") + project.starts("map.ref=a,seed=2")
    project.release()
    project.await_start("map.ref=a,seed=1")
    project.await_start("map.ref=a,seed=2")


def test_dependents_wait_for_the_replacement_of_a_running_parent(project):
    project.job("train", HOLD)
    project.job("notify", needs=[{"job": "train", "allow_failed": True}])
    project.reconcile()
    project.await_start("train")
    project.job("train", f"{HOLD}; echo edited")
    assert project.reconcile() == {"train": "replace", "notify": "replace"}
    project.await_start("train", times=2)
    assert not project.starts("notify")
    project.release()
    project.await_empty_queue()
    assert len(project.starts("notify")) == 1


@pytest.mark.slow
def test_a_dependent_that_slurm_releases_too_early_steps_aside(project):
    project.job("align", matrix={"n": [0, 1]}, partition="parked")
    project.job("call", needs=["align.n=1"])
    project.reconcile()
    [call] = [slurm_id for slurm_id in project.queue() if "_" not in slurm_id]
    project.slurm.run("scontrol", "update", f"JobId={call}", "Dependency=")
    eventually(lambda: call not in project.queue(), seconds=200, every=1)
    assert not project.starts("call")

    project.job("align", matrix={"n": [0, 1]}, partition="batch")
    assert set(passes.finish(project).values()) == {"succeeded"}
    assert len(project.starts("call")) == 1


def test_a_point_that_is_cancelled_in_the_queue_releases_no_dependent(project):
    project.job("align", matrix={"n": [0, 1, 2]}, partition="parked")
    project.job("call", needs=["align.n=1"])
    project.reconcile()
    [point] = [slurm_id for slurm_id in project.queue() if slurm_id.endswith("_1")]
    [call] = [slurm_id for slurm_id in project.queue() if "_" not in slurm_id]
    project.slurm.run("scancel", point)
    dependency = ("squeue", "-j", call, "-o%E")
    eventually(lambda: call not in project.queue() or "(failed)" in project.slurm.run(*dependency).stdout, seconds=150)
    # The newer REST APIs cannot keep Slurm from lifting the dependency. The job then fails without doing its work.
    assert project.status()["call"]["state"] in (("blocked", "failed") if project.transport == "rest" else ("blocked",))
    assert not project.starts("call")
