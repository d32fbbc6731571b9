"""From what a job's members used to what it should ask for."""

import math
from collections.abc import Mapping, Sequence
from statistics import median
from typing import NamedTuple

from reconciler.model.job import GROWS, Job, Options
from reconciler.model.ledger import Attempt
from reconciler.model.observation import Used
from reconciler.model.plan import ENDED_BADLY, Status
from reconciler.slurm.nodes import names_in
from reconciler.slurm.units import format_memory, parse_amount
from reconciler.slurm.usage import share_of_node, times_per_node, usage
from reconciler.views.usage import JobUsage, Savings

_MARGINS = {"oom": 1.25, "timeout": 1.5}
_LEAST = {"oom": 100, "timeout": 300}
"""In MiB a node, and in seconds."""
_TOO_TIGHT, _WORTH_IT = 0.9, 0.8
"""A request stands while less than the first share of it is used, and the suggestion is above the second."""


class Measured(NamedTuple):
    """An attempt that succeeded."""

    attempt: Attempt
    used: Used | None
    """None if some of its work ran where it could not be seen."""
    is_accounted: bool = False

    @property
    def mib(self) -> int:
        return math.ceil(self.used.kib / 1024) if self.used else 0

    @property
    def seconds(self) -> int:
        """Of all its runs, since the last may have resumed from the others."""
        return sum(max(run.ended - run.started, 0) for run in self.attempt.runs)

    def placed(self, options: Options) -> Options:
        """The options, on as many nodes as it had."""
        return {**options, "nodes": str(len(names_in(self.attempt.runs[-1].nodes)) or 1)}


def size_up(name: str, job: Job, statuses: Sequence[Status], measured: Sequence[Measured]) -> JobUsage:
    peaks, seconds = [each.mib for each in measured if each.mib], [each.seconds for each in measured]
    cpu = [each.used.cpu_seconds for each in measured if each.used]
    amounts, notes = _amounts(job, statuses, measured)
    size, options = usage(job.options), measured[0].placed(job.options) if measured else job.options
    return JobUsage(
        name=name,
        manifest=job.manifest,
        cluster=job.cluster,
        members=len(statuses),
        succeeded=len(measured),
        source=("accounting" if any(each.is_accounted for each in measured) else "wrapper") if cpu else None,
        peak_mem=max(peaks, default=None),
        median_mem=round(median(peaks)) if peaks else None,
        mem=share_of_node(options).mem or None,
        seconds=max(seconds, default=None),
        median_seconds=round(median(seconds)) if seconds else None,
        time=size.seconds,
        cpu_seconds=round(max(cpu), 2) if cpu else None,
        cpus=size.cpus,
        cpu_share=_cpu_share(measured),
        suggest={option.replace("-", "_"): _written(option, amount) for option, amount in amounts.items()},
        saves=_savings(job.options, amounts, measured, len(statuses)),
        notes=notes,
        written=None,
    )


def _amounts(job: Job, statuses: Sequence[Status], measured: Sequence[Measured]) -> tuple[dict[str, int], list[str]]:
    """What to ask for, by option, and why there is no suggestion where one might be expected."""
    if not measured:
        return {}, ["it has not succeeded yet"]
    if pending := sum(each.state not in ("succeeded", *ENDED_BADLY) and not each.ahead for each in statuses):
        return {}, [f"{pending:,} have yet to end, and the smallest tend to end first"]
    if job.work.components:
        return {}, ["its parts are not measured apart"]
    memory = next((option for option in GROWS["oom"] if option in job.options), "mem")
    shares = [times_per_node(memory, each.placed(job.options)) for each in measured]
    most = {
        "oom": (memory, max(each.mib / share for each, share in zip(measured, shares, strict=True)), min(shares)),
        "timeout": ("time", max(each.seconds for each in measured), 1),
    }
    amounts = {}
    doubts = {cause: _doubt(cause, job, statuses, measured) for cause in most}
    for cause, (option, used, times) in most.items():
        asked = parse_amount(option, job.options[option]) if option in job.options else 0
        wanted = _rounded(option, max(used * _MARGINS[cause], _LEAST[cause] / times))
        if not doubts[cause] and (not asked or used > _TOO_TIGHT * asked or wanted < _WORTH_IT * asked):
            amounts[option] = wanted
    return amounts, list(filter(None, doubts.values()))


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


def _written(option: str, amount: int) -> str:
    """Not as a clock, which other readers of YAML take for a number."""
    if option != "time":
        return format_memory(amount)
    hours, minutes = divmod(amount // 60, 60)
    return f"{hours}h" * bool(hours) + f"{minutes}m" * bool(minutes)


def _cpu_share(measured: Sequence[Measured]) -> float | None:
    had = sum(each.seconds * usage(each.attempt.options).cpus for each in measured if each.used)
    return round(sum(each.used.cpu_seconds for each in measured if each.used) / had, 3) if had else None


def _savings(options: Options, amounts: Mapping[str, int], measured: Sequence[Measured], members: int) -> Savings:
    """On running every member once more. What the manifest leaves to the site's default is not priced."""
    less = {
        name: asked - amount
        for name, amount in amounts.items()
        if (asked := parse_amount(name, options.get(name, "0")))
    }
    size, hours = usage(options), less.pop("time", 0) * members / 3600
    held = sum(
        mib * times_per_node(name, placed) * share_of_node(placed).nodes * each.seconds * members / len(measured)
        for name, mib in less.items()
        for each in measured
        for placed in [each.placed(options)]
    )
    return Savings(
        mem_gib_hours=round(held / 1024 / 3600, 4),
        cpu_hours=round(size.cpus * hours, 4),
        gpu_hours=round(size.gpus * hours, 4),
    )
