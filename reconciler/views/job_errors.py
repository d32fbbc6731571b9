"""What jobs that ended badly had to say: each error once, and without the lines that only repeat that they failed."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import TypedDict

from reconciler.model.attempt import Member, member_name
from reconciler.model.layout import work_folder
from reconciler.model.plan import Status
from reconciler.slurm.exits import signal_of
from reconciler.views.lines import Line, first_few

LINES = 10
_SHOWN = 10

_NOISE = re.compile(
    r"""(srun|slurmstepd[\w.-]*|\[[\d:T.-]+\]):?\ (error:\ )?(
        \S+:\ tasks?\ [\d,-]+:\ | \*\*\*\ (JOB|STEP)\ | Terminating\ StepId | Job\ step\ aborted | [Ff]orcing\ job\ term
        | Force\ Terminated | Detected\ \d+\ oom | First\ task\ exited | StepId=\S+\ task | got\ SIGCONT)
    | (.*:\ line\ \d+:\ +\d+\ +)?(Segmentation\ fault|Aborted|Killed|Terminated|Bus\ error|Illegal\ instruction
        | Floating\ point\ exception)(\ *\(core\ dumped\).*|\ \ .*|\ *$)
    | reconciler:\ (the\ work\ exited\ 0,\ but\ did\ not\ leave | this\ point\ has\ reached | node_check\ failed\ on
        | requeuing\ after | \d+\ restarts\ in\ a\ row)""",
    re.VERBOSE,
)
"""Of srun, slurmstepd, bash and the wrapper. What else they say is kept, as that a program was not found."""
_OUR_SCRIPT = re.compile(r"^/.*/work\.\w+\.sh: line \d+: +(\d+ +(?=[A-Z]))?")
"""Bash begins a complaint with a place in the script that we made of `run`, which tells its author nothing."""
_FAILED_COMMAND = re.compile(r"(reconciler: .*) gave exit code (\d+)(, which under set -eo pipefail ends the work)")
_INCIDENTAL = re.compile(r"\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d([.,]\d+)?|0x[0-9a-f]{6,}|\b(?i:pid)\W+\d+|/job\d+/")


class Error(TypedDict):
    jobs: list[str]
    """The jobs and indices that ended so."""
    reason: str
    stderr: str | None
    """The last words of the first of them. None if their logs were not read."""


def errors(clusters: Iterable[tuple[Sequence[Status], Mapping[Member, str]]]) -> list[Error]:
    """Given how each cluster's members stand, and the end of the stderr of some. Manifests take turns."""
    alike: dict[tuple[str, str | None], tuple[int, Error]] = {}
    turns = Counter[str]()
    for statuses, tails in clusters:
        for status in statuses:
            if status.state not in ("failed", "cancelled", "unknown") and status.member not in tails:
                continue
            words = last_words(tails[status.member]) if status.member in tails else None
            key = status.reason, words and _gist(words, status)
            if key not in alike:
                words = words if status.state == "failed" else words or ""
                alike[key] = turns[status.manifest], Error(jobs=[], reason=status.reason, stderr=words)
                turns[status.manifest] += 1
            alike[key][1]["jobs"].append(member_name(status.member))
    return [error for _, error in sorted(alike.values(), key=lambda pair: pair[0])]


def last_words(stderr: str) -> str:
    """Which command failed is told only of a job that said nothing itself. A progress bar is left as it ended."""
    lines = (_OUR_SCRIPT.sub("", line.rstrip().rpartition("\r")[2]) for line in stderr.split("\n"))
    said = [line for line in lines if line and not _NOISE.match(line)]
    own = [line for line in said if not _FAILED_COMMAND.fullmatch(line)]
    runs = ((line, len(list(equal))) for line, equal in groupby(own or map(_with_signal, said)))
    return "\n".join([line if count == 1 else f"{line} ({count:,} times)" for line, count in runs][-LINES:])


def error_lines(found: Sequence[Error], with_reasons: bool) -> Iterator[Line]:
    """`with_reasons` is for where no table has said how the jobs ended."""
    telling = [error for error in found if with_reasons or error["stderr"]]
    for error in telling[:_SHOWN]:
        reason = error["reason"] if with_reasons else ""
        yield Line(f"{_names(error['jobs'])}: {reason}".rstrip(), "fault")
        yield from (Line(f"  │ {text}", "note") for text in (error["stderr"] or "").splitlines())
    unread = (error for error in found if error["stderr"] is None and not with_reasons)
    if more := sum(len(error["jobs"]) for error in (*telling[_SHOWN:], *unread)):
        others = f"{more:,} more" if telling else "those that failed"
        yield Line(f"For the errors of {others}: reconciler logs --state failed --stderr -n 10", "note")


def _names(jobs: Sequence[str]) -> str:
    if len(jobs) == 1:
        return jobs[0]
    return f"{len(jobs):,} jobs ({first_few(jobs)})"


def _with_signal(line: str) -> str:
    found = _FAILED_COMMAND.fullmatch(line)
    assert found
    command, code, why_it_ends = found.groups()
    if not (signal := signal_of(int(code))):
        return line
    return f"{command} got {signal}{why_it_ends if signal == 'SIGPIPE' else ''}"


def _gist(words: str, status: Status) -> str:
    """Without what differs between two jobs that meet the same error: their folders, names, times and addresses."""
    if status.attempt:
        words = words.replace(work_folder(status.attempt), "")
    return _INCIDENTAL.sub("", words.replace(status.member[0], "") if "=" in status.member[0] else words)
