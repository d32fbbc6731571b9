"""Have Slurm itself preempt one chosen job."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from reconciler.errors import Permanent, Temporary
from reconciler.sandbox.processes import wait_until

Administrator = Callable[..., str]
"""Runs a command of Slurm's as its administrator, and gives the output or raises."""

_RUNNING = ("RUNNING", "SIGNALING")
"""A job is SIGNALING from a signal, such as the one that begins a grace time, until its node has answered."""
_FIELDS = ("JobID", "JobArrayID", "State", "Partition", "RestartCnt", "NodeList")


@dataclass(frozen=True, slots=True)
class _Job:
    raw_id: str
    id: str
    state: str
    partition: str
    restarts: str
    nodes: str

    @property
    def leader(self) -> str:
        """The parts of a heterogeneous job are preempted and suspended as one."""
        return self.id.partition("+")[0]


def preempt(slurm: Administrator, slurm_id: str) -> None:
    """Return once the job's run has ended, and the job that pushed it out is gone."""
    victim = next((job for job in _queue(slurm) if slurm_id in (job.raw_id, job.id, job.leader)), None)
    if victim is None or victim.state not in _RUNNING:
        raise Permanent(
            f"Job {slurm_id} is not running, so it cannot be preempted.",
            "Name a job that `squeue --states=RUNNING` lists, and of an array one task, such as 7_2.",
        )
    if "PreemptMode=OFF" in slurm("scontrol", "show", "partition", victim.partition):
        raise Permanent(
            f"Job {slurm_id} runs in {victim.partition}, where nothing is preempted.",
            "Run it in batch, spot or grace.",
        )
    node = slurm("scontrol", "show", "hostnames", victim.nodes).split()[0]
    cpus = slurm("sinfo", "--noheader", f"--nodes={node}", "--format=%c").split()[0]

    # Slurm picks its own victims, and only as many as it needs. A suspended job holds no CPU, so with the
    # others suspended a request for the whole node can be met in one way only.
    running = _queue(slurm, f"--nodelist={node}", "--states=RUNNING,SIGNALING")
    bystanders = ",".join(sorted({job.leader for job in running} - {victim.leader}))
    try:
        if bystanders:
            slurm("scontrol", "suspend", bystanders, check=False)  # One may have ended meanwhile.
        _push_out(slurm, victim, f"--nodelist={node}", f"--cpus-per-task={cpus}")
    finally:
        if bystanders:
            slurm("scontrol", "resume", bystanders, check=False)
            # On a busy node Slurm may take suspended jobs too. It requeues them with priority 0, which is a hold.
            suspended = {job.raw_id for job in running}
            for job in _queue(slurm, "--array", "--states=PENDING,COMPLETING"):
                if job.raw_id in suspended:
                    slurm("scontrol", "release", job.id, check=False)


def _push_out(slurm: Administrator, victim: _Job, *request: str) -> None:
    def has_ended() -> bool:
        now = next((job for job in _queue(slurm) if job.raw_id == victim.raw_id), None)
        if now is None:
            return True
        is_same_run = now.state in _RUNNING and now.restarts == victim.restarts
        return not is_same_run and now.state != "COMPLETING"

    options = ["--parsable", "--job-name=preemptor", "--partition=urgent", "--output=/dev/null", "--chdir=/"]
    preemptor = re.split(r"[;\s]", slurm("sbatch", *options, *request, "--wrap=true"))[0]
    try:
        if not wait_until(has_ended, seconds=90, every=0.2):
            raise Temporary(f"Slurm did not preempt job {victim.id}.", "See whether another job in urgent is waiting.")
    finally:
        slurm("scancel", preemptor, check=False)


def _queue(slurm: Administrator, *filters: str) -> list[_Job]:
    columns = ",".join(f"{field}:0|" for field in _FIELDS)
    filters = filters or ("--states=RUNNING,SIGNALING,COMPLETING,SUSPENDED",)
    rows = slurm("squeue", "--noheader", "--all", f"--Format={columns}", *filters).splitlines()
    return [_Job(*row.split("|")[: len(_FIELDS)]) for row in rows]
