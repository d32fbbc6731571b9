"""What the controller knows about a job that we did not submit, and so have no record of."""

from typing import NamedTuple

from reconciler.model.observation import Restart
from reconciler.slurm import ranges

_FIELDS = ("ArrayTaskID", "UserName", "STDOUT", "STDERR", "JobID", "BatchHost", "State", "TimeLimit", "MinMemory")


class Details(NamedTuple):
    user: str
    stdout: str
    stderr: str
    """Patterns, such as `%x-%j.out`."""
    start: Restart | None
    """What the patterns are filled in from, once the job has begun."""
    time_limit: str = ""
    memory: str = ""


def arguments(slurm_id: str, mark: str) -> list[str]:
    """Not with `--array`, which would lose the last of evenly spaced pending tasks."""
    fields = ",".join(f"{name}:{mark}" for name in _FIELDS)
    return [f"--jobs={slurm_id}", "--all", "--states=all", "--noheader", f"--Format={fields}"]


def parse(text: str, mark: str) -> dict[int | None, Details]:
    """By array index. A heterogeneous job is its first part, which has the lowest id."""
    fields, width = text.split(mark)[:-1], len(_FIELDS)
    rows = [fields[end - width : end] for end in range(width, len(fields) + 1, width)]
    rows.sort(key=lambda row: row[_FIELDS.index("JobID")].zfill(10), reverse=True)
    found: dict[int | None, Details] = {}
    for task, user, stdout, stderr, raw_id, host, state, time_limit, memory in rows:
        indices = task.rpartition("\n")[2]
        start = None if state == "PENDING" else Restart(raw_id=raw_id, host=host)
        stdout, stderr = ("" if path in ("N/A", "(null)") else path for path in (stdout, stderr))
        for index in ranges.expand(indices) if indices[:1].isdecimal() else [None]:
            found[index] = Details(user, stdout, stderr, start, time_limit, memory)
    return found
