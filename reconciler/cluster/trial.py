"""The job that `doctor --trial` runs, to learn what only a compute node can tell. It leaves nothing behind."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from reconciler.cluster.calls import Calls
from reconciler.errors import Permanent
from reconciler.model.job import Options
from reconciler.model.observation import Row
from reconciler.slurm import options as sbatch
from reconciler.slurm import queries, submit
from reconciler.slurm.site import Trial
from reconciler.slurm.states import phase
from reconciler.transport.shell import Shell

_PROBE = Path(__file__).with_name("probe.sh").read_text()
_JOB = Path(__file__).with_name("trial_job.sh").read_text()

_OURS = {"job-name": "reconciler-trial", "time": "5", "output": "/dev/null", "chdir": "/", "no-requeue": ""}
_SECONDS_TO_END = 120
_SECONDS_BETWEEN_LOOKS = 2


def run(shell: Shell, paths: Sequence[str], options: Options, patience: float) -> Trial:
    """`paths` are `root` and, if it is another, `work_root`. The job may take `patience` seconds to start."""
    calls = Calls(shell)
    with _folders(shell, paths) as folders:
        script = f"{folders[0]}/job.sh"
        shell.run(_PROBE, "store", script, stdin=_JOB.encode())
        [answer] = calls.each([["sbatch", *sbatch.arguments({**options, **_OURS}), script, *folders]])
        receipt = submit.parse_receipt(*answer)
        if receipt.answer != "accepted":
            return Trial(refusal=receipt.message)
        job = _Job(shell, receipt.slurm_id, folders[0])
        try:
            _wait_until(lambda: job.phase() != "queued", patience)
            if job.phase() == "queued":
                return Trial(row=job.row())
            _wait_until(lambda: job.awaits_term() or job.has_ended(), _SECONDS_TO_END)
        finally:
            calls.each([["scancel", receipt.slurm_id]])
        _wait_until(job.has_ended, _SECONDS_TO_END)
        return Trial(row=job.row(), report=job.report())


class _Job:
    def __init__(self, shell: Shell, slurm_id: str, folder: str) -> None:
        self._shell, self._slurm_id, self._folder = shell, slurm_id, folder

    def row(self) -> Row:
        mark = "|trial|"
        listed = Calls(self._shell).query("squeue", *queries.queue_arguments(mark), f"--jobs={self._slurm_id}")
        return queries.parse_queue(listed, mark)[0]

    def phase(self) -> str:
        return phase(self.row().state)

    def has_ended(self) -> bool:
        return self.phase() == "ended"

    def awaits_term(self) -> bool:
        return {"ready.shell", "ready.child"} <= self.report().keys()

    def report(self) -> dict[str, str]:
        lines = self._shell.run(_PROBE, "report", self._folder).stdout.decode(errors="replace").splitlines()
        return {name: value for name, _, value in (line.partition("=") for line in lines)}


@contextmanager
def _folders(shell: Shell, paths: Sequence[str]) -> Iterator[list[str]]:
    folders: list[str] = []
    try:
        for path in paths:
            made = shell.run(_PROBE, "make_trial_folder", path)
            if made.status:
                raise Permanent(f"No folder can be made for the trial: {made.stderr.decode(errors='replace').strip()}")
            folders.append(made.stdout.decode(errors="surrogateescape").removesuffix("\n"))
        yield folders
    finally:
        shell.run(_PROBE, "remove", *folders)


def _wait_until(condition: Callable[[], bool], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(_SECONDS_BETWEEN_LOOKS)
