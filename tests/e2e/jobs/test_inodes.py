"""What jobs leave on a file system whose quota counts files."""

import pytest

from tests.support import passes
from tests.support.project import HOLD, eventually

pytestmark = pytest.mark.site


def names(project, below=""):
    return sorted(project.root.glob(f"*/main/{below}**/*"))


def inodes(project, folder, pattern):
    """As the cluster counts them."""
    count = project.slurm.run("bash", "-c", f"stat -c %i {project._root}/*/main/{folder}/{pattern} | sort -u | wc -l")
    return int(count.stdout)


@pytest.mark.long
def test_a_point_leaves_its_record_its_log_and_what_it_wrote(project):
    writes = (
        'case $MATRIX_WHERE in err) echo oops >&2;; work) touch made;; state) touch "$RECONCILER_STATE/made";; esac'
    )
    project.job("sweep", writes, matrix={"where": ["none", "err", "work", "state"]})
    assert set(passes.finish(project).values()) == {"succeeded"}
    passes.reconcile(project)

    assert inodes(project, "attempts/*", "{claim,claimant,record}.*") == 4 + 1
    assert [path.name[-5:] for path in names(project, "logs/sweep/")] == ["0.out", "1.err", "1.out", "2.out", "3.out"]
    for top in ("work", "state"):
        home, _, made = names(project, f"{top}/")
        assert (home.name.split("-")[1], made.name) == (top, "made")
    assert not names(project, "succeeded/") + names(project, "unfinished/")
    assert [path.name.split(".")[0] for path in names(project, "attempts/*/")] == [
        *["claim"] * 4, "claimant", "recipes", *["record"] * 4, "rows",
    ]  # fmt: skip
    assert project.run("logs", "--stderr", "sweep.where=none").stdout == ""
    assert project.run("logs", "--stderr", "sweep.where=err").stdout == "oops\n"


def test_the_marks_of_points_stay_while_a_job_may_look_for_them(project):
    project.job("first", matrix={"n": [1, 2]})
    project.job("gate", HOLD)
    project.job("second", matrix={"n": [1, 2]}, needs=["gate", {"job": "first", "each": True}])
    passes.reconcile(project)
    eventually(lambda: passes.states(project)["first.n=1"] == "succeeded")
    passes.reconcile(project)
    assert names(project, "succeeded/first*/")
    project.release()
    assert set(passes.finish(project).values()) == {"succeeded"}
    passes.reconcile(project)
    assert not names(project, "succeeded/")


def test_removed_points_are_retired_by_one_list_which_their_jobs_obey(project):
    project.job("sweep", matrix={"n": [*range(6)]}, partition="parked")
    passes.reconcile(project)
    [array] = {slurm_id.partition("_")[0] for slurm_id in project.queue()}
    before = set(names(project, "attempts/"))
    project.job("sweep", matrix={"n": [0, 1]}, partition="parked")
    passes.wrap(project, scancel="exit 0")
    project.run("reconcile", expect=None)
    assert [path.parent.name for path in set(names(project, "attempts/")) - before if path.is_file()] == ["retired"]

    project.slurm.run("scontrol", "update", f"JobId={array}", "Partition=batch").check_returncode()
    project.await_empty_queue()
    assert [len(project.starts(f"sweep.n={n}")) for n in range(6)] == [1, 1, 0, 0, 0, 0]
