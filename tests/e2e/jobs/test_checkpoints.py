"""A job that checkpoints hears the signal, and resumes with no reconciler running."""

import pytest

from tests.support.project import eventually

TRAINER = """
    import os, signal, subprocess, sys, time

    here, rank = os.environ["HERE"], int(os.environ.get("SLURM_PROCID", 0))
    log = open(f"{here}/{os.environ['RECONCILER_JOB']}.{rank}", "a", buffering=1)
    heard = []
    signal.signal(getattr(signal, "SIG" + os.environ.get("SIGNAL", "USR1")), lambda *_: heard.append(1))
    if os.environ.get("SURVIVES_TERM"):
        signal.signal(signal.SIGTERM, lambda *_: None)
    loader = subprocess.Popen(["sleep", "600"])
    print("start", file=log)
    print("resumed" if os.path.exists(f"checkpoint.{rank}") else "fresh", flush=True)
    while not heard and not os.path.exists(f"{here}/go"):
        time.sleep(0.2)
    if heard:
        time.sleep(0.5 + rank * float(os.environ.get("SLOW", 0)))
        open(f"checkpoint.{rank}", "w")
        print(f"saved{len(heard)}" + ("" if loader.poll() is None else "-alone"), file=log)
    loader.kill()
"""
PARTS = [{"run": "python3 train.py"}] * 2


@pytest.fixture
def train(project):
    project.write("train.py", TRAINER)

    def declare(name, run='python3 train.py | cat; touch "$HERE/finished.$RECONCILER_JOB"', **keys):
        project.job(name, run, **{"files": ["train.py"], "checkpoint": True} | keys)

    return declare


def events(project, name, rank=0):
    path = project.here / f"{name}.{rank}"
    return path.read_text().split() if path.exists() else []


def await_runs(project, name, times, rank=0):
    eventually(lambda: events(project, name, rank).count("start") >= times, seconds=200)


def running(project, name):
    listed = project.slurm.run("squeue", "-h", f"--name={name}", "-o", "%i %Z").stdout.splitlines()
    return min(line.split()[0] for line in listed if project.name in line).partition("+")[0]


def test_the_signal_reaches_the_program_once_and_spares_its_children(project, train):
    project.write("train.sbatch", "#!/bin/bash\npython3 train.py\n")
    once = {"retries": {"timeout": 0}}
    train("plain", **once)
    train("script", None, script="train.sbatch", **once)
    train("tasks", nodes=2, srun=True, env={"SLOW": "3"}, **once)
    train("term", srun=True, checkpoint={"signal": "TERM"}, env={"SIGNAL": "TERM"}, **once)
    train("parts", None, components=PARTS, **once)
    train("own-srun", "srun python3 train.py", **once)
    tasks = [(name, 0) for name in ("plain", "script", "tasks", "term", "parts", "own-srun")]
    tasks += [("tasks", 1), ("parts", 1)]
    project.reconcile()
    for name, rank in tasks:
        await_runs(project, name, 1, rank)
    for name in dict(tasks):  # What Slurm does ahead of the time limit.
        project.slurm.run(
            "scancel", "--batch", f"--signal={'TERM' if name == 'term' else 'USR1'}", running(project, name)
        )

    project.await_empty_queue()
    heard = {task: events(project, *task)[1:] for task in tasks}
    assert heard == {task: ["saved1"] for task in tasks} | {("own-srun", 0): ["saved1-alone"]}
    assert not list(project.here.glob("finished.*")), "the shell went on as if the program had finished"
    assert {(job["state"], job["reason"]) for job in project.status().values()} == {("failed", "timed out")}


def test_a_job_resumes_across_a_real_timeout(project, train):
    # Slurm looks at time limits every 30 s, so the signal comes after 25 to 55 s.
    train("train", time="1", checkpoint={"before": "5s"}, setup="[ ! -e checkpoint.0 ] || touch $HERE/go")
    project.job("evaluate", needs=["train"])
    project.reconcile()
    eventually(lambda: project.starts("evaluate"), seconds=200)
    assert events(project, "train") == ["start", "saved1", "start"]
    assert project.run("logs", "train").stdout.split()[-2:] == ["fresh", "resumed"]
    job = project.status()["train"]
    assert (job["state"], job["attempt"], job["restarts"]) == ("succeeded", 1, 1)


@pytest.mark.parametrize(
    ("partition", "keys"),
    [
        ("grace", {}),
        ("spot", {"checkpoint": {"signal": "TERM"}, "env": {"SIGNAL": "TERM"}}),
        pytest.param("grace", {"srun": True, "env": {"SURVIVES_TERM": "1"}}, marks=pytest.mark.slow),
        pytest.param(
            "grace", {"run": None, "components": PARTS, "env": {"SURVIVES_TERM": "1"}}, marks=pytest.mark.slow
        ),
        pytest.param("spot", {"env": {"SURVIVES_TERM": "1"}, "array": "3"}, marks=pytest.mark.slow),
    ],
)
def test_a_job_resumes_across_a_real_preemption_within_its_budget(project, train, partition, keys):
    train("train", partition=partition, retries={"preempted": 1}, **keys)
    project.reconcile()
    for run in (1, 2):
        await_runs(project, "train", run)
        project.slurm.preempt(running(project, "train"))
    project.await_empty_queue()
    assert [event[:5] for event in events(project, "train")] == ["start", "saved"] * 2
    assert project.reconcile() == {}
    job = project.status()["train"]
    assert (job["state"], job["attempt"]) == ("failed", 1)
    assert "preempted" in job["reason"]


def test_a_job_that_may_not_be_requeued_is_resumed_by_a_pass(project, train):
    train("train", sbatch={"no-requeue": True})
    project.reconcile()
    await_runs(project, "train", 1)
    project.slurm.run("scancel", "--batch", "--signal=USR1", running(project, "train"))
    project.await_empty_queue()
    project.release()
    assert project.finish()["train"]["attempt"] == 2
    assert project.run("logs", "train").stdout == "resumed\n"


def test_a_cancelled_job_does_not_resume(project, train):
    train("train", env={"SURVIVES_TERM": "1"})
    project.reconcile()
    await_runs(project, "train", 1)
    project.slurm.run("scancel", running(project, "train"))
    project.await_empty_queue()
    assert project.status()["train"]["state"] == "cancelled"
    assert events(project, "train").count("start") == 1


@pytest.mark.slow
def test_a_job_that_ignores_the_signal_resumes_after_its_limit_within_its_budget(project, train):
    train("train", "sleep 600", time="1", checkpoint={"before": "5s"}, retries={"timeout": 1})
    project.reconcile()
    eventually(lambda: not project.queue(), seconds=400, every=2)
    assert len(project.starts("train")) == 2
    assert project.reconcile() == {}
    assert "timed out" in project.status()["train"]["reason"]
