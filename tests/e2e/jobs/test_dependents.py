"""What becomes of a queued job when the one that it needs is replaced, and it may not be."""

from tests.support.project import HOLD, eventually

MAY_FAIL = [{"job": "parent", "allow_failed": True}]


def test_no_dependent_is_released_by_a_replacement_and_none_pends_unseen(project, cli):
    def declare(work, **guards):
        project.job("parent", f"{HOLD} # {work}")
        project.job("unselected", needs=MAY_FAIL)
        project.job("frozen", needs=MAY_FAIL, frozen=guards.get("frozen", False))
        project.job("protected", needs=MAY_FAIL, protect=guards.get("protect", False))
        project.job("strict", needs=["parent"], protect=guards.get("protect", False))

    dependents = ["unselected", "frozen", "protected", "strict"]
    declare("old")
    cli("reconcile")
    project.await_start("parent")
    declare("new", frozen=True, protect=True)
    assert cli.actions("reconcile", "parent") == {"parent": "replace"}
    project.await_start("parent", times=2)
    eventually(lambda: all("never" in cli.status()[name]["reason"].lower() for name in dependents))
    assert [project.starts(name) for name in dependents] == [[]] * 4

    project.release()
    jobs = {job["name"]: job for job in cli.json("reconcile", "--wait", "--interval", "0.3", expect=3)["jobs"]}
    assert [jobs[name]["state"] for name in dependents] == ["succeeded", "blocked", "blocked", "blocked"]
    assert "take `protect` out" in jobs["strict"]["reason"]

    declare("new")
    cli("reconcile", "--wait", "--interval", "0.3")
    assert [len(project.starts(name)) for name in dependents] == [1] * 4


def test_nor_by_the_latest_version_of_one_queued_point(project, cli):
    project.write("code", "old")
    project.job("parent", files=["code"], matrix={"n": [0, 1]}, partition="parked")
    project.job("report", needs=[{**MAY_FAIL[0], "each": True}], matrix={"n": [0, 1]})
    cli("reconcile")
    project.write("code", "new")
    project.job("parent", f"{HOLD}", files=["code"], matrix={"n": [0, 1]})
    assert cli.actions("retry", "parent.n=1", "--latest") == {"parent.n=1": "replace"}
    project.await_start("parent.n=1")
    eventually(lambda: "DependencyNeverSatisfied" in cli.status()["report.n=1"]["reason"])
    assert project.starts("report.n=1") == []


def test_a_job_that_may_go_ahead_of_a_failure_does_not_wait_for_a_blocked_one(project, cli):
    project.job("first", "false")
    project.job("parent", needs=["first"])
    project.job("report", needs=MAY_FAIL)
    jobs = cli.json("reconcile", "--wait", "--interval", "0.3", expect=3)["jobs"]
    assert [job["state"] for job in jobs] == ["failed", "blocked", "succeeded"]
