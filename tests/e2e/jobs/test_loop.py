"""The main job: plan, reconcile, and keep the cluster equal to the manifests."""

import pytest

from tests.support.project import HOLD, eventually


@pytest.mark.parametrize("transport", ["ssh", "openssh", "local"])
def test_a_job_runs_once_and_stays_finished(new_project, slurm, transport):
    project = new_project(slurm, transport=transport)
    project.job(
        "hello",
        'echo "hi $WHO, attempt $RECONCILER_ATTEMPT $GREETING"',
        env={"WHO": "a $(b) 'c'"},
        setup="export GREETING=x",
    )
    assert project.run("plan", "--detailed-exitcode", expect=2).stdout.startswith("  + submit hello: new")
    assert not list(project.root.iterdir()), "plan wrote to the cluster"

    hello = project.finish()["hello"]
    assert (hello["state"], hello["attempt"], hello["exit_code"]) == ("succeeded", 1, 0)
    assert project.run("logs", "hello").stdout == "hi a $(b) 'c', attempt 1 x\n"
    assert project.reconcile() == {}
    assert project.starts("hello") == [hello["slurm_id"]]


def test_a_second_pass_does_nothing(project):
    project.job("queued", partition="parked")
    project.job("running", HOLD)
    assert project.reconcile() == {"queued": "submit", "running": "submit"}
    project.await_start("running")
    before = project.queue()
    assert project.reconcile() == {}
    assert project.queue() == before
    assert {name: job["state"] for name, job in project.status().items()} == {"queued": "queued", "running": "running"}


def test_a_job_that_preemption_cancelled_is_resubmitted_once(project):
    project.job("train", f"echo x >> progress; {HOLD}; wc -l < progress", partition="spot")
    project.reconcile()
    project.slurm.preempt(project.await_start("train"))
    project.await_empty_queue()

    assert project.status()["train"]["state"] == "retrying"
    assert project.reconcile() == {"train": "resubmit"}
    assert project.reconcile() == {}
    project.await_start("train", times=2)
    project.release()
    assert project.finish()["train"]["attempt"] == 2
    assert len(set(project.starts("train"))) == len(project.starts("train")) == 2
    assert project.run("logs", "train").stdout == "2\n", "the second attempt did not find the first one's files"


def test_a_job_that_slurm_requeues_is_not_resubmitted(project):
    project.job("train", HOLD, partition="batch")
    project.reconcile()
    slurm_id = project.await_start("train")
    project.slurm.preempt(slurm_id)
    assert project.reconcile() == {}
    project.await_start("train", times=2)
    project.release()
    assert project.finish()["train"]["attempt"] == 1
    assert project.starts("train") == [slurm_id, slurm_id]


def test_a_queued_job_keeps_its_id_when_its_time_limit_is_edited(project):
    project.job("train", partition="parked", time="1h")
    project.reconcile()
    [slurm_id] = project.queue()
    project.job("train", partition="parked", time="2h30m")
    assert "time: 01:00:00 → 02:30:00" in project.run("plan").stdout
    assert project.reconcile() == {"train": "update"}
    assert list(project.queue()) == [slurm_id]
    assert "TimeLimit=02:30:00" in project.slurm.run("scontrol", "show", "job", slurm_id).stdout
    assert project.plan() == {}


def test_a_queued_job_is_replaced_when_slurm_cannot_update_it(project):
    project.job("train", partition="parked")
    project.reconcile()
    [old] = project.queue()
    project.job("train", partition="parked", nodes=2)
    assert project.reconcile() == {"train": "replace"}
    [new] = project.queue()
    assert new != old
    assert project.plan() == {}


def test_a_slip_in_a_queued_jobs_resources_does_not_cost_its_place(project):
    project.job("train", partition="parked")
    project.reconcile()
    before = project.queue()
    project.job("train", partition="parkde")
    assert "rejected by Slurm" in project.run("reconcile", expect=1).stdout
    assert project.queue() == before
    project.job("train", partition="parked")
    assert project.reconcile() == {}
    assert project.queue() == before


def test_changed_work_replaces_a_running_job_in_one_pass(project):
    project.job("train", "trap 'sleep 1; touch $HERE/old-ended; exit' TERM; while :; do sleep 0.2 || :; done")
    project.reconcile()
    old = project.await_start("train")
    project.job("train", 'test -e "$HERE/old-ended"')
    assert project.reconcile() == {"train": "replace"}
    assert project.plan() == {}
    assert project.await_start("train", times=2) != old
    assert project.finish()["train"]["state"] == "succeeded"


