"""Several people and several runners on one project."""

import getpass

import pytest

from tests.support.project import HOLD
from tests.support.web import Receiver


@pytest.mark.long
def test_a_colleague_looks_and_cannot_apply(new_project, slurm):
    """The owner is the job user, over SSH. The colleague is whoever runs the tests, on the same machine."""
    project = new_project(slurm, transport="ssh")
    project.job("done")
    project.job("waits", partition="parked")
    owner = slurm.user
    project.reconcile()
    if getpass.getuser() == owner:  # Without root there is one account, so the ledger is made another's.
        project.configure(cluster={"owner": "root"})
        assert "belong to" in project.run("reconcile", expect=1).stderr
        return
    project.configure(cluster={"owner": owner})
    project.finish("done")
    newest = max((project.root / project.name / "main/ledger/000000").iterdir())
    assert newest.stat().st_mode & 0o044 == 0o044

    project.env["RECONCILER_TRANSPORT"] = "local"
    project.job("new", partition="parked")
    states = {name: job["state"] for name, job in project.status().items()}
    assert states == {"done": "succeeded", "waits": "queued", "new": "new"}
    assert project.plan() == {"new": "submit"} and "done" in project.run("history").stdout
    for command in ("apply --yes", "cancel waits", "gc --yes", "ledger recover", "controller remove"):
        assert f"belong to {owner}" in project.run(*command.split(), expect=1).stderr
    assert len(project.queue()) == 1
    assert project.json("--project", f"{project.name}-mine", "plan")["refusals"] == []


@pytest.mark.slow
def test_over_rest_a_colleague_looks_and_cannot_apply(new_project, slurm):
    """The colleague is `nobody`, by a token of that user's."""
    project = new_project(slurm, transport="rest")
    project.configure(cluster={"owner": slurm.user, "host": None, "ssh_config": None})
    project.job("done")
    project.job("waits", partition="parked")
    project.reconcile()
    project.finish("done")

    project.env["SLURM_JWT"] = slurm.run("scontrol", "token", "username=nobody", admin=True).stdout
    project.job("new", partition="parked")
    states = {name: job["state"] for name, job in project.status().items()}
    assert states == {"done": "succeeded", "waits": "queued", "new": "new"}
    assert project.plan() == {"new": "submit"} and "done" in project.run("history").stdout
    for command in ("apply --yes", "cancel waits", "retry done --force"):
        assert f"belong to {slurm.user}, and you are nobody" in project.run(*command.split(), expect=1).stderr

    project.configure(cluster={"owner": slurm.user})  # The files now go by the owner's own login.
    assert "nobody" in project.run("apply", "--yes", expect=1).stderr
    assert len(project.queue()) == 1


@pytest.mark.slow
def test_doctor_asks_for_an_owner_that_exists(project):
    (check,) = (each for each in project.json("doctor")["checks"] if each["check"] == "owner")
    assert check["status"] == "warning" and f"owner: {project.slurm.user}" in check["fix"]
    project.configure(cluster={"owner": "no-such-user"})
    assert "has no user no-such-user" in project.run("status", expect=1).stderr


@pytest.mark.slow
def test_the_webhook_hears_of_each_event_once_whichever_passes_race(project):
    def race():
        racers = [project.start("reconcile") for _ in range(3)]
        assert [racer.communicate()[1].count("Traceback") for racer in racers] == [0] * 3

    project.job("flaky", f"{HOLD}; exit 1", retries={"failed": 1})
    project.job("requeued", 'until [ -e "$HERE/end" ]; do sleep 0.2; done')
    with Receiver(503) as receiver:
        webhook = {"RECONCILER_WEBHOOK_URL": receiver.url}
        project.env |= webhook
        race()
        race()
        project.slurm.run("scontrol", "requeue", project.await_start("requeued"))
        project.await_start("requeued", 2)
        race()
        project.release()
        (project.here / "end").touch()
        project.await_empty_queue()

        del project.env["RECONCILER_WEBHOOK_URL"]
        project.reconcile()  # A laptop with no webhook sees the ends first.
        project.await_empty_queue()
        project.env |= webhook
        race()
        race()
    heard = sorted((each["job"], each["attempt"], each["event"], each["will_retry"]) for each in receiver.messages)
    assert heard == [
        ("flaky", 1, "failed", True),
        ("flaky", 2, "failed", False),
        ("requeued", 1, "requeued", True),
        ("requeued", 1, "succeeded", False),
    ]
