"""The controller together with the project's other settings."""

import pytest

from tests.support.project import HOLD, eventually
from tests.support.web import Receiver

pytestmark = pytest.mark.slow


def test_the_webhook_hears_of_jobs_and_once_of_each_trouble(controller):
    def heard():
        return [(each["event"], each.get("job") or each["state"]) for each in receiver.messages]

    project = controller.project
    project.job("hello")
    controller.merge()
    with Receiver() as receiver:
        project.env["RECONCILER_WEBHOOK_URL"] = receiver.url
        controller.install()
        del project.env["RECONCILER_WEBHOOK_URL"]
        eventually(heard)
        project.write("jobs/bad.yaml", "run: [")
        bad = controller.merge()
        controller.await_status(state="failing")
        controller.await_pass()
        project.remove("bad")
        controller.await_status(state="ok", commit=controller.merge())
        controller.await_pass()
    assert heard() == [("succeeded", "hello"), ("controller", "failing"), ("controller", "ok")]
    assert bad[:10] in receiver.messages[1]["text"] and "jobs/bad.yaml" in receiver.messages[1]["text"]
    assert receiver.url not in controller.log()


def test_it_tends_a_commit_that_only_another_runner_applied(controller):
    project = controller.project
    controller.merge()
    controller.install(every="1h")
    controller.await_status(state="ok")
    project.job("train", HOLD, partition="spot")
    applied = project.commit()
    project.reconcile()
    project.write("jobs/bad.yaml", "run: [")
    controller.merge()
    project.remove("bad")
    controller.slurm.preempt(project.await_start("train"))
    controller.install()
    project.await_start("train", 2)
    controller.await_status(state="failing", commit=applied, tending=True)


def test_two_controllers_share_a_ledger_in_git_and_hand_a_job_over(controller, new_sandbox):
    project, west = controller.project, new_sandbox()
    controller.as_origin()
    project.configure(clusters={"main": project.cluster(), "west": project.cluster(west)}, ledger="git")
    slow_to_end = f"""trap 'sleep 3; rm "$HERE/busy"; exit' TERM; touch "$HERE/busy"; {HOLD} & wait; sleep 1"""
    project.job("train", slow_to_end, cluster="main")
    project.job("done", cluster="west", secrets=["WEST_KEY"])
    project.env["WEST_KEY"] = "secret"
    controller.merge()
    assert "--cluster main or west" in controller.install(expect=1).stderr
    given = ["WEST_KEY" in controller.install("--cluster", name, every="5s").stdout for name in ("main", "west")]
    assert given == [False, True]
    project.await_start("train")

    project.job("train", 'test ! -e "$HERE/busy"', cluster="west")
    controller.merge()
    project.await_start("train", 2, seconds=200)
    eventually(lambda: project.plan("--from-ledger") == {} and project.status()["train"]["state"] == "succeeded")
    assert [each["state"] for each in project.json("controller", "status")["controllers"]] == ["ok", "ok"]
    assert [len(project.starts(name)) for name in ("train", "done")] == [2, 1]


def test_a_job_gets_its_own_limits_and_not_the_controllers(control, new_project, new_sandbox):
    slurm = new_sandbox(settings={"VSizeFactor": "400"})
    controller = control(project := new_project(slurm, transport="ssh"))
    project.configure(cluster={"controller": {"mem": "500M"}})
    project.job("ours", 'ulimit -Sa > "$HERE/new"; mv "$HERE/new" "$HERE/ours"', mem="900M")
    controller.merge()
    controller.install(every="1h")
    plain = f"ulimit -Sa > {project.here}/plain"
    slurm.run("sbatch", "--wait", "--mem=900M", "--wrap", f"bash -c '{plain}'").check_returncode()
    eventually((project.here / "ours").exists)
    assert (project.here / "ours").read_text() == (project.here / "plain").read_text()


def test_a_schedule_goes_on_with_its_inputs_and_without_its_failures(controller):
    def reports():
        path = project.here / "reports"
        return [line.split() for line in path.read_text().splitlines()] if path.exists() else []

    project = controller.project
    (feed := project.here / "feed").write_text("a")
    ingest = 'test ${{ matrix.n }} = 1 && cp "$HERE/feed" "$HERE/read"'
    project.job("ingest", ingest, schedule="* * * * *", matrix={"n": [1, 2]}, inputs={"feed": str(feed)})
    report = 'echo "$RECONCILER_SCHEDULED $(cat "$HERE/read")" >> "$HERE/reports"'
    project.job("report", report, needs=[{"job": "ingest", "only": "succeeded"}])
    controller.merge()
    controller.install(every="5s")
    eventually(reports, seconds=200)
    feed.write_text("bb")
    eventually(lambda: reports()[-1][1] == "bb", seconds=250)
    occurrences = [occurrence for occurrence, _ in reports()]
    assert occurrences == sorted(set(occurrences))
