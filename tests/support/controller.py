"""A project with a remote on the cluster's disk, and its controller."""

import io
import os
import sys
import zipfile

from reconciler.cluster.controller import archives
from tests.support.project import eventually


def unpack_reconciler(slurm):
    """A copy that the job user can run, who may not be able to enter the checkout. Gives its command."""
    folder = slurm.home / "reconciler-copy"
    if not folder.exists():
        for wheel in (archives.own_wheel() | archives.wheels_of_dependencies()).values():
            zipfile.ZipFile(io.BytesIO(wheel)).extractall(folder)
        own = os.path.realpath(sys.executable)
        python = own if slurm.run("test", "-x", own).returncode == 0 else "/usr/bin/python3"
        command = f"PYTHONPATH={folder} PYTHONPYCACHEPREFIX={folder}.cache exec {python} -S -m reconciler"
        (folder / "run").write_text(f'#!/bin/sh\n{command} "$@"\n')
        (folder / "run").chmod(0o755)
    return folder / "run"


class Controlled:
    def __init__(self, project):
        self.project, self.slurm = project, project.slurm
        self.remote = project.here / "remote.git"
        self.folder = project.root / project.name / "main/controller"
        self.slurm.run("git", "init", "--quiet", "--bare", "--initial-branch=main", self.remote)

    def merge(self):
        """Commits the project and puts that on the remote's branch, which stays the job user's own."""
        commit, bundle = self.project.commit(), self.project.here / "commits"
        self.project.git("bundle", "create", bundle, "main")
        fetched = self.slurm.run("git", "-C", self.remote, "fetch", "--quiet", bundle, "+main:main")
        assert fetched.returncode == 0, fetched.stderr
        return commit

    def as_origin(self):
        """Lets the test's own user read a ledger there."""
        self.project.git("init")
        self.project.git("remote", "add", "origin", self.remote)
        (settings := self.project.here / "gitconfig").write_text(f"[safe]\ndirectory = {self.remote}\n")
        self.project.env["GIT_CONFIG_GLOBAL"] = str(settings)

    def install(self, *args, every="2s", expect=0):
        given = ("--repo", self.remote, "--every", every, "--command", unpack_reconciler(self.slurm))
        return self.project.run("controller", "install", *given, *args, expect=expect)

    def status(self):
        (status,) = self.project.json("controller", "status")["controllers"]
        return status

    def await_status(self, **wanted):
        return eventually(lambda: (status := self.status()).items() >= wanted.items() and status, every=1)

    def jobs(self, states="PENDING,RUNNING,COMPLETING"):
        """Its own, oldest first."""
        name = f"--name=reconciler-controller.{self.project.name}.main"
        return self.slurm.run("squeue", "-h", "-Si", name, f"--states={states}", "-o", "%i", admin=True).stdout.split()

    def log(self):
        return self.slurm.run("cat", self.folder / "private/log").stdout

    def await_pass(self):
        """Waits until a job that has yet to begin has made its pass."""
        newest = int(eventually(lambda: self.jobs("PENDING"))[-1])

        def has_passed():
            slurm_id, *exit_code = self.slurm.run("cat", self.folder / "started").stdout.split()[::2] or ["0"]
            return int(slurm_id) >= newest + (not exit_code)

        eventually(has_passed)

    def hang(self):
        """Merges a policy that, in a job alone, waits for `release` whenever it is given a job."""
        here = self.project.here
        policy = f"""
            import os, time

            def job_submit(job_desc, submit_uid):
                if "SLURM_JOB_ID" in os.environ and not os.path.exists("{here}/go.policy"):
                    open("{here}/hangs", "w").write(str(os.getpid()))
                    while not os.path.exists("{here}/go.policy"):
                        time.sleep(0.1)
                return 0
        """
        self.project.write("policy.py", policy)
        self.project.configure(policy="policy.py")
        return self.merge()

    def await_hang(self):
        """Gives the id of the job, and that of the process."""
        mark = self.project.here / "hangs"
        pid = eventually(lambda: mark.exists() and mark.read_text())
        mark.unlink()
        return self.jobs("RUNNING")[0], int(pid)
