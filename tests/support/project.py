"""A project on disk, aimed at a sandbox, and driven through the command line as a user would."""

import json
import os
import secrets
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import yaml

COUNT = 'echo "$SLURM_JOB_ID" >> "$HERE/starts.$RECONCILER_JOB${TASK:+.$SLURM_ARRAY_TASK_ID}"'
"""A line of `run` that counts how often a job's work really starts. `Project.job` puts it first."""

HOLD = 'until [ -e "$HERE/go" ] || [ -e "$HERE/go.$RECONCILER_JOB" ]; do sleep 0.2; done'
"""A line of `run` that lasts until `Project.release`."""

patience = 1
"""Stretches every wait. time_limits.py raises it for the site, whose processor is emulated."""


def eventually(condition, seconds=90, every=0.2):
    """The condition's first true value. The limit is only there so that a broken test ends."""
    deadline = time.monotonic() + seconds * patience
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came to hold"
        time.sleep(every)
    return value


class Project:
    def __init__(self, folder, slurm, transport="ssh", **config):
        self.folder, self.slurm, self.transport = Path(folder), slurm, transport
        self.name = f"p{secrets.token_hex(4)}"
        self.here = slurm.home / self.name
        """A folder that both the jobs, as `$HERE`, and the test can write to."""
        self._root = getattr(slurm, "scratch", slurm.home) / self.name / "root"
        self.env = {}
        assert slurm.run("mkdir", "-p", self.here, self._root).returncode == 0
        (self.folder / "jobs").mkdir(parents=True, exist_ok=True)
        if transport == "rest":
            self.add_origin()
        self.configure(**config)

    @property
    def root(self):
        return self.fetch(self._root)

    def fetch(self, path):
        """Makes a path of the cluster's readable here, as it is now. A sandbox's always are."""
        return self.slurm.fetch(Path(path)) if hasattr(self.slurm, "fetch") else Path(path)

    def cluster(self, slurm=None):
        slurm = slurm or self.slurm
        if self.transport == "local":
            return {"transport": "local", "root": str(self._root)}
        ssh = {"host": "sandbox", "ssh_config": str(slurm.ssh_config)}
        rest = self._rest(slurm) if self.transport == "rest" else {}
        return {"transport": self.transport, **ssh, **rest, "root": str(self._root)}

    def _rest(self, slurm):
        variable = "SLURM_JWT" if slurm is self.slurm else f"SLURM_JWT_{slurm.folder.name}"
        if variable not in self.env:
            self.env[variable] = slurm.token()
        return {"url": slurm.rest_url, "token_env": variable}

    def add_origin(self):
        """Gives the project an empty remote, which `ledger: git` needs, and returns its path."""
        origin = self.folder.with_name(f"{self.folder.name}.origin")
        if not origin.exists():
            self.git("init", "--bare", origin)
            self.git("init")
            self.git("remote", "add", "origin", origin)
        return origin

    def configure(self, cluster=None, defaults=None, **config):
        """Writes reconciler.yaml. `cluster` is laid over the settings of the one cluster, and None drops one."""
        main = {key: value for key, value in (self.cluster() | (cluster or {})).items() if value is not None}
        settings = {
            "version": 1,
            "project": self.name,
            "clusters": {"main": main},
            **({"ledger": "git"} if self.transport == "rest" else {}),
            "defaults": {"env": {"HERE": str(self.here)}, **(defaults or {})},
        }
        self.write("reconciler.yaml", yaml.safe_dump(settings | config))

    def write(self, path, text):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_text(textwrap.dedent(text).lstrip("\n"))

    def job(self, name, run="true", **keys):
        """Writes a manifest whose work counts its starts."""
        task = "TASK=1; " if "array" in keys else ""
        manifest = {"run": f"{task}{COUNT}\n{textwrap.dedent(run)}"} if run else {}
        self.write(f"jobs/{name}.yaml", yaml.safe_dump(manifest | keys))

    def remove(self, name):
        (self.folder / f"jobs/{name}.yaml").unlink()

    def git(self, *args):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "init.defaultBranch=main"]
        done = subprocess.run(["git", *identity, *args], cwd=self.folder, capture_output=True, text=True, check=True)
        return done.stdout.strip()

    def commit(self):
        if not (self.folder / ".git").exists():
            self.git("init")
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message=Edit")
        return self.git("rev-parse", "HEAD")

    def start(self, *args, **popen):
        """Starts the command as on a runner with an empty disk: it has no home in which to remember anything."""
        env = {"PATH": os.environ["PATH"], "HOME": "/nonexistent", "LANG": "C.UTF-8", **self.slurm.env, **self.env}
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = [sys.executable, "-m", "reconciler", *map(str, args)]
        return subprocess.Popen(command, **{"cwd": self.folder, "env": env, **pipes, **popen})

    def run(self, *args, expect=0, input=None):
        with self.start(*args, **({} if input is None else {"stdin": subprocess.PIPE})) as process:
            try:
                stdout, stderr = process.communicate(input, timeout=240)
            finally:
                process.kill()
        assert "Traceback" not in stderr, stderr
        assert expect in (None, process.returncode), f"exit {process.returncode}\n{stdout}\n{stderr}"
        return subprocess.CompletedProcess(args, process.returncode, stdout, stderr)

    def json(self, *args, expect=0):
        return json.loads(self.run(*args, "--format", "json", expect=expect).stdout)

    def plan(self, *args):
        """The planned actions, by job."""
        return {action["job"]: action["action"] for action in self.json("plan", *args)["actions"]}

    def reconcile(self, *args, expect=0):
        """The actions of one pass, by job."""
        return {action["job"]: action["action"] for action in self.json("reconcile", *args, expect=expect)["actions"]}

    def finish(self, *args, expect=0):
        """Reconciles until every job has ended, and gives the status by name."""
        wait = ("reconcile", "--wait", "--interval", "0.5", "--timeout", "200")
        return {job["name"]: job for job in self.json(*wait, *args, expect=expect)["jobs"]}

    def status(self, *args):
        return {job["name"]: job for job in self.json("status", *args)["jobs"]}

    def release(self, name=None):
        (self.here / (f"go.{name}" if name else "go")).touch()

    def starts(self, name):
        """The Slurm id under which the job's work started, each time that it did. An index is `name.3`."""
        path = self.here / f"starts.{name}"
        return path.read_text().split() if path.exists() else []

    def await_start(self, name, times=1, seconds=90):
        """Waits for the work to have started so many times, and gives the Slurm id of the last."""
        return eventually(lambda: self.starts(name)[times - 1 :], seconds)[-1]

    def queue(self, states="PENDING,RUNNING,SUSPENDED,COMPLETING"):
        """The state of each of the project's jobs in the queue, by Slurm id, as squeue itself shows them."""
        listed = self.slurm.run("squeue", "-h", "-r", f"--states={states}", "-o", "%i %T %Z", admin=True)
        assert listed.returncode == 0, listed.stderr
        rows = (line.split(" ", 2) for line in listed.stdout.splitlines() if f"/{self.name}/" in line)
        return {slurm_id: state for slurm_id, state, _ in rows}

    def await_empty_queue(self):
        eventually(lambda: not self.queue())

    def close(self):
        listed = self.slurm.run("timeout", "5", "squeue", "-h", "-o", "%F %Z", admin=True).stdout.splitlines()
        if ours := {line.split()[0] for line in listed if f"/{self.name}" in line}:
            self.slurm.run("scancel", *ours, admin=True)
