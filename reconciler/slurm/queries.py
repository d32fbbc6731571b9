"""The questions that we put to squeue and sacct, each beside the parser of its answer.

Names and paths may hold any character, newlines too, and are printed raw. So every field ends in a random mark
that no job can have guessed, and an answer is cut at the marks rather than into lines.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from reconciler.errors import Temporary
from reconciler.model.observation import Row
from reconciler.slurm import exits, ranges, states

_QUEUE_FIELDS = (
    "JobArrayID",
    "State",
    "WorkDir",
    "Name",
    "Reason",
    "exit_code",
    "StartTime",
    "EndTime",
    "PreemptTime",
    "NodeList",
    "RestartCnt",
    "Dependency",
    "Partition",
    "TimeLimit",
)
_ACCOUNTING_FIELDS = ("JobID", "State", "WorkDir", "JobName", "ExitCode", "Start", "End", "NodeList")
_JOB_ID = re.compile(r"([0-9]{1,10})(?:_([0-9]{1,7})|_\[([0-9,:%-]+)\]|\+([0-9]{1,4}))?")


def queue_arguments(mark: str, user: str = "") -> list[str]:
    """Without `--array`, squeue folds pending tasks together even where their dependencies and limits differ."""
    fields = ",".join(f"{name}:{mark}" for name in _QUEUE_FIELDS)
    return [f"--user={user}" if user else "--me", "--all", "--array", "--states=all", f"--Format={fields}"]


def parse_queue(text: str, mark: str, peer: str = "") -> list[Row]:
    """The header is asked for, and required: it tells an empty queue from a reply that never came."""
    lines = _alike_lines(text, mark)
    ids, headings = next(lines, ([], [""]))
    if len(ids) != 1 or headings[0].strip() != "STATE":
        raise _unreadable("squeue", text)
    rows = []
    for ids, fields in lines:
        state, workdir, name, reason, status, start, end, preempt, nodes, restarts, after, partition, limit = fields
        times = _number(start), _number(end), _number(preempt)
        place = nodes, _number(restarts), "" if after == "(null)" else after, partition, limit
        shared = (states.normalise(state), workdir, name, reason, _status(status), *times, *place, "", peer)
        rows += [Row._make(task + shared) for each in ids for task in _tasks(each, "squeue")]
    return rows


def _alike_lines(text: str, mark: str) -> Iterator[tuple[list[str], list[str]]]:
    """The ids of neighbours that differ in nothing else, as the queued tasks of an array do, and their other fields."""
    _check_whole(text, mark, len(_QUEUE_FIELDS), "squeue")
    end = re.escape(mark)
    fields = rf"{end}(?:.*?{end}){{{len(_QUEUE_FIELDS) - 1}}}"
    alike = re.compile(rf".*?(?P<fields>{fields})(?:\n[0-9_]+(?P=fields))*", re.DOTALL)
    for lines in alike.finditer(text, 0, text.rfind(mark) + len(mark)):
        yield lines[0].split(lines["fields"])[:-1], lines["fields"].split(mark)[1:-1]


def perhaps_unlisted(rows: Sequence[Row]) -> list[Row]:
    """The tasks that `--array` may have left out, and that only a listing without it can confirm.

    The controller writes six or more evenly spaced pending tasks as `0-12:2`, and squeue expands that without the last.
    """
    suspects = []
    pending = (row for row in rows if row.state == "PENDING" and row.slot is not None)
    for _, group in groupby(pending, key=lambda row: row.slurm_id):
        tasks = list(group)
        slots = [task.slot or 0 for task in tasks]
        position = 0
        for gap, run in groupby(later - earlier for earlier, later in pairwise(slots)):
            position += (length := len(list(run)))
            if gap > 1 and length >= 4:
                suspects.append(tasks[position]._replace(slot=slots[position] + gap))
    ids = {row.slurm_id for row in suspects}
    listed = {(row.slurm_id, row.slot) for row in rows if row.slurm_id in ids}
    return [row for row in suspects if (row.slurm_id, row.slot) not in listed]


def accounting_arguments(mark: str) -> list[str]:
    """To be followed by `--jobs`, with which sacct needs no time range."""
    fields = ",".join(_ACCOUNTING_FIELDS)
    return ["--allocations", "--duplicates", "--noheader", "--parsable", f"--delimiter={mark}", f"--format={fields}"]


def parse_accounting(text: str, mark: str) -> list[Row]:
    rows = []
    lines = split_fields(text, mark, len(_ACCOUNTING_FIELDS), "sacct")
    for job, state, workdir, name, status, start, end, nodes in lines:
        row = Row(
            slurm_id="",
            slot=None,
            state=states.normalise(state),
            workdir=workdir,
            name=name,
            exit_code=_status(status),
            started=_number(start),
            ended=_number(end),
            nodes="" if nodes.startswith("None") else nodes,
            cancelled_by=state.partition(" by ")[2].strip(),
        )
        rows += [row._replace(slurm_id=slurm_id, slot=slot) for slurm_id, slot in _tasks(job, "sacct")]
    return rows


def _status(text: str) -> int:
    """`CODE:SIGNAL`, except from the squeue of older releases, which prints the status of wait(2)."""
    code, colon, signal = text.partition(":")
    if not colon:
        return exits.from_wait_status(_number(text))
    return 128 + _number(signal) if _number(signal) else _number(code)


def split_fields(text: str, mark: str, width: int, command: str) -> Iterator[list[str]]:
    _check_whole(text, mark, width, command)
    fields = text.split(mark)[:-1]
    return (fields[start : start + width] for start in range(0, len(fields), width))


def _check_whole(text: str, mark: str, width: int, command: str) -> None:
    if text.count(mark) % width or (text and not text.endswith("\n")):
        raise _unreadable(command, text)


def _tasks(field: str, command: str) -> list[tuple[str, int | None]]:
    """A heterogeneous job is its first part. Anything on a line before the id is a site's banner."""
    if not (match := _JOB_ID.fullmatch(field.rpartition("\n")[2].strip())):
        raise _unreadable(command, field)
    slurm_id, slot, slots, part = match.groups()
    if slots:
        try:
            return [(slurm_id, index) for index in ranges.expand(slots)]
        except ValueError:
            raise _unreadable(command, field) from None
    return [] if part and int(part) else [(slurm_id, int(slot) if slot else None)]


def _number(text: str) -> int:
    return int(text) if text.isascii() and text.isdigit() and len(text) < 19 else 0


def _unreadable(command: str, text: str) -> Temporary:
    return Temporary(
        f"The reply of {command} is cut short or not in the form that was asked for: {text[-200:]!r}",
        f"Nothing was decided from it. If this lasts, check whether the site wraps {command}.",
    )
