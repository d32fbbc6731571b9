"""`gc` folds the records of settled attempts. Nothing runs again for that, and nothing that was known is lost."""

import shutil
from pathlib import Path

import pytest

from tests.support import passes
from tests.support.project import eventually


def settle(project):
    states = passes.finish(project)
    passes.reconcile(project)
    return states


def left(project):
    return sorted(path.name.split(".")[0] for path in project.root.glob("*/*/attempts/*/*"))


@pytest.mark.long
def test_logs_history_and_recovery_read_the_same_from_a_fold(project):
    project.job("single")
    project.job("tasks", 'echo "$SLURM_ARRAY_TASK_ID"', array="0-1", sbatch={"output": "%j.%N.log"})
    project.job("sweep", '[ "$MATRIX_N" != 3 ] || [ -e "$HERE/mended" ]', matrix={"n": [1, 2, 3]})
    passes.reconcile(project)
    project.await_empty_queue()
    assert project.json("gc")["folded"] == 0, "no pass has recorded their ends"
    states, history, before = settle(project), project.json("history"), left(project)
    assert project.json("gc", "--dry-run")["folded"] == 5 and left(project) == before

    assert [project.json("gc")["folded"] for _ in range(2)] == [5, 0]
    assert left(project) == ["claim", "claimant", "recipes", "recipes", "record", "records", "retired", "rows", "rows"]
    assert project.run("logs", "tasks", "--index", 1).stdout == "1\n"
    assert project.json("history") == history

    shutil.rmtree(project.root / project.name / "main/ledger")
    project.run("reconcile", expect=1)
    passes.wrap(project, squeue='"$real" "$@" --name=none', sacct="exit 1")
    project.run("ledger", "recover")
    assert (passes.states(project), passes.plan(project)) == (states, {})

    project.configure()
    (project.here / "mended").touch()
    project.run("retry", "sweep.n=3")
    assert set(settle(project).values()) == {"succeeded"}
    assert project.json("gc")["folded"] == 4
    assert left(project) == sorted(["recipes", "records", "rows"] * 2)
    assert [len(project.starts(name)) for name in ("single", "tasks.0", "sweep.n=1", "sweep.n=3")] == [1, 1, 1, 2]


@pytest.mark.slow
def test_a_folded_point_that_is_requeued_does_no_work(project):
    project.job("sweep", '[ "$MATRIX_N" != 3 ]', matrix={"n": [1, 2, 3]})
    settle(project)
    assert project.json("gc")["folded"] == 2
    project.slurm.run("scontrol", "requeue", passes.status(project)["sweep.n=1"]["slurm_id"]).check_returncode()
    eventually(lambda: "does no work" in project.run("logs", "--stderr", "sweep.n=1").stdout, every=1)
    assert settle(project)["sweep.n=1"] == "succeeded"
    assert len(project.starts("sweep.n=1")) == 1


def test_work_that_is_kept_is_made_again_from_its_folded_recipe(project):
    keys = {"outputs": {"text": "text"}, "on_change": "keep", "on_missing": "remake"}
    project.job("make", "echo first >text", **keys)
    settle(project)
    assert project.json("gc")["folded"] == 1
    project.job("make", "echo second >text", **keys)
    Path(passes.status(project)["make"]["workdir"], "text").unlink()
    project.job("use", 'cp "$RECONCILER_INPUT_MAKE_TEXT" "$HERE"', needs=["make"])
    assert set(settle(project).values()) == {"succeeded"}
    assert (project.here / "text").read_text() == "first\n"


@pytest.mark.slow
@pytest.mark.parametrize("step", ["unpack", "submit"])
def test_a_pass_that_sleeps_until_its_job_is_folded_runs_nothing(project, step):
    project.job("train")
    slow = passes.Pass(project.folder, at=("before", step), hold=True).wait()
    assert settle(project) == {"train": "succeeded"}
    assert project.json("gc")["folded"] == 1
    slow.resume().wait()
    project.await_empty_queue()
    assert settle(project) == {"train": "succeeded"}
    assert len(project.starts("train")) == 1
