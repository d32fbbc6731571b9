"""Runs scripts under plain sbatch and under reconciler, side by side, and tells what each job did."""

import difflib
import re
import shlex
import signal
import subprocess
import textwrap
from typing import NamedTuple

import pytest

from reconciler import api
from reconciler.slurm.exits import from_wait_status
from reconciler.slurm.states import OUTCOMES
from tests.support import passes
from tests.support.project import eventually

SIDES = ("sbatch", "reconciler")

_DEATHS = "|".join(re.escape(signal.strsignal(each)) for each in signal.Signals)
_SLURM_SAYS = re.compile(rf"(?m)^(\[.*\] error: |slurmstepd\S*: |srun: |.*: line \d+: +\d+ |({_DEATHS})$).*\n")
"""Slurm's own remarks in a log, and bash's about a process that a signal ended. Their order is a race."""


class Result(NamedTuple):
    ends: dict
    """Slurm's state and exit code, by array index."""
    files: dict
    """What is in the job's folder. Its path reads FOLDER, and job ids read ID."""


class Comparison:
    def __init__(self, project):
        self.project, self.slurm = project, project.slurm
        self._submissions, self._folders, self._ids = {}, [], {}
        self._rows = {}
        """What squeue last showed of each job, by its id. Slurm forgets one some minutes after its end."""

    def add(self, name, script, args=(), plain=None, folders=(), files=None, **keys):
        """`plain` is what sbatch is given in place of the script, which it then finds as `../NAME.sbatch`."""
        script = textwrap.dedent(script).lstrip("\n")
        self.project.write(f"{name}.sbatch", script)
        self.project.job(name, None, script=f"{name}.sbatch", args=list(args), workdir=str(self.folder(name)), **keys)
        self._folders += [self.folder(name, side) / each for side in SIDES for each in ("", *folders)]
        self._submissions[name] = script, plain and textwrap.dedent(plain).lstrip("\n"), args, files or {}

    def folder(self, name, side="reconciler"):
        return self.project.here / side / name

    def submit(self):
        """sbatch runs in a login over SSH, as reconciler's does, so that both hand on the same environment.

        Its jobs are held meanwhile, or they would keep a small cluster too busy to take that second login.
        """
        self.slurm.run("mkdir", "-p", *self._folders).check_returncode()
        lines = [f"export HERE={self.project.here}"]
        for name, (script, plain, args, files) in self._submissions.items():
            path = self.project.here / "sbatch" / f"{name}.sbatch"
            path.write_text(script)
            path.chmod(0o755)
            if plain:
                (path := path.with_suffix(".plain")).write_text(plain)
            for side in SIDES:
                for file, content in files.items():
                    (self.folder(name, side) / file).write_text(content)
            named = [] if "--job-name" in script else [f"--job-name={name}"]
            # To sbatch the login's SBATCH_EXPORT beats a directive, and to us it does not: see docs/clusters.md.
            exported = re.findall(r"(?m)^#SBATCH (--export=[\w,=]+)$", script)
            command = shlex.join(["sbatch", "--parsable", "--hold", *named, *exported, str(path), *args])
            lines.append(f"cd {self.folder(name, 'sbatch')} && {command} </dev/null || exit")
        login = ["ssh", "-F", self.slurm.ssh_config, "sandbox", "bash", "-l", "-s"]
        done = subprocess.run(login, input="\n".join(lines), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        self._ids["sbatch"] = dict(zip(self._submissions, done.stdout.split()[-len(self._submissions) :], strict=True))
        with api.load(self.project.folder) as loaded:
            actions = api.reconcile(loaded)["actions"]
        self._ids["reconciler"] = {action["job"]: action["result"]["slurm_id"].partition("_")[0] for action in actions}
        self.slurm.run("scontrol", "release", ",".join(self._ids["sbatch"].values())).check_returncode()

    def ids(self, name):
        return [self._ids[side][name] for side in SIDES]

    def await_file(self, name, file):
        eventually(lambda: all((self.folder(name, side) / file).exists() for side in SIDES))

    def finish(self):
        """Checks that both sides did the same, and that `status` agrees with Slurm. Gives the results by name."""
        try:
            eventually(lambda: not self._unended(), seconds=200, every=0.5)
        except AssertionError:
            pytest.fail("\n".join(self._describe(name, side) for name, side in self._unended()))
        theirs, ours = ({name: self._result(name, side) for name in self._submissions} for side in SIDES)
        unlike = [line for name in theirs for line in _differences(name, theirs[name], ours[name])]
        assert not unlike, "\n".join(unlike)
        for name, job in passes.status(self.project).items():
            if None in theirs[name].ends:
                outcome = OUTCOMES[theirs[name].ends[None][0]]
                assert job["state"] == (outcome if outcome in ("succeeded", "cancelled") else "failed"), name
        return theirs

    def run(self):
        self.submit()
        return self.finish()

    def _unended(self):
        fields = "ArrayJobID:|,ArrayTaskID:|,JobID:|,State:|,exit_code:"
        listed = self.slurm.run("squeue", "--noheader", "--array", "--states=all", f"--Format={fields}").stdout
        for slurm_id, index, *row in (line.split("|") for line in listed.splitlines()):
            self._rows.setdefault(slurm_id, {})[index] = index, *row
        return [(name, side) for side in SIDES for name in self._submissions if not self._has_ended(name, side)]

    def _tasks(self, name, side):
        return list(self._rows.get(self._ids[side][name], {}).values())

    def _has_ended(self, name, side):
        tasks = self._tasks(name, side)
        return tasks and all(state in OUTCOMES for _, _, state, _ in tasks)

    def _describe(self, name, side):
        shown = self.slurm.run("scontrol", "show", "job", self._ids[side][name]).stdout
        return f"{name} has not ended under {side}.\n{shown}{self._result(name, side).files}"

    def _result(self, name, side):
        slurm_id, folder, tasks = self._ids[side][name], self.folder(name, side), self._tasks(name, side)
        ids = re.compile(
            rf"(?<=id[=-])0*({'|'.join({slurm_id, *(task[1] for task in tasks)})})\b|(?<=slurm-){slurm_id}"
        )

        def neutral(text):
            return ids.sub("ID", _SLURM_SAYS.sub("", text).replace(str(folder), "FOLDER"))

        files = (path for path in sorted(folder.rglob("*")) if path.is_file())
        return Result(
            {None if index == "N/A" else int(index): (state, _code(code)) for index, _, state, code in tasks},
            {neutral(str(path.relative_to(folder))): neutral(_content(path)) for path in files},
        )


def _content(path):
    return "a core dump" if path.name == "core" else path.read_text()


def _differences(name, *results):
    def lines(result):
        files = sorted(result.files.items())  # By their names without the ids, which sort as they happen to fall.
        return [
            str(sorted(result.ends.items())),
            *(f"{file}: {line}" for file, text in files for line in text.split("\n")),
        ]

    return difflib.unified_diff(*map(lines, results), *(f"{name} under {side}" for side in SIDES), n=1, lineterm="")


def _code(text):
    """As a shell shows it, since a wrapper cannot die of the work's signal."""
    code, colon, signal = text.partition(":")
    return from_wait_status(int(code) << 8 | int(signal) if colon else int(code))
