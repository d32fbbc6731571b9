"""Commands say what is so, in the corners where Slurm or a slip would have them say something else."""

import pytest

import reconciler
from reconciler.cluster.storage import Storage
from tests.support.project import HOLD, eventually

VARYING = (
    "import time\n\ndef job_submit(job_desc, submit_uid):\n    job_desc.comment = str(time.time_ns())\n    return 0\n"
)


@pytest.mark.parametrize("asked", [{"cpus_per_task": 100}, {"mem": "900T"}, {"gpus": 99}], ids=str)
def test_a_job_that_no_node_could_hold_stays_rejected(project, cli, asked):
    project.job("huge", **asked)
    for _ in range(2):
        (action,) = cli.json("reconcile", expect=1)["actions"]
        status = cli.status()["huge"]
        assert (action["result"]["status"], status["state"]) == ("rejected", "rejected")
        assert status["reason"] == action["result"]["message"]


def test_a_policy_that_varies_edits_nothing_but_a_new_one_reaches_the_queue(project, cli):
    project.write("policy.py", VARYING)
    project.configure(policy="policy.py")
    project.job("fails", "false")
    project.job("queued", partition="parked")
    project.job("service", HOLD, restart="always")
    cli("reconcile")
    eventually(lambda: cli.status()["fails"]["state"] == "failed")
    project.await_start("service")
    assert cli.actions("reconcile") == {}

    project.write("policy.py", VARYING.replace("    return", "    job_desc.time_limit = 7\n    return"))
    assert cli.actions("reconcile") == {"queued": "update"}
    project.job("fails", "false", cpus_per_task=2)
    assert cli.actions("plan") == {"fails": "submit"}


def test_a_replacement_keeps_a_hold(project, cli):
    project.job("train", partition="parked")
    cli("reconcile")
    project.slurm.run("scontrol", "hold", *project.queue()).check_returncode()
    project.job("train", "echo edited")
    assert cli.actions("reconcile") == {"train": "replace"}
    assert cli.status()["train"]["reason"].startswith("JobHeldUser")
    assert cli.actions("reconcile") == {}
    project.slurm.run("scontrol", "release", *project.queue()).check_returncode()
    project.await_start("train")


def test_a_cancelled_retry_and_an_adopted_exit_code(project, cli):
    project.job("retried", "false", retries={"failed": 3})
    cli("reconcile")
    by_hand = ["--parsable", "--output=/dev/null", f"--wrap=HERE={project.here}; {HOLD}; exit 198"]
    project.job("adopted")
    cli("adopt", "adopted", project.slurm.run("sbatch", *by_hand).stdout.strip())
    project.release()
    eventually(lambda: [job["state"] for job in cli.status().values()] == ["failed", "retrying"])
    assert cli.status()["adopted"]["exit_code"] == 198

    cli("cancel", "retried")
    status = cli.status()["retried"]
    assert (status["state"], status["reason"]) == ("cancelled", "cancelled with `reconciler cancel`")


def test_fetch_finds_the_outputs_of_a_point_that_was_edited_since(project, cli, tmp_path):
    keys = {"matrix": {"s": ["A"]}, "outputs": {"bam": "${{ matrix.s }}.bam"}}
    project.job("align", 'echo old > "$RECONCILER_OUTPUT_BAM"', **keys)
    cli.settle()
    project.job("align", "echo edited", **keys)
    cli("fetch", "align.s=A", "--to", tmp_path / "fetched")
    assert (tmp_path / "fetched/A.bam").read_text() == "old\n"


@pytest.mark.parametrize(
    ("words", "command"),
    [
        ("no job typo", "plan typo --against HEAD"),
        ("no cluster typo", "plan --cluster typo --against HEAD"),
        ("no cluster typo", "ledger recover --cluster typo"),
        ("no cluster typo", "gc --cluster typo"),
    ],
)
def test_a_slip_does_not_pass_for_nothing_to_do(project, cli, words, command):
    project.job("train")
    project.commit()
    cli.refuses(words, *command.split())


def test_plan_catches_an_index_that_the_site_would_refuse(project, cli):
    project.configure(limits={"max_active": 3})
    project.job("fits", array="0-1")
    project.job("high", array="0,3999999")
    checks = {action["job"]: action.get("check") for action in cli.json("plan", expect=1)["actions"]}
    assert checks["fits"] is None
    assert "MaxArraySize" in checks["high"]["fault"]


def test_the_api_lifts_a_guard_for_one_pass_only(project, cli, monkeypatch):
    project.job("old", HOLD)
    project.commit()
    with reconciler.load(project.folder) as older:
        project.job("newer", partition="parked")
        project.commit()
        # The newer commit is applied while the older one waits between two passes.
        monkeypatch.setattr("reconciler.commands.reconcile.sleep", lambda seconds: cli("reconcile"))
        with pytest.raises(reconciler.Refused, match="does not descend"):
            reconciler.reconcile(older, wait=True, allow_rollback=True, timeout=120)
    assert cli.status()["newer"]["state"] == "queued"


def test_a_forced_retry_that_another_pass_carries_out_has_worked(project, cli, monkeypatch):
    project.job("train")
    cli.settle()
    real = Storage.ship

    def ship_slowly(*args):
        monkeypatch.setattr(Storage, "ship", real)
        project.reconcile()
        real(*args)

    monkeypatch.setattr(Storage, "ship", ship_slowly)
    cli("retry", "train", "--force")
    assert (cli.settle()["train"]["attempt"], len(project.starts("train"))) == (2, 2)
