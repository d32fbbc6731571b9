"""One job that checkpoints, under each fault and under all five, with nobody helping; and healthy watched jobs."""

import json
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from tempfile import NamedTemporaryFile

import yaml

from benchmarks.figures import Figure, count
from benchmarks.rig import Rig, fresh
from reconciler.errors import ReconcilerError

PROGRAM = Path(__file__).with_name("faulty.sh")
PEERS = Path(__file__).with_name("peers.py")
STEPS = 60
"""Of a second each."""
FAULTS = {
    "preemption": "a preemption",
    "hang": "a hang",
    "node": "a bad node",
    "exit": "a transient exit",
    "memory": "too little memory",
}
SITE = {
    "MinJobAge": 300,
    "JobAcctGatherType": "jobacct_gather/linux",
    "JobAcctGatherFrequency": 1,
    "JobAcctGatherParams": "OverMemoryKill",
    "SelectTypeParameters": "CR_CPU_Memory",
}
HEALS = {
    "checkpoint": {"before": "10s"},
    "watchdog": "10s",
    "exit_codes": {75: "retry"},
    "grow": {"mem": "1G"},
}
SIGNS_OF_LIFE = {
    "lines": ("echo step $i", {}),
    "bar": (r"printf '\rstep %d' $i >&2", {}),
    "task": (r"printf '\rstep %d' $i >&2", {}),
    "pattern": ("echo noise; echo step $i", {"progress": r"^step \d+"}),
    "file": ("touch beat", {"file": "beat"}),
}
HEALTHY = 200


def healing(python: str) -> Iterator[Figure]:
    trials = {words: [fault] for fault, words in FAULTS.items()} | {"all five in turn": list(FAULTS)}
    tools = _with_reconciler, _with_sbatch, _with_submitit
    with ThreadPoolExecutor(len(trials) * len(tools)) as pool:
        runs = {
            words: [pool.submit(_trial, tool, faults, python) for tool in tools] for words, faults in trials.items()
        }
    for words, by_tool in runs.items():
        shares = [run.result() for run in by_tool]
        ours, requeue, submitit = (f"{share:.0%} useful" if share else "does not survive" for share in shares)
        yield Figure(words, f"`sbatch --requeue`: {requeue}; submitit: {submitit}", ours, "survives", shares[0] > 0)
    yield count(f"{HEALTHY} healthy jobs under a watchdog", _false_alarms(), "alarms", 0)


def _trial(tool: Callable[[Rig, list[str], str], subprocess.Popen[bytes]], faults: list[str], python: str) -> float:
    """The share of the job's allocated time that was useful. A job that never finishes has none."""
    with NamedTemporaryFile("r") as log, fresh(**SITE, JobCompType="jobcomp/filetxt", JobCompLoc=log.name) as rig:
        home = rig.sandbox.home
        _see_through(rig, tool(rig, ["bash", str(PROGRAM), str(home), str(STEPS), *faults], python))
        if not (home / "began").exists():
            sys.exit(f"The program never began {tool.__name__.replace('_', ' ').strip()}.")
        return STEPS / _allocated(log.read()) if (home / "finished").exists() else 0


def _see_through(rig: Rig, client: subprocess.Popen[bytes]) -> None:
    """The program asks for its preemption by a file."""
    wish = rig.sandbox.home / "preempt"
    while client.poll() is None or rig.sandbox.run("squeue", "--noheader").stdout:
        if wish.exists():
            with suppress(ReconcilerError):
                rig.sandbox.preempt(wish.read_text().strip())
                wish.unlink()
        time.sleep(1)


def _allocated(log: str) -> float:
    """Seconds, by the controller's own log of each run."""
    runs = re.findall(r" Partition=batch .* StartTime=(\S+) EndTime=(\S+) ", log)
    return sum((datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds() for start, end in runs)


def _with_reconciler(rig: Rig, command: list[str], _: str) -> subprocess.Popen[bytes]:
    check = f"bash {PROGRAM} {rig.sandbox.home} 0 {' '.join(command[4:])}"
    manifest = {"run": " ".join(command), "node_check": check, "partition": "batch", "time": 2, "mem": 150, **HEALS}
    (rig.project / "jobs/train.yaml").write_text(yaml.safe_dump(manifest))
    return _start(rig, sys.executable, "-m", "reconciler", "reconcile", "--wait", "--interval", "5")


def _with_sbatch(rig: Rig, command: list[str], _: str) -> subprocess.Popen[bytes]:
    return _start(rig, "sbatch", "--requeue", "--time=2", "--mem=150", f"--wrap={' '.join(command)}")


def _with_submitit(rig: Rig, command: list[str], python: str) -> subprocess.Popen[bytes]:
    return _start(rig, python, str(PEERS), "submitit-checkpointing", "1", str(rig.folder / "submitit"), *command)


def _start(rig: Rig, *command: str) -> subprocess.Popen[bytes]:
    env = {"PATH": "/usr/bin:/bin", "HOME": str(rig.sandbox.home), **rig.sandbox.env}
    return subprocess.Popen(command, cwd=rig.project, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def _false_alarms() -> int:
    """Each job lasts three times its `silence`, and pauses for up to half of that."""
    with fresh(MinJobAge=300) as rig:
        for name, (sign, keys) in SIGNS_OF_LIFE.items():
            manifest = {
                "run": f"while ((SECONDS < 30)); do i=$SECONDS; {sign}; sleep $((RANDOM % 5 + 1)); done",
                "matrix": {"n": list(range(HEALTHY // len(SIGNS_OF_LIFE)))},
                "watchdog": {"silence": "10s", "first": "1m", **keys},
                "retries": {"stalled": 0},
                "srun": name == "task",
                "partition": "batch",
                "cpus_per_task": 2,
            }
            (rig.project / f"jobs/{name}.yaml").write_text(yaml.safe_dump(manifest))
        command = [sys.executable, "-m", "reconciler", "reconcile", "--wait", "--interval", "5", "--format", "json"]
        jobs = json.loads(subprocess.run(command, cwd=rig.project, capture_output=True).stdout)["jobs"]
    return HEALTHY - sum(job["state"] == "succeeded" for job in jobs)
