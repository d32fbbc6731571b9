"""Jobs that cannot start count against a limit, and never keep out other work."""

import time

from reconciler.planner import retries
from tests.support.project import HOLD, eventually

POINTS = {"n": list(range(6))}


def test_max_active_holds_while_a_parent_is_preempted(project, cli):
    project.configure(limits={"max_active": 4})
    project.job("parent", HOLD, partition="spot")
    project.job("points", needs=["parent"], matrix=POINTS)
    cli("reconcile")
    for times in (1, 2):
        project.slurm.preempt(project.await_start("parent", times))
        eventually(lambda: cli.status()["parent"]["state"] == "retrying")
        assert cli.actions("reconcile")["parent"] == "resubmit"
        assert len(project.queue()) == 4
    project.release()
    cli("reconcile", "--wait", "--interval", "0.3")
    assert [len(project.starts(f"points.n={n}")) for n in POINTS["n"]] == [1] * 6


def test_a_job_that_backs_off_is_looked_at_in_time_and_finds_its_place(project, cli, monkeypatch):
    project.configure(limits={"max_active": 4})
    project.job("a", '[ "$RECONCILER_ATTEMPT" = 3 ]', retries={"failed": 2})
    project.job("b", needs=["a"])
    project.job("points", needs=["b"], matrix=POINTS)
    monkeypatch.setattr(retries, "FIRST_PAUSE", 600)
    for _ in range(2):
        cli("reconcile")
        eventually(lambda: cli.status()["a"]["state"] == "retrying")
    backing_off = cli.json("reconcile")
    assert (backing_off["actions"], len(project.queue())) == ([], 3)
    assert 0 < backing_off["look_again"] <= 600

    pauses = []

    def sleep(seconds):
        pauses.append(seconds)
        monkeypatch.setattr(retries, "FIRST_PAUSE", 0)
        time.sleep(0.3)

    monkeypatch.setattr("reconciler.commands.reconcile.sleep", sleep)
    cli("reconcile", "a", "--wait", "--interval", "9000")
    assert pauses[0] <= 600
    assert len(project.starts("a")) == 3


def test_blocked_jobs_give_way_and_come_back(project, cli):
    project.configure(limits={"max_active": 3})
    project.job("parent", '[ -e "$HERE/mended" ]')
    project.job("points", needs=["parent"], matrix={"n": [0, 1]})
    cli("reconcile")
    eventually(lambda: cli.status()["parent"]["state"] == "failed")
    assert (cli.actions("reconcile"), len(project.queue())) == ({}, 2)

    project.job("other", partition="parked", array="0-1")
    assert cli.actions("reconcile") == {"other": "submit", "points.n=1": "cancel"}
    assert len(project.queue()) == 3
    assert cli.status()["points.n=1"]["state"] == "blocked"

    project.remove("other")
    (project.here / "mended").touch()
    cli("retry", "parent")
    cli("reconcile", "--wait", "--interval", "0.3")
    assert [len(project.starts(f"points.n={n}")) for n in (0, 1)] == [1, 1]


def test_blocked_jobs_give_way_under_the_sites_own_limit(new_project, new_sandbox, commands_of):
    slurm = new_sandbox(accounting=True, settings={"AccountingStorageEnforce": "limits"})
    slurm.run("sacctmgr", "-i", "modify", "user", slurm.user, "set", "MaxSubmitJobs=3", admin=True).check_returncode()
    eventually(lambda: "MaxSubmit" in slurm.run("sbatch", "--test-only", "--array=0-9", "--wrap=true").stderr)
    cli = commands_of(project := new_project(slurm))
    project.job("parent", "false")
    project.job("points", needs=["parent"], matrix={"n": [0, 1]})
    cli("reconcile")
    eventually(lambda: cli.status()["parent"]["state"] == "failed")

    project.job("other", HOLD, array="0-2")
    eventually(lambda: cli("reconcile") and cli.status()["other"]["counts"] == {"running": 3})
    assert [cli.status()[f"points.n={n}"]["state"] for n in (0, 1)] == ["blocked"] * 2
