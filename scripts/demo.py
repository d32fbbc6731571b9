"""A job's whole life on a private Slurm: plan, run, preemption, resumption, a hang and removal.

It works on a copy of the examples, over SSH, and leaves nothing behind. It fails if any step goes otherwise.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rich.console import Console

from reconciler.sandbox import Sandbox

CHECKOUT = Path(__file__).resolve().parent.parent
console = Console(highlight=False)


class Demo:
    def __init__(self, sandbox: Sandbox, folder: Path) -> None:
        self.sandbox, self.folder = sandbox, folder
        shutil.copytree(CHECKOUT / "jobs", folder / "jobs")
        shutil.copy(CHECKOUT / "reconciler.yaml", folder)
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("RECONCILER_")} | {
            "RECONCILER_SSH_HOST": f"{sandbox.user}@127.0.0.1",
            "RECONCILER_SSH_PORT": str(sandbox.ssh_port),
            "RECONCILER_SSH_PRIVATE_KEY": sandbox.ssh_key.read_text(),
            "RECONCILER_SSH_KNOWN_HOSTS": sandbox.known_hosts.read_text(),
        }

    def play(self) -> None:
        console.rule("The plan shows what is missing from the cluster")
        self.show("plan")
        console.rule("One pass submits it")
        self.show("reconcile")

        console.rule("A job of higher priority takes the training's node")
        train = self.until(
            "train", lambda job: job["state"] == "running" and Path(job["workdir"], "checkpoint").exists()
        )
        self.echo(f"reconciler sandbox preempt {train['slurm_id']}")
        self.sandbox.preempt(train["slurm_id"])
        self.until("train", lambda job: job["state"] == "retrying")
        self.show("status", "train")

        console.rule("The next pass resubmits it, and it resumes from its checkpoint")
        self.show("reconcile", "--wait", "--timeout", "300")
        self.show("logs", "train")
        if "attempt 2 starts after step 0" in (log := self.read("logs", "train")) or "attempt 2" not in log:
            sys.exit("The training did not resume.")

        console.rule("Meanwhile another job hung, and its watchdog brought it back")
        self.show("logs", "train-flaky", "--stderr")
        self.show("history", "train-flaky")
        (attempt,) = json.loads(self.read("history", "train-flaky", "--format", "json"))["attempts"]
        if [run["state"] for run in attempt["runs"]] != ["stalled", "succeeded"]:
            sys.exit("The hang was not healed.")

        console.rule("Removing a manifest cancels its job")
        self.echo("rm jobs/monitor.yaml")
        (self.folder / "jobs/monitor.yaml").unlink()
        self.show("reconcile")
        console.rule("The cluster matches, and finished jobs stay finished")
        self.show("plan", "--detailed-exitcode")

    def echo(self, command: str) -> None:
        console.print(f"\n$ {command}", style="bold", markup=False)

    def show(self, *arguments: str) -> None:
        self.echo(" ".join(["reconciler", *arguments]))
        self.run(arguments, None)
        print(flush=True)

    def read(self, *arguments: str) -> str:
        return self.run(arguments, subprocess.PIPE)

    def run(self, arguments: tuple[str, ...], stdout: int | None) -> str:
        command = [sys.executable, "-m", "reconciler", *arguments]
        done = subprocess.run(command, cwd=self.folder, env=self.env, stdout=stdout, text=True)
        if done.returncode:
            sys.exit(f"`reconciler {' '.join(arguments)}` exited {done.returncode}.")
        return done.stdout

    def until(self, name: str, holds: Callable[[dict[str, Any]], bool]) -> dict[str, Any]:
        deadline = time.monotonic() + 120
        while not holds(job := json.loads(self.read("status", name, "--format", "json"))["jobs"][0]):
            if time.monotonic() > deadline:
                sys.exit(f"{name} is still {job['state']}.")
            time.sleep(0.3)
        return job


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    with tempfile.TemporaryDirectory(prefix="reconciler-demo-", dir="/tmp") as folder:
        console.print("Starting a private Slurm, with a login node, on this machine…")
        with Sandbox.up(Path(folder, "slurm")) as sandbox:
            Demo(sandbox, Path(folder, "project")).play()
    console.print("The sandbox is down, and its files are gone.")


if __name__ == "__main__":
    main()
