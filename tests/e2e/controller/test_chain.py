"""The chain of the controller's jobs outlives every mishap, never forks, and ends when it is told to."""

import os
import signal
import time
from pathlib import Path

import pytest

from tests.support.project import HOLD, eventually
from tests.support.web import Receiver


def hanging(controller, **options):
    """Starts it on a commit whose pass does not end."""
    controller.project.job("train", HOLD, partition="spot")
    controller.hang()
    controller.install(**options)
    return controller.await_hang()


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])


def goes_on(controller):
    controller.project.release("policy")
    controller.await_pass()
    controller.await_status(state="ok")
    assert len(controller.jobs("PENDING")) <= 1
    assert controller.project.await_start("train") and len(controller.project.starts("train")) == 1


@pytest.mark.long
def test_scancel_of_the_running_job_ends_it_for_good_and_install_starts_it_again(controller):
    running, _ = hanging(controller, every="1h")
    assert len(controller.jobs("PENDING")) == 1
    controller.slurm.run("scancel", running)
    eventually(lambda: not controller.jobs())
    checks = {each["check"]: each for each in controller.project.json("doctor", expect=1)["checks"]}
    assert checks["controller"]["message"].startswith("dead")

    controller.project.release("policy")
    controller.install(every="1h")
    controller.project.await_start("train")


@pytest.mark.slow
def test_scancel_of_the_queued_job_ends_it_though_a_pass_is_running(controller):
    hanging(controller)
    controller.slurm.run("scancel", *controller.jobs("PENDING"))
    controller.project.release("policy")
    eventually(lambda: not controller.jobs())
    assert controller.status()["state"] == "dead"


@pytest.mark.slow
@pytest.mark.parametrize("victim", ["pass", "job"])
def test_it_outlives_a_crash(controller, victim):
    _, pid = hanging(controller)
    if victim == "pass":
        os.kill(pid, signal.SIGKILL)
        eventually(lambda: "exit code 137" in controller.log())
    else:
        timeout = parent_of(pid)
        for each in (parent_of(timeout), timeout, pid):
            os.kill(each, signal.SIGKILL)
    goes_on(controller)


@pytest.mark.slow
@pytest.mark.parametrize("partition", ["batch", "spot", "grace"])
def test_it_outlives_a_preemption(controller, partition):
    controller.project.job("train", HOLD)
    controller.hang()
    controller.project.configure(cluster={"controller": {"partition": partition}})
    controller.install()
    controller.slurm.preempt(controller.await_hang()[0])
    eventually(lambda: "event=interrupted" in controller.log())
    goes_on(controller)


@pytest.mark.slow
def test_it_outlives_its_time_limit_and_tends_while_a_commit_hangs_it(controller):
    project = controller.project
    project.job("train", HOLD, partition="spot")
    project.configure(cluster={"controller": {"time": "1"}})
    controller.merge()
    controller.install()
    first = project.await_start("train")
    controller.await_status(state="ok")
    controller.hang()
    controller.await_hang()
    controller.slurm.preempt(first)
    project.await_start("train", 2)
    assert "exit code 124" in controller.log()

    running, _ = controller.await_hang()
    controller.slurm.run("scontrol", "update", f"JobId={running}", "EndTime=now+1", admin=True)
    eventually(lambda: running not in controller.jobs())
    project.release("policy")
    controller.await_status(state="ok")


@pytest.mark.slow
def test_it_outlives_a_restart_of_slurmctld(control, new_project, new_sandbox):
    controller = control(new_project(slurm := new_sandbox(), transport="ssh"))
    hanging(controller)
    slurm.stop("slurmctld")
    controller.project.release("policy")
    eventually(lambda: "event=trouble" in controller.log())
    slurm.start("slurmctld")
    goes_on(controller)


@pytest.mark.slow
def test_it_outlives_a_full_submit_queue(control, new_project, new_sandbox):
    slurm = new_sandbox(accounting=True, settings={"AccountingStorageEnforce": "limits,qos"})
    limit = ("sacctmgr", "-i", "modify", "user", slurm.user, "set")
    controller = control(new_project(slurm, transport="ssh"))
    controller.project.job("train", HOLD)
    controller.merge()
    assert slurm.run(*limit, "MaxSubmitJobs=1", admin=True).returncode == 0
    controller.install()
    eventually(lambda: controller.log().count("event=requeued") >= 2)
    assert len(controller.jobs("all")) == 1 and not controller.project.starts("train")
    assert slurm.run(*limit, "MaxSubmitJobs=3", admin=True).returncode == 0
    goes_on(controller)


@pytest.mark.slow
def test_racing_installs_leave_one_chain(controller):
    controller.project.job("train", HOLD)
    controller.merge()
    controller.install()
    job = ("--dependency=singleton", f"--chdir={controller.folder}", "--output=/dev/null", controller.folder / "job.sh")
    for _ in range(3):
        controller.slurm.run("sbatch", f"--job-name=reconciler-controller.{controller.project.name}.main", *job)
    controller.install()
    goes_on(controller)


@pytest.mark.slow
def test_a_job_that_cannot_start_is_late_and_the_log_is_bounded(controller):
    controller.merge()
    controller.install()
    controller.await_pass()
    with (controller.folder / "private/log").open("a") as log:
        log.write("an old line\n" * 500_000)
    controller.await_pass()
    assert sum(path.stat().st_size for path in controller.folder.glob("private/log*")) < 1_100_000

    def is_held():
        controller.slurm.run("scontrol", "hold", *controller.jobs("PENDING"))  # It may begin first.
        return "JobHeld" in (status := controller.status())["reason"] and status

    assert eventually(is_held)["state"] == "late"


@pytest.mark.slow
def test_it_outlives_a_file_system_that_is_away(controller):
    def hasten():
        controller.slurm.run("scontrol", "update", f"JobId={job}", "StartTime=now").check_returncode()

    def is_back_in_the_queue():
        shown = controller.slurm.run("squeue", "-h", "-j", job, "-O", "State,RestartCnt").stdout
        return shown.split() == ["PENDING", "1"]

    controller.merge()
    controller.install(every="1h")
    controller.await_status(state="ok")
    (job,) = eventually(lambda: len(controller.jobs()) == 1 and controller.jobs("PENDING"))
    away = controller.folder.rename(controller.folder.with_name("away"))
    hasten()
    eventually(is_back_in_the_queue)
    away.rename(controller.folder)
    controller.project.job("train")
    controller.merge()
    time.sleep(2)  # A node refuses a job that starts in the very second in which it was requeued.
    hasten()
    controller.project.await_start("train")
    eventually(lambda: len(controller.jobs()) == 1 and job not in controller.jobs())


@pytest.mark.slow
def test_a_merge_cures_a_good_commit_that_has_begun_to_hang_and_the_webhook_hears(controller):
    project = controller.project
    with Receiver() as receiver:
        project.env["RECONCILER_WEBHOOK_URL"] = receiver.url
        hanging(controller)
        goes_on(controller)
        (project.here / "go.policy").unlink()
        os.kill(controller.await_hang()[1], signal.SIGKILL)
        _, tending = controller.await_hang()
        project.configure()
        cure = controller.merge()
        os.kill(tending, signal.SIGKILL)
        controller.await_status(state="ok", commit=cure)
    assert [each["state"] for each in receiver.messages] == ["failing", "ok"]
