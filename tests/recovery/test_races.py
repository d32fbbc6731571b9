"""Several reconcilers at once. A pass that is held at a step stands for any that is slow."""

import shutil

import pytest

from tests.support import passes
from tests.support.passes import Pass, race
from tests.support.project import HOLD, eventually

ALL = "all"


def checkout(project, name):
    return shutil.copytree(project.folder, project.folder.with_name(name))


@pytest.mark.site
def test_four_reconcilers_on_one_commit(project, store):
    project.job("plain")
    project.job("tasks", array="0-2")
    project.job("last", needs=["plain", "tasks"])
    passes.use_store(project, store)
    racers = race([project.folder] * 4)
    assert [racer.error for racer in racers] == [None] * 4
    assert {job for racer in racers for job in racer.actions} == {"plain", "tasks", "last"}
    assert set(passes.finish(project).values()) == {"succeeded"}
    assert [len(project.starts(name)) for name in ("plain", "tasks.0", "tasks.1", "tasks.2", "last")] == [1] * 5
    assert len(project.queue(ALL)) == 5, "twins were sent"


@pytest.mark.site
def test_four_reconcilers_on_different_commits(project, store):
    project.job("steady")
    passes.use_store(project, store)
    folders = []
    for version in range(4):
        last = f'echo {version} >>"$HERE/versions"; flock --nonblock "$HERE/lock" sleep {0 if version == 3 else 600}'
        project.job("edited", last)
        project.commit()
        folders.append(checkout(project, f"commit{version}"))
    *older, newest = race(folders)
    assert newest.error is None
    assert all(racer.error is None or "--allow-rollback" in racer.error for racer in older)
    assert passes.finish(project) == {"steady": "succeeded", "edited": "succeeded"}
    assert len(project.starts("steady")) == 1
    versions = (project.here / "versions").read_text().split()
    assert versions == sorted(set(versions))
    assert versions[-1] == "3"


@pytest.mark.site
def test_twins_never_work(project, store, impatient):
    project.job("running", HOLD)
    project.job("finished")
    project.job("queued", partition="parked")
    project.job("waits", needs=["running"])
    passes.use_store(project, store)
    slow = Pass(project.folder, at=("before", "submit"), hold=True).wait()
    assert len(passes.reconcile(project)) == 4
    [queued] = [row.split()[0] for row in _queue(project, "%i %P") if row.endswith("parked")]
    project.await_start("running")
    eventually(lambda: project.starts("finished") and len(project.queue()) == 3)

    assert slow.resume().wait().error is None
    eventually(lambda: len(project.queue("FAILED")) == 2)
    passes.reconcile(project)
    assert queued in project.queue()
    assert len(project.queue()) == 3
    project.release()
    project.job("queued", partition="batch")
    assert set(passes.finish(project).values()) == {"succeeded"}
    for name, job in passes.status(project).items():
        assert (project.starts(name), job["attempt"]) == ([job["slurm_id"]], 1)


@pytest.mark.site
def test_a_job_that_was_removed_before_a_slow_pass_shipped_it_does_no_work(project, impatient):
    project.job("stays")
    project.job("goes")
    passes.use_store(project, "cluster")
    slow = Pass(checkout(project, "old"), at=("before", "unpack"), hold=True).wait()
    project.remove("goes")
    project.commit()
    assert passes.reconcile(project) == {"stays": "submit"}
    assert "--allow-rollback" in slow.resume().wait().error
    assert passes.finish(project) == {"stays": "succeeded"}
    assert (len(project.starts("stays")), project.starts("goes")) == (1, [])


def test_a_pass_that_ships_for_long_sends_no_twins(project):
    project.job("train")
    slow = Pass(project.folder, at=("after", "unpack"), hold=True).wait()
    assert passes.reconcile(project) == {"train": "submit"}, "the lease did not run out"
    assert slow.resume().wait().actions == {}
    assert list(project.queue(ALL)) == [project.await_start("train")]


def test_a_job_that_starts_during_the_pass_is_not_updated(project):
    project.job("train", HOLD, partition="parked", time="2h")
    passes.reconcile(project)
    [slurm_id] = project.queue()
    project.job("train", HOLD, partition="parked", time="1m")
    slow = Pass(project.folder, at=("after", "swap"), hold=True).wait()
    project.slurm.run("scontrol", "update", f"JobId={slurm_id}", "Partition=batch").check_returncode()
    project.await_start("train")
    assert slow.resume().wait().error is None
    assert _queue(project, "%T %l") == ["RUNNING 2:00:00"]


def test_a_task_that_starts_during_an_update_does_not_cost_the_others_their_place(project):
    project.job("tasks", HOLD, array="0-2", partition="parked")
    passes.reconcile(project)
    before = sorted(project.queue())
    project.job("tasks", HOLD, array="0-2", partition="parked", sbatch={"exclude": "n2"})
    slow = Pass(project.folder, at=("before", "each"), hold=True).wait()
    project.slurm.run("scontrol", "update", f"JobId={before[0]}", "Partition=batch").check_returncode()
    project.await_start("tasks.0")
    assert slow.resume().wait().error is None

    assert passes.reconcile(project) == {"tasks": "update"}
    assert (sorted(project.queue()), passes.plan(project)) == (before, {})


