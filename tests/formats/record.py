"""Runs a folder's project on real Slurm, and leaves in it what this release stored. For a new format only.

python -m tests.formats.record tests/formats/N
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from reconciler.cluster import storage
from reconciler.model import codec
from reconciler.model.attempt import ticket_text
from reconciler.sandbox import Sandbox
from reconciler.workspace.project import load_project
from tests.support.project import eventually


def record(folder, slurm):
    def reconciler(*arguments):
        env = os.environ | slurm.env | {"HOME": str(slurm.home)}
        return subprocess.run([sys.executable, "-m", "reconciler", *arguments], cwd=folder, env=env).returncode

    waited = {job.manifest for job in load_project(folder).project.jobs} - {"recurring", "unseen", "planned"}
    assert reconciler("reconcile", "--wait", "--interval=1", *waited) == 3
    assert reconciler("retry", "recurring", "--force") == 0
    assert reconciler("reconcile", "unseen") == 0
    eventually(lambda: not slurm.run("squeue", "--noheader").stdout)
    assert reconciler("plan", "--out=plan.json") == 0

    root = slurm.home / ".reconciler/formats/main"
    ledger = codec.decode(newest := max(root.glob("ledger/0*/*")).read_bytes())
    (folder / "ledger").write_bytes(newest)
    (folder / "archive.gz").write_bytes(codec.encode_archive(ledger)[1])
    tickets = "".join(f"{ticket_text(attempt.ticket)}\n" for attempt in ledger).encode()
    script = Path(storage.__file__).with_suffix(".sh")
    (folder / "records").write_bytes(subprocess.check_output(["bash", script, "records", root], input=tickets))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir="/tmp") as scratch, Sandbox.up(Path(scratch, "slurm")) as sandbox:
        record(Path(sys.argv[1]).resolve(), sandbox)
