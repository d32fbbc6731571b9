"""What the last column of `status` says: of one job, or of all the points or indices that share a row."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import NamedTuple

from reconciler.model.plan import State
from reconciler.slurm import ranges
from reconciler.slurm.pending import is_limit, moment
from reconciler.views.amounts import duration
from reconciler.views.job_status import JobStatus

ORDER: tuple[State, ...] = (
    "failed",
    "rejected",
    "unknown",
    "blocked",
    "cancelled",
    "retrying",
    "running",
    "queued",
    "waiting",
    "new",
    "succeeded",
)
"""From what most needs a person to what least does."""

_REASONS = 3
_LONGEST_RANGE = 20
_POINT = re.compile(r"(?<!\S)([^\s=/]+)(\.[^\s.=/]+=\S*[^\s,;]|\[\d+\])")
_PAUSE = re.compile(r", in \d+ s$")


class Kind(NamedTuple):
    """What members must share to be counted together. A job's entry and an array's part both have these keys."""

    state: State
    reason: str
    slurm_reason: str | None
    outdated_reason: str | None
    attempt: int


def of_one(job: JobStatus) -> Iterator[str]:
    reason = _in_words(job["state"], job["reason"], job["slurm_reason"], bool(job["schedule"]))
    if reason:
        yield reason
    yield from _schedule([job])
    if job["nodes"] and job["state"] in ("running", "retrying", "failed") and "its node check on" not in reason:
        yield f"on {job['nodes']}"
    if job["output_age"] is not None:
        yield f"last output {duration(job['output_age'])} ago" if job["last_output"] else "no output yet"
    if job["restarts"]:
        yield f"restart {job['restarts']}"
    if job["warning"]:
        yield job["warning"]
    if job["outdated_reason"]:
        why = job["outdated_reason"]
        yield why if why.endswith("is outdated") else f"outdated: {_aside(why)}"
    yield from _publishing([job])
    if job["missing"]:
        yield "an output is missing"
    if job["hand_edit"]:
        yield f"edited by hand: {job['hand_edit']}"
    if job["unread"]:
        yield "its manifest was not read"


def of_many(jobs: Sequence[JobStatus], kinds: Mapping[Kind, int]) -> Iterator[str]:
    total = sum(kinds.values())
    yield from _reasons(jobs, kinds, total)
    yield from _schedule(jobs)
    if ages := [age for job in jobs if (age := job["output_age"]) is not None]:
        yield f"longest silence {duration(max(ages))}"
    yield from (
        _counted(*each, len(jobs)) for each in Counter(job["warning"] for job in jobs if job["warning"]).items()
    )
    yield from _outdated(kinds, total)
    yield from _publishing(jobs)
    if lacking := sum(len(job["missing"]) for job in jobs if job["missing"]):
        yield f"{lacking:,} with outputs missing"
    if edits := [job["hand_edit"] for job in jobs if job["hand_edit"]]:
        which = f": {edits[0]}" if len(set(edits)) == 1 else ""
        yield _counted(f"edited by hand{which}", len(edits), len(jobs))
    if jobs[0]["unread"]:
        yield "its manifest was not read"


def _reasons(jobs: Sequence[JobStatus], kinds: Mapping[Kind, int], total: int) -> Iterator[str]:
    """Those that differ only in a point's name, or in the seconds until a retry, are one."""
    alike: dict[str, list[tuple[str, Kind]]] = {}
    for kind in sorted(kinds, key=lambda kind: (ORDER.index(kind.state), -kinds[kind])):
        if words := _in_words(kind.state, kind.reason, kind.slurm_reason, bool(jobs[0]["schedule"])):
            alike.setdefault(_general(words), []).append((words, kind))
    counts = {general: sum(kinds[kind] for _, kind in some) for general, some in alike.items()}
    for general, some in list(alike.items())[:_REASONS]:
        words = some[0][0] if len({words for words, _ in some}) == 1 else general
        is_everyone = counts[general] == total
        who = "" if is_everyone else _who({(kind.state, kind.reason) for _, kind in some}, counts[general], jobs)
        yield f"{who}: {words}" if who else _counted(words, counts[general], total)
    if others := sum(list(counts.values())[_REASONS:]):
        yield f"{others:,} for other reasons"