def test_a_running_job_outlives_a_replacement_that_slurm_refuses(project):
    project.job("train", HOLD)
    project.reconcile()
    slurm_id = project.await_start("train")
    project.job("train", "echo new", partition="nowhere")
    project.run("reconcile", expect=1)
    assert project.queue() == {slurm_id: "RUNNING"}
    assert "Slurm refused its replacement" in project.status()["train"]["reason"]


def test_a_removed_job_is_cancelled_and_returns_with_its_file(project):
    project.job("stays", partition="parked")
    project.job("goes", HOLD)
    project.reconcile()
    slurm_id = project.await_start("goes")
    project.remove("goes")
    assert project.reconcile() == {"goes": "cancel"}
    assert project.plan() == {}
    eventually(lambda: slurm_id not in project.queue())
    project.job("goes", HOLD)
    assert project.reconcile() == {"goes": "submit"}


def test_a_strangers_job_of_the_same_name_is_untouched(project):
    name = f"{project.name}|x"
    submit = ("sbatch", "--parsable", "-p", "parked", "--wrap", "true")
    strangers = [project.slurm.run(*submit, "-J", each).stdout.strip() for each in (project.name, f"{name}\n1|RUNNING")]
    project.job(project.name, partition="parked")
    project.job("other", partition="parked")
    assert f"reconciler adopt {project.name} {strangers[0]}" in project.run("reconcile").stdout
    project.remove(project.name)
    assert project.reconcile() == {project.name: "cancel"}
    assert project.slurm.run("squeue", "-h", "-o", "%T", "-j", ",".join(strangers)).stdout.split() == ["PENDING"] * 2
    project.slurm.run("scancel", *strangers)


def test_a_broken_manifest_cancels_nothing(project):
    project.job("train", partition="parked")
    project.job("other", partition="parked")
    project.reconcile()
    before = project.queue()
    project.remove("other")
    project.write("jobs/train.yaml", "run: true\nmemory: 4G\n")
    assert "jobs/train.yaml:2:1: error" in project.run("reconcile", expect=1).stderr
    assert project.queue() == before


def test_a_job_that_slurm_refuses_does_not_stop_the_others(project):
    project.job("a-bad", partition="nowhere")
    project.job("good")
    jobs = project.finish(expect=1)
    assert (jobs["a-bad"]["state"], jobs["good"]["state"]) == ("rejected", "succeeded")
    assert "invalid partition" in jobs["a-bad"]["reason"].lower()
    project.job("a-bad")
    assert project.finish()["a-bad"]["attempt"] == 1


def test_a_failure_shows_its_cause_and_spends_its_retries(project):
    project.job("flaky", "echo the last words >&2; exit 7", retries={"failed": 1})
    flaky = project.finish(expect=3)["flaky"]
    assert (flaky["state"], flaky["attempt"], flaky["exit_code"], flaky["slurm_state"]) == ("failed", 2, 7, "FAILED")
    shown = project.run("status").stdout
    assert "exit code 7" in shown
    assert "the last words" in shown
    assert project.reconcile() == {}


def test_a_cancellation_by_hand_is_respected(project):
    project.job("train", HOLD)
    project.reconcile()
    project.slurm.run("scancel", project.await_start("train"))
    assert project.finish(expect=3)["train"]["state"] == "cancelled"
    eventually(lambda: project.status()["train"]["reason"] == f"cancelled by {project.slurm.user}", every=1)
    assert len(project.starts("train")) == 1


def test_apply_asks_first(project):
    project.job("train", partition="parked")
    assert "--yes" in project.run("apply", expect=1).stderr
    project.run("apply", input="n\n", expect=1)
    assert project.queue() == {}
    assert "Done: 1 submitted." in project.run("apply", input="yes\n").stdout
    assert len(project.queue()) == 1


def test_a_wait_gives_each_warning_once(project):
    project.job("sweep", "true", matrix={"unread": [1, 2]})
    project.job("gather", "true", needs=[{"job": "sweep", "only": "succeeded"}])
    said = project.run("reconcile", "--wait", "--interval", "0.5").stdout
    assert (said.count("Done:"), said.count("is an axis that nothing reads")) == (2, 1)


def test_exit_codes_for_usage_and_for_waiting_in_vain(project):
    project.job("train", partition="parked")
    project.run("plan", "--no-such-flag", expect=1)
    assert "Did you mean train?" in project.run("status", "trian", expect=1).stderr
    project.run("reconcile", "--wait", "--timeout", "0", expect=75)
    project.configure(cluster={"port": 1})
    project.run("plan", expect=75)
