"""`succeeded` is true: what a job checks before it starts, and what a pass finds of the files afterwards."""

import pytest

from tests.support import passes
from tests.support.project import HOLD, eventually


def test_going_back_restores_a_shared_output_and_a_version_that_leaves_it_is_flagged(project):
    out = project.here / "out"

    def run(code):
        project.job("make", code, outputs={"x": str(out)})
        passes.finish(project)
        return out.read_text(), passes.status(project)["make"]["outdated_reason"]

    assert run('echo v1 > "$RECONCILER_OUTPUT_X"') == ("v1\n", None)
    assert run("true") == ("v1\n", "it did not write its output x, which an earlier version left")
    assert run('echo v1 > "$RECONCILER_OUTPUT_X"') == ("v1\n", None)
    assert len(project.starts("make")) == 3


def test_a_folder_that_a_purge_has_emptied_blocks_until_it_is_made_again(project):
    project.job("index", "mkdir -p idx/part; echo a > idx/part/a; echo b > idx/b", outputs={"index": "idx"})
    passes.finish(project)
    [file] = project.root.rglob("idx/part/a")
    file.unlink()
    assert "has lost 1 of its files" in project.status("--verify")["index"]["reason"]

    project.job("use", 'cat "$(<"$RECONCILER_LIST_INDEX_INDEX")/part/a" > "$HERE/read"', needs=["index"])
    assert passes.reconcile(project) == {}
    use = passes.status(project)["use"]
    assert (use["state"], "/idx;" in use["reason"]) == ("blocked", True)
    project.run("retry", "use", "--remake")
    assert passes.finish(project) == {"index": "succeeded", "use": "succeeded"}
    assert (project.here / "read").read_text() == "a\n"
    assert not list(project.root.rglob("list.*")) + list(project.root.glob("*/*/unfinished/*"))


def test_a_queued_job_does_not_start_on_an_input_that_has_changed(project):
    (project.here / "reads").write_text("half")
    project.job("gate", HOLD)
    copy = 'cat "$RECONCILER_INPUT_READS" > "$HERE/read"; [ -z "$RECONCILER_INPUT_MATE" ]'
    project.job("use", copy, needs=["gate"], inputs={"reads": str(project.here / "reads"), "mate": ""})
    passes.reconcile(project)
    (project.here / "reads").write_text("the whole")
    project.release()
    project.await_empty_queue()
    assert not project.starts("use")
    assert passes.finish(project)["use"] == "succeeded"
    assert (project.here / "read").read_text() == "the whole"


def test_inputs_and_targets_take_no_round_trip_of_their_own(project):
    project.job("use", inputs={"reads": f"{project.here}/late"}, outputs={"x": "x"}, publish={"x": "/results/x"})
    steps = passes.Pass(project.folder).wait().steps
    assert "squeue" in steps
    assert not {"stamps", "notes"} & set(steps)
    assert passes.states(project) == {"use": "waiting"}


@pytest.mark.slow
@pytest.mark.site
def test_a_folder_is_the_files_that_it_holds(project):
    def on_cluster(command):
        project.slurm.run("bash", "-ec", f"cd {project.here}; {command}").check_returncode()

    on_cluster("mkdir -p 'run 1'/{lane,empty}; cd 'run 1'; echo 1 > lane/a; echo 2 > 'b c'; touch -d 2020-01-01 lane/a")
    project.job("use", inputs={"reads": f"{project.here}/run 1", "none": "/dev/null"})
    assert passes.finish(project) == {"use": "succeeded"}
    on_cluster("touch 'run 1'/{,empty/}scratch; rm 'run 1'/{,empty/}scratch")
    assert passes.plan(project) == {}

    on_cluster("echo 3 > 'run 1/lane/a'; touch -d 2021-01-01 'run 1/lane/a'")  # As rsync -a delivers it again.
    project.job("gate", HOLD)
    project.job("late", needs=["gate"], inputs={"reads": f"{project.here}/run 1"})
    assert passes.reconcile(project) == {"use": "submit", "gate": "submit", "late": "submit"}
    project.await_start("use", times=2)
    on_cluster("echo 4 >> 'run 1/lane/a'")
    project.release()
    project.await_empty_queue()
    assert not project.starts("late")
    assert set(passes.finish(project).values()) == {"succeeded"}

    on_cluster("rm 'run 1'/{lane/a,'b c'}")
    assert passes.plan(project) == {}


@pytest.mark.slow
def test_a_queued_job_does_not_start_on_an_output_that_is_gone(project):
    project.job("make", 'touch "$RECONCILER_OUTPUT_X"', outputs={"x": str(project.here / "x")})
    project.job("gate", HOLD, needs=["make"])
    project.job("use", needs=["make", "gate"])
    passes.reconcile(project)
    project.await_start("gate")
    (project.here / "x").unlink()
    project.release()
    project.await_empty_queue()
    assert not project.starts("use")
    assert f"{project.here}/x is gone" in passes.status(project)["use"]["stderr"]
    project.run("retry", "use", "--remake")
    assert set(passes.finish(project).values()) == {"succeeded"}
    assert [len(project.starts(name)) for name in ("make", "gate", "use")] == [2, 1, 1]


@pytest.mark.parametrize("end", ["failure", pytest.param("preemption", marks=pytest.mark.slow)])
def test_allow_failed_waits_for_the_last_end(project, end):
    first = "exit 1" if end == "failure" else "sleep 300"
    train = f'[ "$RECONCILER_ATTEMPT" != 1 ] || {first}; echo 0.9 > "$RECONCILER_OUTPUT_SCORE"'
    keys = {"retries": {"failed": 1}} if end == "failure" else {"sbatch": {"no-requeue": True}}
    project.job("train", train, outputs={"score": "score"}, **keys)
    project.job(
        "best", 'cp "$RECONCILER_INPUT_TRAIN_SCORE" "$HERE/best"', needs=[{"job": "train", "allow_failed": True}]
    )
    project.job("mail", needs=[{"job": "best", "allow_failed": True}])
    passes.reconcile(project)
    slurm_id = project.await_start("train")
    if end == "preemption":
        project.slurm.preempt(slurm_id)
    eventually(lambda: not project.queue(), seconds=200)
    assert not project.starts("best") + project.starts("mail")
    assert set(passes.finish(project).values()) == {"succeeded"}
    assert (project.here / "best").read_text() == "0.9\n"
    assert not any(job["outdated"] for job in passes.status(project).values())
