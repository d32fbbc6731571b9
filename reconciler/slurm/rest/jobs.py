"""The controller's and accounting's lists of jobs, as the same rows that squeue and sacct give.

A reply in another shape raises KeyError, TypeError or ValueError, and never yields fewer rows.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from reconciler.model.observation import Row
from reconciler.slurm import exits, ranges, site, states
from reconciler.slurm.forecast import Partition
from reconciler.slurm.rest.dialect import Dialect, Json
from reconciler.slurm.rest.replies import number
from reconciler.slurm.units import format_duration

_SHOWN_FLAGS = (
    *("COMPLETING", "STAGE_OUT", "CONFIGURING", "RESIZING", "REQUEUED", "REQUEUE_FED", "REQUEUE_HOLD"),
    *("SPECIAL_EXIT", "STOPPED", "REVOKED", "RESV_DEL_HOLD", "SIGNALING"),
)
"""The flags that squeue shows in place of the state beneath them, in its order of preference."""

_PER_CPU = 1 << 63
"""Set in a limit on memory that is for each CPU."""


class Entry(NamedTuple):
    """One of the controller's records: a job, a task, or all the tasks of an array that are still folded together."""

    raw_id: str
    row: Row
    slots: tuple[int | None, ...]
    cut: bool = False
    """Whether there are further, higher slots: slurmrestd ends a list of them after 64 characters."""

    def rows(self) -> Iterator[Row]:
        return (self.row._replace(slot=slot) for slot in self.slots)


def parse_queue(body: Json, user: str, ours: re.Pattern[str]) -> list[Entry]:
    """The list holds every user's jobs. Where slurmrestd cannot name an owner, a folder of `ours` tells."""
    entries = []
    for job in body["jobs"]:
        owner, workdir = job.get("user_name") or "nobody", job["current_working_directory"] or ""
        is_own = owner == user or (owner == "nobody" and ours.search(workdir))
        if not is_own or number(job["het_job_offset"]):
            continue
        row = Row(
            slurm_id=str(number(job["array_job_id"]) or job["job_id"]),
            slot=None,
            state=_state(job["job_state"]),
            workdir=workdir,
            name=str(job["name"]),
            reason=job.get("state_description") or job["state_reason"],
            exit_code=_exit_code(job["exit_code"]),
            started=number(job["start_time"]) or 0,
            ended=number(job["end_time"]) or 0,
            preempted=number(job["preempt_time"]) or 0,
            nodes=job["nodes"] or "",
            restarts=job["restart_cnt"],
            dependency=job["dependency"] or "",
            partition=job["partition"],
            time_limit=_time_limit(number(job["time_limit"])),
        )
        folded = job["array_task_string"] or ""
        if cut := "..." in folded:
            folded = folded.rpartition(",")[0]
        slots = ranges.expand(folded) if folded else (number(job["array_task_id"]),)
        entries.append(Entry(str(job["job_id"]), row, slots, cut))
    return entries


def parse_task_states(body: Json) -> set[int]:
    """The slots in a reply of `jobs/state` about one array."""
    listed = (job["job_id"].partition("_")[2].strip("[]") for job in body["jobs"])
    return {slot for tasks in listed if tasks for slot in ranges.expand(tasks)}


def mended(entry: Entry, slots: Iterable[int], queue: Iterable[Entry]) -> Entry:
    """A cut entry, with those of its array's `slots` that lie beyond the cut and have no entry of their own."""
    listed = {slot for other in queue if other.row.slurm_id == entry.row.slurm_id for slot in other.slots}
    beyond = sorted(slot for slot in slots if slot > (entry.slots[-1] or 0) and slot not in listed)
    return entry._replace(slots=(*entry.slots, *beyond), cut=False)


