"""Slurm's job states, and what they mean to us."""

from typing import Literal

from reconciler.model.attempt import Outcome
from reconciler.model.observation import Row
from reconciler.slurm.exits import without_echo

Phase = Literal["queued", "running", "ended"]

_QUEUED = {"PENDING", "REQUEUED", "REQUEUE_HOLD", "REQUEUE_FED", "RESV_DEL_HOLD", "SPECIAL_EXIT"}

OUTCOMES: dict[str, Outcome] = {
    "COMPLETED": "succeeded",
    "FAILED": "failed",
    "LAUNCH_FAILED": "failed",
    "CANCELLED": "cancelled",
    "TIMEOUT": "timeout",
    "DEADLINE": "timeout",
    "NODE_FAIL": "node_fail",
    "BOOT_FAIL": "node_fail",
    "OUT_OF_MEMORY": "oom",
    "PREEMPTED": "preempted",
}

NOT_LAUNCHED = 128 + 53
"""Slurm reports its error 4021, that a job's files cannot be opened, as a death by signal 53."""


def phase(state: str) -> Phase:
    """A state that we don't know counts as running, since that is the one in which we leave a job alone."""
    if state in OUTCOMES:
        return "ended"
    return "queued" if state in _QUEUED else "running"


def normalise(state: str) -> str:
    """`CANCELLED+` and `CANCELLED by 0` are `CANCELLED`."""
    return state.strip().partition(" ")[0].rstrip("+").upper()


def signature(row: Row) -> str:
    """What a hand edit would change. Slurm narrows a list of partitions at the start, and then fills in the limit."""
    return "-" if "," in row.partition or row.time_limit == "UNLIMITED" else f"{row.partition} {row.time_limit}"


def is_alive(row: Row) -> bool:
    return row.state not in OUTCOMES


def is_held(row: Row) -> bool:
    """Whether it is queued, and starts only once someone releases it."""
    return row.state == "REQUEUE_HOLD" or (row.state == "PENDING" and row.reason.startswith("JobHeld"))


def explain_failure(row: Row) -> str:
    """Why a job failed, where Slurm knows more than the exit code."""
    if row.reason == "JobLaunchFailure" or row.exit_code == NOT_LAUNCHED:
        return (
            f"Slurm could not start it on {row.nodes or 'its node'}, most likely as the node cannot write its log. "
            "`reconciler doctor --trial` shows what nodes can reach"
        )
    return "" if row.reason == "None" else without_echo(row.reason)
