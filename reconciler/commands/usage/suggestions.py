"""From what a job's members used to what it should ask for."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from reconciler.commands.usage.measured import Measured
from reconciler.model.attempt import Attempt
from reconciler.model.job import GROWS, Job
from reconciler.model.plan import ENDED_BADLY, Status
from reconciler.slurm.capacity import Capacity
from reconciler.slurm.units import format_memory, parse_amount
from reconciler.slurm.usage import share_of_node, times_per_node

_MEMORY_MARGIN, _TIME_MARGIN = 1.25, 1.5
_LEAST_MIB, _LEAST_SECONDS = 100, 300
_TOO_TIGHT, _WORTH_IT = 0.9, 0.8
"""A request stands while less than the first share of it is used, and the suggestion is above the second."""


class _Need(NamedTuple):
    option: str
    used: float
    """What the work surely takes."""
    enough: float
    """That with a margin."""
    safe: float
    """What a request may be cut to. It is more than `enough` if the last attempt may not have done all the work."""


def suggest(
    job: Job, statuses: Sequence[Status], measured: Sequence[Measured], capacity: Callable[[], Capacity]
) -> tuple[dict[str, int], list[str]]:
    """What to ask for, by option, and why there is no suggestion where one might be expected."""
    if not measured:
        return {}, ["it has not succeeded yet"]
    if pending := sum(each.state not in ("succeeded", *ENDED_BADLY) and not each.ahead for each in statuses):
        return {}, [f"{pending:,} {'has' if pending == 1 else 'have'} yet to end, and the smallest tend to end first"]
    if job.work.components:
        return {}, ["its parts are not measured apart"]
    amounts, notes = {}, []
    for cause, (option, used, enough, safe) in (("oom", _memory(job, measured)), ("timeout", _time(job, measured))):
        asked = parse_amount(option, job.options.get(option, "0"))
        if doubt := _doubt(cause, job, statuses, measured):
            notes.append(doubt)
        elif _rounded(option, safe) < _WORTH_IT * asked:
            amounts[option] = _rounded(option, safe)
        elif used > _TOO_TIGHT * asked:
            wanted = _rounded(option, enough if asked else safe)
            most, holder = _ceiling(option, job, measured[0], capacity())
            if most < wanted:
                notes.append(f"{written(option, int(most))} is the cap of {holder}")
            if (wanted := int(min(wanted, most))) > asked:
                amounts[option] = wanted
    return amounts, notes


def written(option: str, amount: int) -> str:
    """Not as a clock, which other readers of YAML take for a number."""
    if option != "time":
        return format_memory(amount)
    hours, minutes = divmod(amount // 60, 60)
    return f"{hours}h" * bool(hours) + f"{minutes}m" * bool(minutes)


def _memory(job: Job, measured: Sequence[Measured]) -> _Need:
    """A sample can miss the peak that ended an earlier attempt."""
    option = next((option for option in GROWS["oom"] if option in job.options), "mem")
    shares = [times_per_node(option, each.placed(job.options)) for each in measured]
    peaks = [max([each.mib, *(share_of_node(each.placed(o)).mem for o in each.too_small("oom"))]) for each in measured]
    used = max(peak / share for peak, share in zip(peaks, shares, strict=True))
    enough = max(used * _MEMORY_MARGIN, _LEAST_MIB / min(shares))
    return _Need(option, used, enough, enough)


def _time(job: Job, measured: Sequence[Measured]) -> _Need:
    """The work must end before a `--signal` of its own, which Slurm may send a minute early."""
    _, at, ahead = job.options.get("signal", "").partition("@")
    notice = (int(ahead) if at and ahead.isdecimal() else 60) + 60 if "signal" in job.options else 0
    least = max(_LEAST_SECONDS, parse_amount("time", job.options.get("time-min", "0")))
    limits = (
        parse_amount("time", options.get("time", "0")) for each in measured for options in each.too_small("timeout")
    )
    used, in_all = max([*limits, *(each.seconds for each in measured)]), max(each.seconds_in_all for each in measured)
    enough, safe = (max(seconds * _TIME_MARGIN + notice, least) for seconds in (used, max(used, in_all)))
    return _Need("time", max(used, 1), enough, safe)


def _ceiling(option: str, job: Job, measured: Measured, capacity: Capacity) -> tuple[float, str]:
    """Slurm would refuse more, or hold the job for ever."""
    options = measured.placed(job.options)
    ceiling = capacity.most_seconds(options) if option == "time" else capacity.most_memory(options)
    return (ceiling.amount // times_per_node(option, options), ceiling.holder) if ceiling else (math.inf, "")


def _doubt(cause: str, job: Job, statuses: Sequence[Status], measured: Sequence[Measured]) -> str:
    what = "memory" if cause == "oom" else "time"
    if cause == "timeout" and job.checkpoint:
        return "with `checkpoint`, any time will do"
    if ran_out := sum(1 for each in statuses if each.attempt and _ran_out(each.attempt, cause)):
        return f"{ran_out:,} ran out of {what}, and may need more than any that succeeded"
    if cause == "oom" and not all(each.used for each in measured):
        return "its memory was not measured: for steps of its own, that takes Slurm's accounting"
    if cause == "oom" and not any(each.mib for each in measured):
        return "it ended too soon for its memory to be measured"
    return ""


def _ran_out(attempt: Attempt, cause: str) -> bool:
    return attempt.outcome == cause or (not attempt.has_succeeded and not attempt.grown.keys().isdisjoint(GROWS[cause]))


def _rounded(option: str, amount: float) -> int:
    """Up, to a number that a person would write."""
    if option == "time":
        step = 300 if amount <= 3600 else 1800 if amount <= 6 * 3600 else 3600
    else:
        step = 10 if amount <= 100 else 50 if amount <= 1000 else 256 if amount <= 4096 else 1024
    return math.ceil(amount / step) * step
