"""A fresh sandbox with scheduling stopped, and a stopwatch for whole commands against it."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import yaml

from reconciler.sandbox import Sandbox

RECONCILER = str(Path(sys.executable).with_name("reconciler"))
PEERS = str(Path(__file__).with_name("peers.py"))
SLURM_COMMANDS = ("sbatch", "squeue", "sacct", "scontrol", "scancel", "sinfo")


@dataclass(frozen=True)
class Measure:
    seconds: float
    megabytes: float
    cpu_seconds: float = 0


class Rig:
    def __init__(self, sandbox: Sandbox, folder: Path) -> None:
        self.sandbox, self.folder = sandbox, folder
        self.project = folder / "project"
        (self.project / "jobs").mkdir(parents=True)
        self.configure()

    def configure(self, name: str = "bench", **cluster: object) -> None:
        main = {"host": "sandbox", "ssh_config": str(self.sandbox.ssh_config), **cluster}
        config = {"version": 1, "project": name, "clusters": {"main": main}, "defaults": {"partition": "parked"}}
        (self.project / "reconciler.yaml").write_text(yaml.safe_dump(config))

    def unlike_jobs(self, count: int) -> None:
        """No two have the same command, time limit or name."""
        for n in range(count):
            (self.project / f"jobs/job{n}.yaml").write_text(f"run: echo {n}\ntime: {n + 1}m\nmem: 1G\n")

    def matrix(self, points: int) -> None:
        axes = {"a": list(range(points // 100)), "b": list(range(100))}
        manifest = {"run": "echo ${{ matrix.a }} ${{ matrix.b }}", "matrix": axes, "time": "10m"}
        (self.project / "jobs/sweep.yaml").write_text(yaml.safe_dump(manifest))

    def reconciler(self, *arguments: str) -> Measure:
        return self.measure([RECONCILER, *arguments])

    def ssh(self, command: str) -> Measure:
        return self.measure(["ssh", "-F", str(self.sandbox.ssh_config), "sandbox", command])

    def measure(self, command: Sequence[str]) -> Measure:
        env = {name: value for name, value in os.environ.items() if not name.startswith("RECONCILER_")}
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
        with tempfile.TemporaryFile("w+") as stderr:
            started = time.perf_counter()
            process = subprocess.Popen(command, cwd=self.project, env=env | self.sandbox.env, stderr=stderr, **quiet)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - started
            if status:
                stderr.seek(0)
                sys.exit(f"{' '.join(command)} failed:\n{stderr.read()}")
        return Measure(seconds, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)

    def expect_queued(self, count: int, states: str = "PENDING,RUNNING,COMPLETING") -> None:
        """A time counts only if the work was done."""
        listed = self.sandbox.run("squeue", "--noheader", "--array", "--format=%i", f"--states={states}")
        if (found := len(listed.stdout.split())) != count:
            sys.exit(f"The queue holds {found} jobs, and should hold {count}.")

    def counting_setup(self) -> str:
        """A `login_setup` under which each of Slurm's commands leaves a line for `calls`."""
        shims = self.sandbox.home / "shims"
        shims.mkdir(exist_ok=True)
        for name in SLURM_COMMANDS:
            (shims / name).write_text(f'#!/bin/sh\necho {name} >>~/calls\nPATH=${{PATH#*:}} exec {name} "$@"\n')
            (shims / name).chmod(0o755)
        return f"PATH={shims}:$PATH"

    def calls(self) -> list[str]:
        """Those since the last time that this was asked."""
        log = self.sandbox.home / "calls"
        log.touch()
        calls = log.read_text().split()
        log.unlink()
        return calls


@contextmanager
def fresh(**settings: int | str) -> Iterator[Rig]:
    """Every submission starts on an empty queue, since Slurm slows as that grows."""
    with (
        tempfile.TemporaryDirectory(prefix="reconciler-bench-", dir="/tmp") as folder,
        Sandbox.up(Path(folder, "slurm"), settings={"MaxJobCount": "400000", "MinJobAge": "2", **settings}) as sandbox,
    ):
        yield Rig(sandbox, Path(folder))


def median(measures: Sequence[Measure]) -> float:
    return statistics.median(each.seconds for each in measures)
