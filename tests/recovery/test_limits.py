"""Accounts that are closed, a controller with little room, and limits that a QOS moves."""

import pytest

from reconciler.slurm import ranges
from tests.support import passes
from tests.support.project import HOLD, eventually


@pytest.fixture(scope="module")
def strict(start_sandbox):
    settings = {"AccountingStorageEnforce": "limits,qos", "MaxArraySize": 10_001}
    with start_sandbox(accounting=True, rest=True, settings=settings) as slurm:
        commands = f"""
            add account closed,open,faculty
            add account member parent=faculty
            modify account faculty set GrpSubmitJobs=0
            add qos long Flags=PartitionTimeLimit MaxWall=10-0
            add qos wide MinTRESPerJob=cpu=4
            add user {slurm.user} account=closed MaxSubmitJobs=0
            add user {slurm.user} account=open,member
            modify user {slurm.user} set qos+=long,wide
        """
        for command in commands.strip().splitlines():
            done = slurm.run("sacctmgr", "--immediate", *command.split(), admin=True)
            assert done.returncode == 0, (command, done.stdout, done.stderr)
        eventually(lambda: not refusal(slurm, "--account=open", "--qos=long"))
        yield slurm


def refusal(slurm, *options):
    done = slurm.run("sbatch", "--test-only", *options, "--wrap=true")
    return done.stderr if done.returncode else ""


def limit_account(slurm, account, jobs):
    change = ("modify", "user", slurm.user, f"account={account}", "set", f"MaxSubmitJobs={jobs}")
    slurm.run("sacctmgr", "--immediate", *change, admin=True).check_returncode()
    eventually(lambda: ("MaxSubmit" in refusal(slurm, f"--account={account}", "--array=0-9")) == (jobs >= 0))


def start_training(project, **keys):
    project.job("train", HOLD, **keys)
    project.run("reconcile")
    return {project.await_start("train"): "RUNNING"}


def test_a_closed_or_missing_account_is_a_refusal_and_costs_no_running_job(new_project, strict):
    project = new_project(strict, transport="ssh")
    running = start_training(project, account="open")
    for account, words in {"closed": "closed takes no", "member": "faculty takes no", "none": "Invalid"}.items():
        project.job("train", "echo edited", account=account)
        assert words in project.json("plan", "--check", expect=None)["actions"][0]["check"]["fault"]
        passes.reconcile(project)
        assert words in passes.status(project)["train"]["reason"]
        assert project.queue() == running

    project.job("train", "echo edited")
    project.job("tasks", array="0-3")
    project.configure(cluster={"login_setup": "export SBATCH_ACCOUNT=closed"})
    passes.reconcile(project)
    assert (passes.states(project)["tasks"], project.queue()) == ("rejected", running)


@pytest.mark.long
def test_only_a_limit_that_is_known_to_clear_ends_a_running_job(new_project, strict):
    project, over_rest = new_project(strict, transport="ssh"), new_project(strict, transport="rest")
    running = [start_training(each, account="open") for each in (project, over_rest)]
    for each in (project, over_rest):
        each.job("train", "echo edited", account="open")
    try:
        limit_account(strict, "open", 0)
        passes.reconcile(project)
        over_rest.run("reconcile", expect=None)
        passes.wrap(project, sacctmgr="exit 1")
        passes.reconcile(project)
        assert [project.queue(), over_rest.queue()] == running

        project.job("other", account="closed")
        passes.reconcile(project)
        assert passes.states(project)["other"] == "rejected"
        project.remove("other")

        limit_account(strict, "open", 2)
        project.configure()
        assert passes.finish(project) == {"train": "succeeded"}
    finally:
        limit_account(strict, "open", -1)


def test_a_qos_lifts_a_limit_of_the_partition_and_sets_its_own(new_project, strict):
    project = new_project(strict, transport="ssh")
    project.job("lifted", time="9d", qos="long")
    project.job("over-partition", time="9d")
    project.job("over-qos", time="11d", qos="long")
    project.job("narrow", qos="wide")
    faults = {each["job"]: each["check"]["fault"] for each in project.json("plan", "--check", expect=None)["actions"]}
    assert not faults["lifted"]
    assert "limit of partition batch" in faults["over-partition"]
    assert "limit of QOS long" in faults["over-qos"]

    passes.reconcile(project)
    project.await_start("lifted")
    for name in ("over-partition", "over-qos", "narrow"):
        eventually(lambda name=name: "can never start" in passes.status(project)[name]["reason"], every=1)


def test_half_of_the_clusters_room_is_left_to_others(new_project, new_sandbox):
    slurm = new_sandbox(settings={"MaxJobCount": 40})
    project = new_project(slurm, transport="ssh")
    project.job("sweep", matrix={"n": list(range(30))}, partition="parked")
    passes.reconcile(project)
    waiting = [job["reason"] for job in passes.status(project).values() if job["state"] == "waiting"]
    assert (len(project.queue()), len(waiting)) == (20, 10)
    assert "MaxJobCount" in waiting[0]
    passes.reconcile(project)
    assert len(project.queue()) == 20


def test_a_controller_that_others_have_filled_is_asked_once(new_project, new_sandbox):
    slurm = new_sandbox(rest=True, settings={"MaxJobCount": 20})
    # Without root the filler is the user's own job, so squeue is made to leave it out.
    slurm.run("sbatch", "--partition=parked", "--array=1-19", "--wrap=true", admin=True).check_returncode()
    project, over_rest = new_project(slurm, transport="ssh"), new_project(slurm, transport="rest")
    passes.wrap(project, sbatch='echo >>"$HERE/calls"; exec "$real" "$@"', squeue='"$real" "$@" --partition=batch')
    for each in (project, over_rest):
        each.job("tasks", array="0-3")
        each.job("plain")
        each.run("reconcile")
        assert {(job["state"], "MaxJobCount" in job["reason"]) for job in each.status().values()} == {("waiting", True)}
    assert (project.here / "calls").read_text() == "\n"

    slurm.start("slurmctld", lose_state=True)
    assert set(passes.finish(project).values()) == {"succeeded"}
    assert {job["attempt"] for job in passes.status(project).values()} == {1}


def test_a_list_of_indices_longer_than_slurm_takes(new_project, strict):
    def shown(column):
        listed = strict.run("squeue", "-h", "-o", f"%Z %j {column}").stdout.splitlines()
        return [line.split(maxsplit=2)[2] for line in listed if project.name in line and " tasks " in line]

    project = new_project(strict, transport="ssh")
    project.job("tasks", array="1000-3000:2%2", partition="parked", time="1h")
    project.job("after", needs=["tasks"])
    passes.reconcile(project)
    assert sorted(index for each in shown("%K") for index in ranges.expand(each)) == list(range(1000, 3001, 2))
    first, second = sorted(map(int, shown("%F")))
    assert sorted(shown("%E")) == ["(null)", f"afterany:{first}_*(unfulfilled)"]
    waits_for = strict.run("squeue", "-h", "-o", "%E", "-j", passes.status(project)["after"]["slurm_id"]).stdout
    assert f"afterok:{first}_*" in waits_for and f"afterok:{second}_*" in waits_for
    assert passes.reconcile(project) == {}

    project.job("tasks", array="1000-3000:2%2", partition="parked", time="2h")
    assert passes.reconcile(project) == {"tasks": "update"}
    assert set(shown("%l")) == {"2:00:00"}
    project.remove("tasks")
    project.remove("after")
    project.job("other", partition="parked")
    project.run("reconcile", "--allow-mass-cancel")
    assert len(project.queue()) == 1