def test_withdrawing_some_queued_tasks_spares_the_rest_of_their_array(project):
    def sweep(edited):
        project.job("tasks", array="0-3", partition="parked", nodes=2 if edited else 1)
        project.job("sweep", matrix={"n": [0, 1, 2, 3]}, partition="parked", nodes=2 if edited else 1)

    sweep(edited=False)
    passes.reconcile(project)
    before = set(project.queue())
    sweep(edited=True)
    assert passes.reconcile(project, jobs=["tasks", "sweep.n=1"]) == {
        "tasks": "replace",
        "sweep.n=1": "replace",
    }
    assert (len(before & set(project.queue())), len(project.queue())) == (3, 8)


def _queue(project, columns):
    return project.slurm.run("squeue", "-h", "-o", columns, "-j", ",".join(project.queue())).stdout.splitlines()


def test_a_rollback_that_is_overtaken_undoes_no_commit_that_it_has_not_seen(project):
    project.job("first", partition="parked")
    passes.reconcile(project)
    project.job("old", partition="parked")
    project.commit()
    slow = Pass(checkout(project, "older"), at=("after", "squeue"), hold=True, allow_rollback=True).wait()
    project.job("newer", partition="parked")
    project.commit()
    passes.reconcile(project)
    assert "does not descend" in slow.resume().wait().error
    assert len(project.queue()) == 3


def train_on_spot(project, before_its_claim):
    cluster = passes.wrap(project, ln=f'{before_its_claim}\nexec "$real" "$@"')
    project.job("train", partition="spot")
    passes.use_store(project, "cluster", cluster=cluster)


@pytest.mark.long
def test_the_success_of_a_late_twin_is_not_repeated_by_a_retry(project, impatient):
    """The first job is preempted before it has claimed anything, and the twin arrives as its retry is on record."""
    lingers = '[[ ! $SLURM_JOB_ID || -e $HERE/lingered ]] || { : >"$HERE/lingered"; sleep 5; exit 1; }'
    train_on_spot(project, before_its_claim=lingers)
    slow = Pass(checkout(project, "old"), at=("before", "submit"), hold=True).wait()
    passes.reconcile(project)
    eventually((project.here / "lingered").exists)
    project.slurm.preempt(*project.queue())
    project.await_empty_queue()
    project.job("train", partition="parked")
    project.commit()
    retrying = Pass(project.folder, at=("before", "retire"), hold=True).wait()
    slow.resume().wait()
    eventually(lambda: project.starts("train") and not project.queue())
    assert retrying.resume().wait().error is None

    project.slurm.run("scontrol", "update", f"JobId={next(iter(project.queue()))}", "Partition=batch")
    project.await_empty_queue()
    assert (passes.states(project), len(project.starts("train"))) == ({"train": "succeeded"}, 1)


@pytest.mark.parametrize("more", [{}, {"array": "0-1"}, {"array": "0-1", "pack": 2}], ids=["job", "array", "pack"])
def test_a_twin_cannot_start_while_it_is_cancelled(project, impatient, more):
    """scancel looks at a job's state, and only then cancels it. Here a node comes free in between."""
    frees_a_node = 'for job; do scontrol update "JobId=$job" Partition=batch; done; sleep 3'
    cluster = passes.wrap(project, scancel=f'[[ $1 != --state=* ]] || shift\n{frees_a_node}\nexec "$real" "$@"')
    project.job("train", HOLD, partition="parked", **more)
    passes.use_store(project, "cluster", cluster=cluster)
    slow = Pass(project.folder, at=("before", "submit"), hold=True).wait()
    passes.reconcile(project)
    kept = set(project.queue())
    assert slow.resume().wait().error is None
    passes.reconcile(project)
    assert set(project.queue()) == kept < set(project.queue(ALL))
    assert project.starts("train") == project.starts("train.0") == []


@pytest.mark.long
def test_a_twin_that_comes_two_retries_late_does_no_work(project, impatient):
    """The first job and its retry are both preempted before they have claimed anything."""
    lingers = '[[ ! $SLURM_JOB_ID || -e $HERE/go ]] || { : >"$HERE/lingers.$SLURM_JOB_ID"; sleep 5; exit 1; }'
    train_on_spot(project, before_its_claim=lingers)
    slow = Pass(project.folder, at=("before", "submit"), hold=True).wait()
    for _ in range(2):
        eventually(lambda: passes.reconcile(project))
        [slurm_id] = project.queue()
        eventually((project.here / f"lingers.{slurm_id}").exists)
        project.slurm.preempt(slurm_id)
        project.await_empty_queue()
    (project.here / "go").touch()
    assert passes.finish(project) == {"train": "succeeded"}

    slow.resume().wait()
    project.await_empty_queue()
    assert (len(project.queue(ALL)), len(project.starts("train"))) == (4, 1)
