"""A job that falls silent is ended and comes back, and one that shows signs of life is left alone."""

import re

import pytest

from tests.support.project import HOLD, eventually
from tests.support.training import events, running, train

ONCE = {"retries": {"stalled": 0}}
HANG = 'echo "step 1"; sleep 601'


@pytest.fixture
def silence(on_site):
    """Seconds. A busy machine may keep a healthy job from printing for a few."""
    return 15 if on_site else 5


@pytest.fixture
def watchdog(silence):
    return {"silence": f"{silence}s", "first": "5m"}


def errors(project, name):
    return project.run("logs", "--stderr", name).stdout


def repeat(command, seconds):
    return f"for i in $(seq {seconds}); do {command}; sleep 1; done"


@pytest.mark.site
@pytest.mark.long
def test_a_stalled_job_comes_back_with_no_reconciler_running(project, watchdog):
    hangs_once = f'[ "${{SLURM_RESTART_COUNT-}}" ] || {{ {HANG}; }}'
    project.write("hang.sbatch", f"#!/bin/bash\n{hangs_once}\n")
    project.job("run", hangs_once, watchdog=watchdog)
    project.job("script", None, script="hang.sbatch", watchdog=watchdog)
    project.job("tasks", hangs_once, srun=True, nodes=2, watchdog=watchdog)
    project.job("after", needs=["run", "script", "tasks"])
    project.reconcile()
    project.await_start("after")

    jobs = project.status()
    for name in ("run", "script", "tasks"):
        assert (jobs[name]["state"], jobs[name]["attempt"], jobs[name]["restarts"]) == ("succeeded", 1, 1)
        assert re.search(r"stalled: no output for \d+ s\n.*still there.* S .* sleep 601", errors(project, name), re.S)
    assert {"task 0 on n1", "task 1 on n2"} <= set(re.findall(r"task \d on n\d", errors(project, "tasks")))
    (attempt,) = project.json("history", "run")["attempts"]
    assert [run["state"] for run in attempt["runs"]] == ["stalled", "succeeded"]


@pytest.mark.slow
@pytest.mark.site
def test_signs_of_life_raise_no_alarm(project, watchdog, silence):
    long = 2 * silence
    steps = watchdog | {"progress": r"^step \d+$"}
    jobs = {
        "stderr": (repeat("echo $i >&2", long), {}),
        "bar": (repeat(r"printf '\rstep %d' $i", long), {"watchdog": steps}),
        "task-bar": (repeat(r"printf '\rstep %d' $i >&2", long), {"watchdog": steps, "srun": True, "nodes": 2}),
        "split": (repeat(r"printf 'ep %d\nst' $i", long), {"watchdog": steps}),
        "cut": (repeat("echo step $((i % 10)) >/dev/stdout", long), {"watchdog": steps}),
        "touch": (repeat('touch "$RECONCILER_STATE/beat"', long), {"file": "$RECONCILER_STATE/beat"}),
        "folder": (f"mkdir -p runs/1; {repeat('echo $i >>runs/1/events', long)}", {"file": "runs"}),
        "far": (repeat('[ "$SLURM_PROCID" = 0 ] || echo $i >>far.log', long), {"file": "far.log"}),
        "slow-start": (f"echo banner; sleep {long}; echo step 1", {"watchdog": steps}),
    }
    jobs["far"][1].update(srun=True, nodes=2)
    for name, (run, keys) in jobs.items():
        file = {"file": keys.pop("file")} if "file" in keys else {}
        # A first line ends `first`, so that only the signs that follow can keep the job going.
        first = "" if name == "slow-start" else "echo step 0; "
        project.job(name, first + run, **{"watchdog": watchdog | file, **ONCE, **keys})
    assert {name: job["state"] for name, job in project.finish().items()} == dict.fromkeys(jobs, "succeeded")


@pytest.mark.slow
def test_what_is_no_progress_does_not_count(project, watchdog):
    steps = watchdog | {"progress": r"step \d+"}
    project.job("noise", f"echo step 1; {repeat('echo waiting', 600)}", watchdog=steps, **ONCE)
    project.job("dots", f"printf 'step 1'; {repeat('printf .', 600)}", watchdog=steps, **ONCE)
    project.job("flood", "echo step 1; while sleep 0.1; do seq 50000; done", watchdog=steps, **ONCE)
    project.job("file", f"touch beat; {repeat('echo busy', 600)}", watchdog=watchdog | {"file": "beat"}, **ONCE)
    project.job("folder", f"mkdir runs; date >runs/events; {HANG}", watchdog=watchdog | {"file": "runs"}, **ONCE)
    project.job("mute", "sleep 600", watchdog="2s", **ONCE)
    project.job("polite", f"trap 'exit 0' TERM; {HANG}", watchdog=watchdog, **ONCE)
    assert {(job["state"], job["reason"]) for job in project.finish(expect=3).values()} == {("failed", "stalled")}
    assert "raise `watchdog.first`" in errors(project, "mute")


@pytest.mark.slow
def test_stalls_spend_their_budget_by_requeues_or_by_passes(project):
    project.job("itself", "sleep 600", watchdog="1s", retries={"stalled": 2})
    project.job("passes", "sleep 600", watchdog="1s", retries={"stalled": 2}, sbatch={"no-requeue": True})
    project.job("points", '[ "$MATRIX_N" = 1 ] || sleep 600', watchdog="4s", matrix={"n": [1, 2]}, **ONCE)
    jobs = project.finish(expect=3)
    assert (jobs["itself"]["attempt"], jobs["passes"]["attempt"]) == (1, 3)
    for name in ("itself", "passes"):
        assert (len(project.starts(name)), jobs[name]["reason"]) == (3, "stalled; all 2 retries are spent")
    assert (jobs["points.n=1"]["state"], jobs["points.n=2"]["state"]) == ("succeeded", "failed")


