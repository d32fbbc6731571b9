"""A job that checkpoints hears the signal, and resumes with no reconciler running."""

import pytest

from tests.support.project import HOLD, eventually
from tests.support.training import PARTS, TRAIN, await_runs, events, running, train

ONCE = {"retries": {"timeout": 0}}


def warn(project, name, signal="USR1"):
    """What Slurm does ahead of the time limit."""
    project.slurm.run("scancel", "--batch", f"--signal={signal}", running(project, name)).check_returncode()


def test_the_signal_reaches_the_program_once_and_spares_its_children(tracked, on_site):
    project = tracked
    project.write("train.sbatch", f"#!/bin/bash\ntrap 'echo tidy >> \"$HERE/script.0\"' EXIT\n: 10\n{TRAIN}\n")
    jobs = {
        "plain": {},
        "script": {"run": None, "script": "train.sbatch"},
        "tasks": {"nodes": 2, "srun": True, "env": {"SLOW": "3"}},
        "own-srun": {"run": f"srun --export=ALL {TRAIN}"},
    }
    if not on_site:  # Its processor is emulated, and these depend on no tracker.
        jobs["input"] = {"srun": True, "sbatch": {"input": "train.py"}}
        jobs["term"] = {"srun": True, "checkpoint": {"signal": "TERM"}, "env": {"SIGNAL": "TERM"}}
        jobs["int"] = {"checkpoint": {"signal": "INT"}, "env": {"SIGNAL": "INT"}}
        jobs["parts"] = {"run": None, "components": PARTS}
    for name, keys in jobs.items():
        train(project, name, **keys, **ONCE)
    tasks = [(name, rank) for name in jobs for rank in range(2 if name in ("tasks", "parts") else 1)]
    project.reconcile()
    for name, rank in tasks:
        await_runs(project, name, 1, rank)
    for name in jobs:
        warn(project, name, name.upper() if name in ("term", "int") else "USR1")

    project.await_empty_queue()
    heard = {task: events(project, *task)[1:] for task in tasks}
    assert heard.pop(("own-srun", 0)) in (["saved1"], ["saved1-alone"]), "whom a step's signal reaches is up to Slurm"
    assert heard.pop(("script", 0)) == ["saved1", "tidy"]
    assert heard == {task: ["saved1"] for task in heard}
    assert not list(project.here.glob("finished.*")), "the shell went on as if the program had finished"
    assert {(job["state"], job["reason"]) for job in project.status().values()} == {("failed", "timed out")}


def test_only_work_that_heard_the_signal_was_interrupted(project):
    work = f"touch \"$HERE/up.$RECONCILER_JOB\"; bash -c '{HOLD}'; echo done"
    project.write("deaf.sbatch", f"#!/bin/bash\ntrap 'echo tidy' EXIT\n{work}\n")
    deaf = {"run": {}, "tasks": {"srun": True}, "term": {"checkpoint": {"signal": "TERM"}}}
    for name, keys in deaf.items():
        project.job(name, work, **{"checkpoint": True, **ONCE, **keys})
    project.job("script", None, script="deaf.sbatch", checkpoint=True, **ONCE)
    traps = "trap 'echo tidy' EXIT; trap 'touch \"$HERE/saved\"; exit' USR1"
    project.job("trap", f'{traps}; touch "$HERE/up.trap"; sleep 600 & wait', checkpoint=True, **ONCE)
    train(project, "late", f'touch "$HERE/up.late"; sleep 2; {TRAIN}', **ONCE)
    project.reconcile()
    for name in ("late", "script", *deaf, "trap"):
        eventually((project.here / f"up.{name}").exists)
        warn(project, name, "TERM" if name == "term" else "USR1")
    eventually(lambda: (project.here / "saved").exists() and "saved1" in events(project, "late"))
    project.release()

    states = {name: job["state"] for name, job in project.finish(expect=3).items()}
    assert states == dict.fromkeys([*deaf, "script"], "succeeded") | {"trap": "failed", "late": "failed"}
    assert project.run("logs", "tasks").stdout == "done\n"


@pytest.mark.long
def test_a_job_resumes_across_a_real_timeout(project):
    # Slurm looks at time limits every 30 s, so the signal comes after 25 to 55 s.
    train(project, "train", time="1", checkpoint={"before": "5s"}, setup="[ ! -e checkpoint.0 ] || touch $HERE/go")
    project.job("evaluate", needs=["train"])
    project.reconcile()
    eventually(lambda: project.starts("evaluate"), seconds=200)
    assert events(project, "train") == ["start", "saved1", "start"]
    assert project.run("logs", "train").stdout.split()[-2:] == ["fresh", "resumed"]
    job = project.status()["train"]
    assert (job["state"], job["attempt"], job["restarts"]) == ("succeeded", 1, 1)


def test_a_job_that_may_not_be_requeued_is_resumed_by_a_pass(project):
    train(project, "train", sbatch={"no-requeue": True})
    project.reconcile()
    await_runs(project, "train", 1)
    warn(project, "train")
    project.await_empty_queue()
    project.release()
    assert project.finish()["train"]["attempt"] == 2
    assert project.run("logs", "train").stdout == "resumed\n"


def test_a_cancelled_job_saves_and_does_not_resume(project):
    train(project, "train", env={"SURVIVES_TERM": "1"})
    train(project, "tasks", env={"SURVIVES_TERM": "1", "SLOW": "2"}, srun=True, nodes=2)
    project.reconcile()
    tasks = [("train", 0), ("tasks", 0), ("tasks", 1)]
    for name, rank in tasks:
        await_runs(project, name, 1, rank)
    project.slurm.run("scancel", running(project, "train"), running(project, "tasks"))
    project.await_empty_queue()
    assert {job["state"] for job in project.status().values()} == {"cancelled"}
    assert [[event[:6] for event in events(project, *task)] for task in tasks] == [["start", "saved1"]] * 3


@pytest.mark.slow
def test_a_job_that_ignores_the_signal_resumes_after_its_limit_within_its_budget(project):
    train(project, "train", "sleep 600", time="1", checkpoint={"before": "5s"}, retries={"timeout": 1})
    project.reconcile()
    eventually(lambda: not project.queue(), seconds=400, every=2)
    assert len(project.starts("train")) == 2
    assert project.reconcile() == {}
    assert "timed out" in project.status()["train"]["reason"]