def accounting_queries(ids: Iterable[str], dialect: Dialect) -> Iterator[list[tuple[str, str]]]:
    """Few enough ids for one line of a request. v0.0.38 wants commas between them, which later versions refuse."""
    wanted, size = sorted(set(ids)), 1 if dialect.version == 39 else 200
    for some in (wanted[start : start + size] for start in range(0, len(wanted), size)):
        if dialect.version < 40:
            yield [("step", ",".join(some)), ("skip_steps", "true")]
        else:
            switches = ("skip_steps", "show_duplicates", "disable_truncate_usage_time")
            yield [*(("step", each) for each in some), *((name, "true") for name in switches)]


def parse_accounting(body: Json) -> list[Row]:
    """Oldest first."""
    rows = []
    for job in sorted(body["jobs"], key=lambda job: number(job["time"]["submission"]) or 0):
        if number(job["het"]["job_id"]) not in (None, 0, job["job_id"]):
            continue
        state, code, nodes = _state(job["state"]["current"]), _exit_code(job["exit_code"]), job["nodes"] or ""
        row = Row(
            slurm_id=str(job["array"]["job_id"] or job["job_id"]),
            slot=None,
            state=state,
            workdir=job["working_directory"] or "",
            name=str(job["name"]),
            exit_code=None if state == "FAILED" and not code else code,  # 22.05 gives 0 for any code.
            started=number(job["time"]["start"]) or 0,
            ended=number(job["time"]["end"]) or 0,
            nodes="" if nodes.startswith("None") else nodes,
            cancelled_by=job["kill_request_user"] or "",
        )
        rows += [row._replace(slot=slot) for slot in _accounted_slots(job["array"])]
    return rows


def parse_partitions(body: Json) -> dict[str, Partition]:
    """Slurm 24.11 does not say which is the default."""
    return {each["name"]: _partition(each) for each in body["partitions"]}


def _partition(entry: Json) -> Partition:
    """Of each pair of names, the second is that of v0.0.38."""
    most = entry.get("maximums") or {"time": entry["max_time_limit"], "nodes": entry["maximum_nodes_per_job"]}
    minutes = number(most["time"])
    mem = number(most.get("partition_memory_per_node", entry.get("maximum_memory_per_node")))
    return Partition(
        default="DEFAULT" in map(str.upper, entry.get("flags") or ()),
        max_seconds=minutes and minutes * 60,
        max_nodes=number(most["nodes"]),
        min_nodes=entry.get("minimums", {}).get("nodes", entry.get("min nodes per job")) or 0,
        max_mem=mem if mem and mem < _PER_CPU else None,
    )


def parse_array_limit(body: Json) -> int:
    settings = body["slurm_conf"]
    return site.parse_array_limit(f"MaxArraySize = {settings['MaxArraySize']}\n{settings.get('SchedulerParameters')}")


def _state(field: str | list[str]) -> str:
    base, *flags = [field] if isinstance(field, str) else field
    return states.normalise(next((flag for flag in _SHOWN_FLAGS if flag in flags), base))


def _exit_code(field: Any) -> int:
    """As a shell would show it."""
    if not isinstance(field, dict) or "set" in field:
        return exits.from_wait_status(number(field) or 0)
    signal = field.get("signal") or {}
    if killed_by := number(signal.get("id", signal.get("signal_id"))):
        return 128 + killed_by
    return number(field.get("return_code")) or 0


def _time_limit(minutes: int | None) -> str:
    """As squeue writes it, so that a change of transport is not taken for an edit by hand."""
    if minutes is None:
        return "UNLIMITED"
    text = format_duration(minutes * 60)
    return text if "-" in text else text.removeprefix("00:").removeprefix("0")


def _accounted_slots(array: Json) -> Iterable[int | None]:
    if not (folded := array["task"]):
        return [number(array["task_id"]) if array["job_id"] else None]
    if not folded.startswith("0x"):
        return ranges.expand(folded)
    return [slot for slot, bit in enumerate(reversed(f"{int(folded, 16):b}")) if bit == "1"]
