"""How to ask sbatch and scontrol for something, and how to read what sbatch answers."""

import re
from collections.abc import Sequence

from reconciler.model.job import Options
from reconciler.model.submission import JobUpdate, Receipt, Submission, Target
from reconciler.slurm import ranges, units
from reconciler.slurm.options import arguments

LIMIT = r"MaxSubmit|GrpSubmit|SubmitJobs"
"""In a refusal that will clear by itself. The generic line after it is the same as for lasting ones."""

TABLE_FULL = r"unable to accept job, sleeping|job queue full, sleeping|MaxJobCount"
"""What sbatch says as it begins to retry, for two minutes, a controller that has no room for one more job."""
NO_ROOM = "the cluster has no room for more jobs (MaxJobCount)"

NO_ANSWER = (
    r"timed out|Unable to contact|Zero Bytes|[Tt]emporarily unable|temporarily unavailable|Unexpected message"
    r"|Connection re|Communication .* failure|standby mode|Transport endpoint|Broken pipe|RPC rate limit"
)
"""In a failure after which the job may be queued all the same. These patterns suit bash as well as Python."""

_ID = re.compile(r"^\s*(?:([0-9]{1,10})(?:;([\w.-]+))?|Submitted batch job ([0-9]{1,10})(?: on cluster (\S+))?)\s*$")
_ACTS_ON_A_JOB = re.compile(r"\bscancel\b|\bscontrol\b.*\b(requeue|requeuehold|update|u?hold|suspend|notify)\b")

THROTTLE = "array-throttle"
"""Stands among an attempt's options for the `%N` of its array."""

_UPDATE_FIELDS = {
    "account": "Account",
    "comment": "Comment",
    "constraint": "Features",
    "dependency": "Dependency",
    "exclude": "ExcNodeList",
    "job-name": "JobName",
    "mem": "MinMemoryNode",
    "mem-per-cpu": "MinMemoryCPU",
    "nice": "Nice",
    "nodelist": "ReqNodeList",
    "partition": "Partition",
    "qos": "QOS",
    "reservation": "ReservationName",
    "time": "TimeLimit",
    THROTTLE: "ArrayTaskThrottle",
}
"""The options whose edit changes a queued job in place."""
_SCONTROL_FIELDS = _UPDATE_FIELDS | {"begin": "StartTime"}
_CLEARABLE = {"comment", "constraint", "exclude", "reservation"}


def acts_on_itself(code: str) -> bool:
    """Whether a job's code may cancel or change a job, which is most often its own."""
    return ("scancel" in code or "scontrol" in code) and bool(_ACTS_ON_A_JOB.search(code))


def sbatch_arguments(submission: Submission) -> list[str]:
    parts = parts_of(submission.options, submission.components)
    return [*part_arguments(parts), submission.wrapper, *submission.args]


def size(submission: Submission) -> int:
    """How many jobs Slurm counts it as."""
    array = submission.options.get("array")
    return len(submission.components) or (len(ranges.expand(array)) if array else 1)


def parts_of(options: Options, components: Sequence[Options]) -> list[Options]:
    """The complete options of each part of a job. Only the first has a batch shell to signal."""
    first, *others = ({**options, **own} for own in components or ({},))
    return [first, *({name: value for name, value in other.items() if name != "signal"} for other in others)]


def part_arguments(parts: Sequence[Options]) -> list[str]:
    return [word for part in parts for word in (":", *arguments(part))][1:]


def parse_receipt(status: int, output: str) -> Receipt:
    """A reply with no id, or with several numbers that could be one, is settled by looking at the queue."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    ids = {(found[1] or found[3], found[2] or found[4] or "") for line in lines if (found := _ID.match(line))}
    said = (re.sub(r"^(sbatch: )?(error: )?", "", line) for line in lines if status or line.startswith("sbatch: "))
    message = "; ".join(said)
    if status == 0 and len(ids) == 1:
        return Receipt("accepted", *ids.pop(), message)
    if not ids and re.search(TABLE_FULL, output):
        return Receipt("limit", message=NO_ROOM, is_guess=True)
    # A site's wrapper can fail after the real sbatch has succeeded.
    if status == 0 or status > 128 or re.search(NO_ANSWER, output) or (ids and "error" not in output):
        return Receipt("unknown", message=message or "sbatch gave no job id")
    return Receipt("limit" if re.search(LIMIT, output) else "refused", message=message or f"sbatch exited {status}")


def can_update(before: Options, after: Options, held: bool) -> bool:
    """Whether scontrol can make a queued job's options into `after`. A change of `nice` would release a held one."""
    changed = {name for name in before.keys() | after.keys() if before.get(name) != after.get(name)}
    if "dependency" in changed or (held and "nice" in changed):
        return False
    return all(name in _UPDATE_FIELDS and (name in after or name in _CLEARABLE) for name in changed)


def split_throttle(update: JobUpdate) -> list[JobUpdate]:
    """From 24.11 on, Slurm takes a throttle only for an array as a whole."""
    own = {name: value for name, value in update.options.items() if name != THROTTLE}
    whole = {name: value for name, value in update.options.items() if name == THROTTLE}
    parts = [JobUpdate(update.target, own), JobUpdate(update.target._replace(slots=()), whole)]
    return [part for part in parts if part.options]


def update_arguments(update: JobUpdate) -> list[str]:
    def setting(name: str, value: str) -> str:
        return f"{_SCONTROL_FIELDS[name]}={units.parse_memory(value) if name.startswith('mem') else value}"

    return ["update", f"JobId={reference(update.target)}", *(setting(*item) for item in update.options.items())]


def reference(target: Target) -> str:
    if len(target.slots) == 1:
        return f"{target.slurm_id}_{target.slots[0]}"
    return f"{target.slurm_id}_[{ranges.compress(target.slots)}]" if target.slots else target.slurm_id
