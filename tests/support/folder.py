"""A project on disk with no cluster, for reading manifests."""

import subprocess
import textwrap

import pytest

from reconciler.errors import Invalid
from reconciler.workspace.project import load_project

CONFIG = "project: demo\nclusters: {main: {}}\n"


class Folder:
    """A project on disk."""

    def __init__(self, root):
        self.root = root

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())
        return self

    def configure(self, text):
        return self.write({"reconciler.yaml": CONFIG + textwrap.dedent(text)})

    def load(self, **options):
        return load_project(self.root, **options)

    def jobs(self, manifest=None, **options):
        if manifest is not None:
            self.write({"jobs/a.yaml": manifest})
        return {job.name: job for job in self.load(**options).project.jobs}

    def job(self, manifest=None, **options):
        (job,) = self.jobs(manifest, **options).values()
        return job

    def faults(self, manifest=None, **options):
        with pytest.raises(Invalid) as caught:
            self.jobs(manifest, **options)
        return [str(fault) for fault in caught.value.diagnostics if fault.severity == "error"]

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
        command = ["git", "-C", self.root, *identity, *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    def commit(self):
        self.git("init", "-q", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "Change")
        return self.git("rev-parse", "HEAD")

    def at(self, root):
        return Folder(root)
