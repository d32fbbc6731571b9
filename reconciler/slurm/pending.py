"""Slurm's reasons for which a job is pending, and what they mean to its owner."""

import re
from datetime import datetime
from functools import lru_cache

from reconciler.model.observation import Row

_LAST_SECOND = 2**35
"""Of those that `datetime` can take in any time zone, with room to spare."""

NEVER_SATISFIED = "DependencyNeverSatisfied"
AWAITS_TURN = "InPack"
"""Our own reason, for a point whose pack runs."""

_SPENT = r"Grp\w*(Wall|(?<!Run)Minutes)"
_NEVER_CLEARS = {
    "PartitionTimeLimit": "its time is over the partition's limit",
    "PartitionNodeLimit": "its node count is outside the partition's limits",
    "PartitionConfig": "the partition has no nodes like those that it asks for",
    "BadConstraints": "no node meets its constraints",
    "InvalidAccount": "its account is not valid",
    "InvalidQOS": "its QOS is not valid",
    "AccountNotAllowed": "the partition does not admit its account",
    "QOSNotAllowed": "the partition does not admit its QOS",
    "MaxMemPerLimit": "its memory is over the limit for a CPU or a node",
    NEVER_SATISFIED: "a job that it depends on ended badly",
}
_CLEARS = {
    "Priority": "jobs of higher priority are ahead of it",
    "Resources": "it is next, once nodes are free",
    "Dependency": "it waits for other jobs",
    "BeginTime": "its start time has not come",
    "JobHeldUser": "it is held; `scontrol release` frees it",
    "JobHeldAdmin": "an administrator holds it",
    "JobArrayTaskLimit": "it waits its turn, as only so many may run at once",
    "PartitionDown": "its partition is down",
    "PartitionInactive": "its partition is inactive",
    "Reservation": "its reservation has not begun",
    "ReqNodeNotAvail": "the nodes that it needs are down or reserved",
    "Licenses": "it waits for a licence",
    "JobHoldMaxRequeue": "it failed to start too often, and is held; `scontrol release` frees it",
    "launch failed requeued held": "a node could not start it, and it is held; `scontrol release` frees it",
    "user env retrieval failed requeued held": "your login profile hung or failed on the node, and it is held",
    AWAITS_TURN: "its pack is running, and its turn has not come",
    "Cleaning": "its last run is being cleaned up",
}


@lru_cache(maxsize=256)
def needs_a_person(reason: str) -> bool:
    """Whether a job that is queued for this reason waits for a release, or for more hours."""
    return bool(re.search(f"Held|Hold|held|{_SPENT}", reason))


@lru_cache(maxsize=256)
def never_clears(reason: str) -> bool:
    return bool(_why_never(reason))


def _why_never(reason: str) -> str:
    if reason.startswith("QOSMin"):
        return "it asks for less than its QOS demands of one job"
    if "Max" in reason and ("PerJob" in reason or "PerNode" in reason):
        return "it is over a limit on one job"
    return _NEVER_CLEARS.get(reason, "")


@lru_cache(maxsize=256)
def explain(reason: str) -> str:
    """A pending reason in plain words, with Slurm's own name for it."""
    if reason in ("", "None"):
        return "Slurm has not looked at it yet"
    if never_clears(reason):
        return f"{reason}: it can never start, as {_why_never(reason)}"
    if words := _CLEARS.get(reason.partition(",")[0].replace("_", " ")):
        return f"{reason}: {words}"
    if not is_limit(reason):
        return reason
    holder = "QOS" if reason.startswith(("QOS", "Max")) else "account"
    if re.search(_SPENT, reason):
        return f"{reason}: it needs more hours than your {holder} has left"
    return f"{reason}: it waits its turn under a limit of your {holder}"


def is_limit(reason: str) -> bool:
    """Whether the pending reason names a limit of an account or a QOS."""
    return reason.startswith(("QOS", "Assoc", "Max"))


def explain_wait(row: Row) -> str:
    """As `explain`, with the time of a start that is put off, as by `begin` or after a requeue."""
    if row.reason == "BeginTime" and row.started:
        return f"{row.reason}: it starts at {moment(row.started)}"
    return explain(row.reason)


@lru_cache(maxsize=256)
def explain_full_queue(said: str) -> str:
    """Slurm words its limit on submitted jobs as an error, though it only means "not yet"."""
    limit = re.search(r"MaxJobCount|\w*(MaxSubmit|GrpSubmit|SubmitJobs)\w*", said)
    return "it waits its turn under the site's limit on submitted jobs" + (f" ({limit[0]})" if limit else "")


@lru_cache(maxsize=256)
def moment(seconds: int) -> str:
    """To the minute, by this machine's time zone."""
    return f"{datetime.fromtimestamp(min(seconds, _LAST_SECOND)).astimezone():%Y-%m-%d %H:%M %Z}"