@pytest.mark.slow
@pytest.mark.site
def test_stalled_work_saves_and_what_will_not_end_is_killed(project, watchdog):
    train(project, "train", watchdog=watchdog, **ONCE)
    train(project, "tasks", watchdog=watchdog, srun=True, nodes=2, **ONCE)
    deaf = 'trap "" TERM; (setsid sleep 602 & echo $! >>"$HERE/pids"); echo $$ >>"$HERE/pids"; echo up; sleep 603'
    project.job("deaf", f"bash -c '{deaf}'", watchdog=watchdog, **ONCE)
    project.job("deaf-tasks", f"bash -c '{deaf}'", watchdog=watchdog, srun=True, nodes=2, **ONCE)
    project.job("stopped", "echo up; kill -STOP $$", watchdog=watchdog, **ONCE)
    assert {job["reason"] for job in project.finish(expect=3).values()} == {"stalled"}
    assert [events(project, *task) for task in (("train", 0), ("tasks", 0), ("tasks", 1))] == [["start", "saved1"]] * 3
    assert "is killed" in errors(project, "deaf")
    assert "is killed" not in errors(project, "stopped")
    pids = (project.here / "pids").read_text().split()
    assert len(pids) == 6
    eventually(lambda: project.slurm.run("ps", "-o", "pid=", "-p", ",".join(pids)).stdout == "", seconds=10)


@pytest.mark.slow
@pytest.mark.site
def test_the_tasks_of_a_script_s_own_srun_are_named_and_have_time_to_save(project, watchdog):
    task = """
        trap 'sleep 2; touch "$HERE/saved.$RECONCILER_JOB.$SLURM_PROCID"; exit' TERM
        echo up
        while :; do sleep 604 & wait; done # TERM may reach the sleep well before the shell.
    """
    run = 'srun --export=ALL bash task.sh\ntouch "$HERE/went-on"'
    project.write("task.sh", task)
    project.write("steps.sbatch", f"#!/bin/bash\n{run}\n")
    keys = {"files": ["task.sh"], "nodes": 2, "watchdog": watchdog, **ONCE}
    project.job("run", run, **keys)
    project.job("script", None, script="steps.sbatch", **keys)
    assert {job["reason"] for job in project.finish(expect=3).values()} == {"stalled"}
    for name in ("run", "script"):
        assert all((project.here / f"saved.{name}.{rank}").exists() for rank in (0, 1))
        assert "sleep 604" in errors(project, name) and "is killed" not in errors(project, name)
    assert not (project.here / "went-on").exists()


@pytest.mark.slow
@pytest.mark.site
def test_a_suspended_job_is_not_stalled(project, watchdog, silence):
    project.job("work", 'until [ -e "$HERE/go" ]; do echo alive; sleep 1; done', watchdog=watchdog, **ONCE)
    project.job("clock", f'until [ -e "$HERE/begin" ]; do sleep 0.2; done; sleep {3 * silence}')
    project.reconcile()
    eventually(lambda: project.run("logs", "work", expect=None).stdout.count("alive") > 2, every=1)
    project.slurm.run("scontrol", "suspend", running(project, "work"), admin=True).check_returncode()
    (project.here / "begin").touch()
    eventually(lambda: list(project.queue().values()) == ["SUSPENDED"])
    lines = project.run("logs", "work").stdout.count("alive")
    project.slurm.run("scontrol", "resume", running(project, "work"), admin=True).check_returncode()
    eventually(lambda: project.run("logs", "work").stdout.count("alive") > lines + 2, every=1)
    project.release()
    assert project.finish()["work"]["state"] == "succeeded"


@pytest.mark.slow
def test_the_logs_are_whole_and_in_order(project):
    run = "seq 300000; seq 300000 >&2; printf 'no newline'"
    project.job("run", run, watchdog="5m")
    project.job("task", run, watchdog="5m", srun=True)
    project.finish()
    numbers = "".join(f"{number}\n" for number in range(1, 300_001))
    for name in ("run", "task"):
        assert project.run("logs", name).stdout.rstrip("\n") == numbers + "no newline"
        assert errors(project, name) == numbers


@pytest.mark.slow
def test_the_last_output_of_a_watched_folder_is_that_of_its_newest_file(project):
    run = f'mkdir -p runs/1; sleep 2; date >runs/1/events; stat -c %Y runs/1/events >"$HERE/wrote"; {HOLD}'
    project.job("train", run, watchdog={"silence": "1h", "file": "runs"})
    project.reconcile()
    wrote = eventually(lambda: (path := project.here / "wrote").exists() and path.read_text())
    assert project.status()["train"]["last_output"] == int(wrote)


@pytest.mark.long
def test_status_shows_the_age_of_the_last_output(project):
    project.job("old", f"echo once; {HOLD}")
    project.job("mute", HOLD)
    project.reconcile()
    project.await_start("mute")
    old = eventually(lambda: (job := project.status()["old"])["last_output"] and job["output_age"] > 1 and job)
    assert old["started"] <= old["last_output"] <= old["started"] + old["seconds"] - old["output_age"]
    assert project.status()["mute"]["last_output"] is None
    assert re.search(r"no output yet\n.*last output \w+ ago", project.run("status").stdout)
    project.release()
    assert project.finish()["old"]["output_age"] is None
