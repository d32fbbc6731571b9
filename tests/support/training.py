"""A program that checkpoints, and notes what happens to it."""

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
    print("resumed" if os.path.exists(f"checkpoint.{rank}") else "fresh", flush=True)
    print("start", file=log)
    while not heard and not os.path.exists(f"{here}/go"):
        time.sleep(0.2)
    if heard:
        time.sleep(0.5 + rank * float(os.environ.get("SLOW", 0)))
        open(f"checkpoint.{rank}", "w")
        print(f"saved{len(heard)}" + ("" if loader.poll() is None else "-alone"), file=log)
        time.sleep(float(os.environ.get("LINGER", 0)))
    loader.kill()
"""
TRAIN = "python3 -S train.py"
PARTS = [{"run": TRAIN}] * 2


def train(project, name, run=f'{TRAIN} | cat; touch "$HERE/finished.$RECONCILER_JOB"', **keys):
    project.write("train.py", TRAINER)
    project.job(name, run, **{"files": ["train.py"], "checkpoint": True} | keys)


def events(project, name, rank=0):
    path = project.here / f"{name}.{rank}"
    return path.read_text().split() if path.exists() else []


def await_runs(project, name, times, rank=0):
    eventually(lambda: events(project, name, rank).count("start") >= times, seconds=200)


def running(project, name):
    """The Slurm id of the job of this name, or of its last task."""
    listed = project.slurm.run("squeue", "-h", f"--name={name}", "-o", "%i %Z").stdout.splitlines()
    return max(line.split()[0] for line in listed if project.name in line).partition("+")[0]


def await_lookout(project, name):
    steps = ("squeue", "--steps", "-h", "-o", "%j", f"--jobs={running(project, name)}")
    eventually(lambda: "lookout" in project.slurm.run(*steps).stdout)
