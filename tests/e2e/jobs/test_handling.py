"""Services, protected and renamed jobs, and what an edit does to one that runs."""

import re

import pytest

from tests.support.project import HOLD, eventually


@pytest.mark.long
def test_a_service_comes_back_and_any_edit_replaces_it(project):
    serve = f'[ "$RECONCILER_ATTEMPT" = 1 ] || {{ {HOLD}; }}'
    project.job("api", serve, restart="always")
    project.reconcile()
    project.await_empty_queue()
    assert project.finish()["api"]["state"] == "running"

    project.job("api", serve, restart="always", mem="1G")
    assert project.reconcile() == {"api": "replace"}
    project.slurm.run("scancel", project.await_start("api", times=3))
    project.await_empty_queue()
    assert project.reconcile() == {}


@pytest.mark.long
def test_a_crashing_service_backs_off(project):
    def pause():
        project.reconcile()
        project.await_empty_queue()
        return re.search(r"in (\d+) s", project.status()["api"]["reason"])

    project.job("api", "false", restart="always")
    eventually(pause)
    seen = len(project.starts("api"))
    assert seen >= 2, "the first crash was not answered at once"
    eventually(lambda: project.reconcile() == {"api": "resubmit"}, every=2)
    project.await_start("api", times=seen + 1)


def test_a_protected_job_outlives_edits_and_its_file(project):
    project.job("keep", partition="parked")
    project.job("train", HOLD, protect=True)
    project.reconcile()
    slurm_id = project.await_start("train")
    project.job("train", f"{HOLD}; echo edited", protect=True)
    assert project.reconcile() == {}
    project.remove("train")
    assert project.reconcile() == {}
    assert project.queue()[slurm_id] == "RUNNING"
    assert "protected" in project.status()["train"]["reason"]


def test_a_renamed_job_keeps_its_history_and_its_dependents(project):
    def declare(name, **keys):
        project.job(name, f'[ "$MATRIX_N" = 1 ] || {{ {HOLD}; }}; touch out', matrix={"n": [1, 2]}, **keys)
        project.job("after", needs=[name])

    declare("old")
    project.reconcile()
    project.await_start("old.n=1")
    project.await_start("old.n=2")
    project.remove("old")
    declare("new", renamed_from="old")
    assert project.reconcile() == {}
    declare("new")
    project.release()
    assert {name: job["attempt"] for name, job in project.finish().items()} == {"new.n=1": 1, "new.n=2": 1, "after": 1}
    assert not list(project.here.glob("starts.new*"))


@pytest.mark.long
def test_on_change_wait_and_keep(project):
    def declare(version, **keys):
        run = f'echo {version} $(cat code) ${{EXTRA-}} >> "$HERE/ran.$RECONCILER_JOB"; {HOLD}'
        project.write("code", version)
        project.job("waits", run, on_change="wait", files="code")
        project.job("keeps", run, on_change="keep", files="code", partition="spot", **keys)

    def ran(name):
        return (project.here / f"ran.{name}").read_text().splitlines()

    declare("v1")
    project.reconcile()
    project.await_start("waits")
    slurm_id = project.await_start("keeps")
    declare("v2", setup="export EXTRA=setup", outputs={"new": "never"})
    assert project.reconcile() == {}

    project.slurm.preempt(slurm_id)
    eventually(lambda: slurm_id not in project.queue())
    assert project.reconcile() == {"keeps": "resubmit"}
    project.await_start("keeps", times=2)
    project.release()
    jobs = project.finish()
    assert (ran("waits"), ran("keeps")) == (["v1 v1", "v2 v2"], ["v1 v1", "v1 v1"])
    assert (jobs["waits"]["outdated"], jobs["keeps"]["outdated"]) == (False, True)

    declare("v2", revision="2", setup="export EXTRA=setup")
    project.finish()
    assert ran("keeps")[2:] == ["v2 v2 setup"]


@pytest.mark.long
def test_a_new_job_under_a_former_name_has_a_state_of_its_own(project):
    project.job("train", 'touch "$RECONCILER_STATE/old"')
    project.finish()
    project.remove("train")
    project.job("first", 'touch "$RECONCILER_STATE/old"', renamed_from="train")
    assert project.reconcile() == {}
    project.job("first", 'touch "$RECONCILER_STATE/old"')
    project.job("train", '[ ! -e "$RECONCILER_STATE/old" ]')
    assert project.finish()["train"]["state"] == "succeeded"


def test_a_job_that_becomes_an_array_ends_before_its_tasks_start(project):
    project.job(
        "train", "trap 'sleep 4; touch \"$HERE/ended\"; exit' TERM; touch $HERE/ready; sleep 600 & wait; sleep 1"
    )
    project.reconcile()
    eventually((project.here / "ready").exists)
    project.job("train", '[ -e "$HERE/ended" ]', array="0-1")
    assert project.finish()["train"]["counts"] == {"succeeded": 2}


@pytest.mark.long
def test_a_success_after_a_requeue_by_hand_is_not_run_again(project):
    project.job("train", '[ -e "$HERE/mended" ]')
    slurm_id = project.finish(expect=3)["train"]["slurm_id"]
    (project.here / "mended").touch()
    project.slurm.run("scontrol", "requeue", slurm_id).check_returncode()
    project.await_start("train", times=2)
    project.await_empty_queue()
    project.job("train", '[ -e "$HERE/mended" ]', time="10m")
    assert project.reconcile() == {}
    assert project.status()["train"]["state"] == "succeeded"