def _outdated(kinds: Mapping[Kind, int], total: int) -> Iterator[str]:
    whys = Counter[str]()
    for kind, count in kinds.items():
        if kind.outdated_reason:
            whys[kind.outdated_reason] += count
    gists = Counter[str]()
    for why, count in whys.items():
        gists[_aside(why) if len(whys) == 1 else _general(why.partition(": ")[0])] += count
    if gists:
        listed = ", ".join(_counted(why, count, whys.total()) for why, count in gists.most_common(_REASONS))
        yield f"{whys.total():,} of {total:,} outdated: {listed}{', …' * (len(gists) > _REASONS)}"


def _schedule(jobs: Sequence[JobStatus]) -> Iterator[str]:
    if recurrences := [job["schedule"] for job in jobs if job["schedule"]]:
        if last := max(each["last"] or "" for each in recurrences):
            ends = Counter(each["last_state"] for each in recurrences if each["last"] == last)
            counts = (f"{ends[state]:,} {state}" for state in ORDER if ends[state])
            yield f"last run {last} {next(iter(ends))}" if len(ends) == 1 else f"last run {last}: {', '.join(counts)}"
        yield f"next run {min(each['next'] for each in recurrences)}"
    elif starts := [job["starts"] for job in jobs if job["starts"] and job["slurm_reason"] != "BeginTime"]:
        yield f"Slurm expects {'a' if len(jobs) == 1 else 'the next'} start at {moment(min(starts))}"


def _publishing(jobs: Sequence[JobStatus]) -> Iterator[str]:
    copies = [copy for job in jobs if job["unpublished"] for copy in job["unpublished"]]
    if failed := [copy for copy in copies if copy["error"]]:
        more = f" and {len(failed) - 1:,} more" * (len(failed) > 1)
        yield f"not published to {failed[0]['target']}{more}: {failed[0]['error']}"
    if len(copies) > len(failed):
        yield f"{len(copies) - len(failed):,} to publish"


def _in_words(state: State, reason: str, code: str | None, recurs: bool) -> str:
    """Without what the row says elsewhere. Slurm's name for a limit stays, as that is what the site knows it by."""
    if state in ("succeeded", reason) or (recurs and code == "BeginTime"):
        return ""
    words = reason.removeprefix(f"{code}: ")
    return f"{words} ({code})" if code and words != reason and is_limit(code) else words


def _aside(why: str) -> str:
    """`its files changed (a.py)`, for a place that has a colon already."""
    gist, _, details = why.partition(": ")
    return f"{gist} ({details})" if details else gist


def _general(words: str) -> str:
    return _POINT.sub(r"part of \1", _PAUSE.sub("", words))


def _counted(words: str, count: int, total: int) -> str:
    return words if count == total else f"{count:,}× {words}"


def _who(wanted: Container[tuple[State, str]], count: int, jobs: Sequence[JobStatus]) -> str:
    """The members with such a state and reason, if they are one point, or a few indices of one array."""
    if count > 1 and len(jobs) > 1:
        return ""
    for job in jobs:
        point = job["name"].removeprefix(f"{job['manifest']}.") if len(jobs) > 1 else ""
        if not job["parts"] and (job["state"], job["reason"]) in wanted:
            return point
        if parts := [part for part in job["parts"] or () if (part["state"], part["reason"]) in wanted]:
            indices = ranges.compress({index for part in parts for index in ranges.expand(part["indices"])})
            return f"{point}[{indices}]" if len(indices) <= _LONGEST_RANGE else ""
    return ""
