"""The ledger, claims and records on real NFS, where each host believes its own cache."""

import copy
import shutil

import pytest

from tests.support import passes
from tests.support.project import HOLD

pytestmark = pytest.mark.site_only


def elsewhere(project):
    """A copy of the project that logs in to the other login node."""
    other = copy.copy(project)
    other.folder = shutil.copytree(project.folder, project.folder.with_name("elsewhere"))
    other.configure(cluster={"host": project.slurm.second_login})
    return other


def test_two_login_nodes_take_turns_with_one_ledger(project):
    other = elsewhere(project)
    assert passes.plan(other) == {}  # Leaves "no such folder" in its cache.
    for number, turn in enumerate([project, other, project]):
        for each in (project, other):
            each.job(f"job{number}", partition="parked")
        assert passes.reconcile(turn) == {f"job{number}": "submit"}
        assert passes.plan(project) == passes.plan(other) == {}
    assert len(project.queue("all")) == 3


def test_two_login_nodes_race_for_one_ledger(project):
    project.job("first")
    passes.finish(project)
    project.job("plain")
    project.job("tasks", array="0-2")
    racers = passes.race([project.folder, elsewhere(project).folder] * 2, at=("before", "swap"))
    assert [racer.error for racer in racers] == [None] * 4
    assert set(passes.finish(project).values()) == {"succeeded"}
    assert [len(project.starts(name)) for name in ("first", "plain", "tasks.0", "tasks.1", "tasks.2")] == [1] * 5


def test_of_twins_that_start_together_on_two_nodes_one_works(project):
    project.job("tasks", array="0-3", partition="parked")
    passes.wrap(project, sbatch='"$real" --nodelist=n2 "$@" >/dev/null; "$real" --nodelist=n1 "$@"')
    passes.reconcile(project)
    twins = sorted({slurm_id.partition("_")[0] for slurm_id in project.queue()})
    assert len(twins) == 2
    project.slurm.run("scontrol", "update", f"JobId={','.join(twins)}", "Partition=batch").check_returncode()
    project.await_empty_queue()
    assert passes.finish(project) == {"tasks": "succeeded"}
    assert [len(project.starts(f"tasks.{index}")) for index in range(4)] == [1] * 4


def test_a_record_is_seen_at_once_by_a_login_node_that_looked_too_early(project):
    project.job("train", partition="parked")
    passes.reconcile(project)
    [slurm_id] = project.queue()
    # With Slurm silent about the job, only its record can tell. Each look leaves "no such file" in the cache.
    passes.wrap(project, squeue='"$real" "$@" --name=none', sacct="exit 1")
    assert passes.states(project) != {"train": "succeeded"}
    project.slurm.run("scontrol", "update", f"JobId={slurm_id}", "Partition=batch").check_returncode()
    project.await_empty_queue()
    assert passes.states(project) == {"train": "succeeded"}


def test_a_dependent_on_another_node_reads_a_whole_output(project):
    project.job("make", f'{HOLD}; seq 50000 >"$RECONCILER_OUTPUT_ROWS"', outputs={"rows": "rows"}, nodelist="n1")
    project.job("count", 'wc -l <"$RECONCILER_INPUT_MAKE_ROWS" >"$HERE/count"', needs=["make"], nodelist="n2")
    passes.reconcile(project)
    project.release()
    project.await_empty_queue()
    assert (project.here / "count").read_text() == "50000\n"


def test_a_root_that_nodes_cannot_write_is_explained(project):
    project.configure(cluster={"root": "~/root"})
    project.job("train")
    assert passes.finish(project) == {"train": "failed"}
    assert "doctor --trial" in passes.status(project)["train"]["reason"]


def test_a_file_quota_that_is_used_up_stops_a_pass_and_loses_nothing(project):
    project.job("first", partition="parked")
    passes.reconcile(project)
    queued = project.queue()
    project.job("second")
    with project.slurm.file_quota(1):
        assert "quota exceeded" in project.run("reconcile", expect=1).stderr
        assert "quota exceeded" in project.run("doctor", expect=1).stdout
    assert project.queue() == queued
    assert passes.reconcile(project) == {"second": "submit"}


@pytest.mark.slow
def test_a_pass_sees_at_once_what_another_host_did_to_inputs_and_outputs(project):
    def on_a_node(command):
        project.slurm.run("srun", "--nodelist=n2", "bash", "-ec", f"cd {project.here}; {command}").check_returncode()

    keys = {"inputs": {"reads": f"{project.here}/reads"}, "outputs": {"x": f"{project.here}/x"}, "nodelist": "n1"}
    project.job("make", 'cp "$RECONCILER_INPUT_READS" "$RECONCILER_OUTPUT_X"', **keys)
    assert passes.plan(project) == {}  # Leaves "no such file" in the cache.
    on_a_node("echo one > reads")
    assert passes.finish(project) == {"make": "succeeded"}
    on_a_node("echo two >> reads")
    assert passes.plan(project) == {"make": "submit"}
    assert passes.finish(project) == {"make": "succeeded"}

    project.job("use", needs=["make"])
    assert passes.plan(project) == {"use": "submit"}
    on_a_node("rm x")
    assert passes.states(project) == {"make": "succeeded", "use": "blocked"}
