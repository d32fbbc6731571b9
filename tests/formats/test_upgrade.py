"""The first release itself, taken from this repository's history, beside today's code on one project."""

import subprocess
import sys
from contextlib import contextmanager, nullcontext

import pytest

from reconciler.model import codec
from reconciler.model.attempt import Attempt
from reconciler.model.ledger import Ledger
from tests.support import passes, training
from tests.support.project import HOLD, eventually
from tests.support.release import unpack_release

POLICY = "def job_submit(job_desc, submit_uid):\n    job_desc.comment = 'seen'\n    return 0\n"


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return unpack_release(tmp_path_factory.mktemp("release"))


@contextmanager
def running(project, release):
    project.env["PYTHONPATH"] = str(release)
    yield
    del project.env["PYTHONPATH"]


def test_each_goes_on_where_the_other_left_off(project, release, tmp_path):
    project.write("policy.py", POLICY)
    project.write("code", "text")
    project.configure(policy="policy.py")
    project.job("done", 'echo 1 > "$RECONCILER_OUTPUT_N"', outputs={"n": "n"}, files=["code"], matrix={"a": [1, 2]})
    project.job("failed", "false")
    project.job("runs", HOLD)
    project.job("queued", 'xargs grep 1 < "$RECONCILER_INPUT_DONE_N"', needs=["runs", "done"])
    with running(project, release):
        project.reconcile()
        project.await_start("runs")
        eventually(lambda: len(project.queue()) == 2)
        project.job("planned", needs=["queued"])
        assert "look_again" not in project.json("plan", "--out", tmp_path / "plan.json"), "that is not the release"

    assert [action["job"] for action in project.json("apply", tmp_path / "plan.json")["actions"]] == ["planned"]
    with running(project, release):
        assert project.reconcile() == {}
    project.release()
    states = passes.finish(project)
    assert states.pop("failed") == "failed"
    assert set(states.values()) == {"succeeded"}
    assert not any(job["outdated"] for job in passes.status(project).values())
    with running(project, release):
        assert project.reconcile() == {}
    assert {len(project.starts(name)) for name in [*states, "failed"]} == {1}


@pytest.mark.parametrize("release_submits", [True, False])
def test_points_that_one_queued_obey_the_other_that_retires_them(project, release, release_submits):
    def reconcile(by_release):
        with running(project, release) if by_release else nullcontext():
            project.run("reconcile", expect=None)

    project.job("sweep", matrix={"n": [0, 1, 2]}, partition="parked")
    reconcile(release_submits)
    [array] = {slurm_id.partition("_")[0] for slurm_id in project.queue()}
    project.job("sweep", matrix={"n": [0]}, partition="parked")
    passes.wrap(project, scancel="exit 0")
    reconcile(not release_submits)
    project.slurm.run("scontrol", "update", f"JobId={array}", "Partition=batch").check_returncode()
    project.await_empty_queue()
    assert [len(project.starts(f"sweep.n={n}")) for n in range(3)] == [1, 0, 0]

    passes.wrap(project, squeue='"$real" "$@" --name=none', sacct="exit 1")  # Only the record can tell.
    with running(project, release):
        assert project.status()["sweep.n=0"]["state"] == "succeeded"


def test_work_that_is_kept_from_it_still_checkpoints(project, release):
    keys = {"srun": True, "on_change": "keep", "sbatch": {"no-requeue": True}}
    training.train(project, "train", **keys)
    with running(project, release):
        project.reconcile()
    training.train(project, "train", "exit 1", **keys)
    for run in (1, 2):  # Under the release's wrapper, and then under ours with the release's recipe.
        training.await_runs(project, "train", run)
        project.slurm.run("scancel", "--batch", "--signal=USR1", training.running(project, "train"))
        project.await_empty_queue()
        assert passes.states(project) == {"train": "retrying"}
        if run == 1:
            passes.reconcile(project)
    assert training.events(project, "train") == ["start", "saved1"] * 2


@pytest.mark.parametrize(
    ("fields", "said"),
    [({"declared": "abc", "held": True}, "opened"), ({"outcome": "a word of a later release"}, "Upgrade reconciler")],
)
def test_it_opens_a_ledger_with_notes_and_asks_for_an_upgrade_past_that(release, fields, said):
    ledger = Ledger().put([Attempt("train", None, "00ff", **fields)])
    for data, call in (
        (codec.encode(ledger), "decode(data)"),
        (codec.encode_archive(ledger)[1], "decode_archive([data])"),
    ):
        code = (
            f"import sys; from reconciler.model.codec import *; data = sys.stdin.buffer.read(); {call}; print('opened')"
        )
        done = subprocess.run([sys.executable, "-c", code], cwd=release, input=data, capture_output=True)
        assert said in (done.stdout + done.stderr).decode().splitlines()[-1]


@pytest.mark.slow
def test_a_stale_result_that_it_left_is_outdated_and_not_run_again(project, release):
    out = project.here / "out"
    for version in ("v1", "v2", "v1"):
        project.job("make", f'echo {version} > "$RECONCILER_OUTPUT_X"', outputs={"x": str(out)})
        with running(project, release):
            project.finish()
    assert (out.read_text(), passes.reconcile(project)) == ("v2\n", {})
    assert passes.status(project)["make"]["outdated_reason"] == f"attempt 2 has since written to {out}"
    project.run("retry", "--latest", "make")
    passes.finish(project)
    assert (out.read_text(), passes.status(project)["make"]["outdated"]) == ("v1\n", False)


@pytest.mark.slow
def test_a_sheet_that_it_ran_gains_a_key_and_inputs(project, release):
    def declare(source, **keys):
        align = 'echo "$MATRIX_SAMPLE $MATRIX_REF" > "$RECONCILER_OUTPUT_BAM"'
        project.job("align", align, matrix={"from": source}, outputs={"bam": "bam"}, **keys)

    (project.here / "reads").touch()
    project.write("s.csv", "sample,ref,received\nA,hg19,2026-12-01\nB,hg19,2026-12-02\n")
    declare("s.csv")
    project.job("report", 'xargs -d "\\n" cat < "$RECONCILER_INPUT_ALIGN_BAM" > "$HERE/report"', needs=["align"])
    with running(project, release):
        folders = {job["workdir"] for job in project.finish().values()}

    declare({"file": "s.csv", "key": "sample"}, inputs={"reads": str(project.here / "reads")})
    assert passes.reconcile(project) == {}
    assert {job["workdir"] for job in passes.status(project).values()} == folders
    project.write("s.csv", "Sample;Ref;Received;Note\nA;hg19;01.12.2026;\nB;hg38;02.12.2026;again\n")
    assert passes.plan(project) == {"align.sample=B": "submit", "report": "submit"}
    passes.finish(project)
    assert (project.here / "report").read_text() == "A hg19\nB hg38\n"
