"""Sums up what a job's members used, and what the suggestions would save."""

from collections.abc import Callable, Mapping, Sequence
from statistics import median

from reconciler.commands.usage.measured import Measured
from reconciler.commands.usage.suggestions import suggest, written
from reconciler.model.job import Job, Options
from reconciler.model.plan import Status
from reconciler.slurm.capacity import Capacity
from reconciler.slurm.doubling import amount
from reconciler.slurm.units import parse_amount
from reconciler.slurm.usage import option_name, share_of_node, times_per_node, usage
from reconciler.views.usage import JobUsage, Savings


def size_up(
    name: str, job: Job, statuses: Sequence[Status], measured: Sequence[Measured], capacity: Callable[[], Capacity]
) -> JobUsage:
    peaks, seconds = [each.mib for each in measured if each.mib], [each.seconds for each in measured]
    cpu = [each.used.cpu_seconds for each in measured if each.used]
    amounts, notes = suggest(job, statuses, measured, capacity)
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
        suggest={option.replace("-", "_"): written(option, number) for option, number in amounts.items()},
        saves=_savings(job.options, amounts, measured, len(statuses)),
        notes=[*_growth(measured), *notes],
        written=None,
    )


def _growth(measured: Sequence[Measured]) -> list[str]:
    """It explains a figure above what the manifest asks for."""
    most: dict[str, int] = {}
    for attempt in (each.attempt for each in measured):
        for key in attempt.grown:
            most[key] = max(most.get(key, 0), amount(key, attempt.options))
    return [f"{key} grew to {written(option_name(key), number)}" for key, number in most.items()]


def _cpu_share(measured: Sequence[Measured]) -> float | None:
    had = sum(each.seconds * usage(each.attempt.options).cpus for each in measured if each.used)
    return round(sum(each.used.cpu_seconds for each in measured if each.used) / had, 3) if had else None


def _savings(options: Options, amounts: Mapping[str, int], measured: Sequence[Measured], members: int) -> Savings:
    """On running every member once more. What the manifest leaves to the site's default is not priced."""
    less = {
        name: asked - number
        for name, number in amounts.items()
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
