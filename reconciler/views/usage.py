"""What jobs used against what they asked for, as the document that `usage` prints, and as text."""

from collections.abc import Callable, Iterator
from typing import Literal, TypedDict

from reconciler.views.amounts import duration, size
from reconciler.views.lines import Line

HEADINGS = ("JOB", "MEMORY", "TIME", "CPU", "SUGGESTION")


class Savings(TypedDict):
    """On one run of every member. What would cost more is negative."""

    mem_gib_hours: float
    """Of memory that is held while they run."""
    cpu_hours: float
    gpu_hours: float
    """Asked for, up to the time limit."""


class JobUsage(TypedDict):
    """Of a job, or of the points and indices of a manifest that ask for the same. Memory is in MiB a node."""

    name: str
    manifest: str
    cluster: str
    members: int
    succeeded: int
    """The figures are of these."""
    source: Literal["accounting", "wrapper"] | None
    peak_mem: int | None
    median_mem: int | None
    mem: int | None
    seconds: int | None
    """Of the longest."""
    median_seconds: int | None
    time: int | None
    cpu_seconds: float | None
    """Of the member that used most."""
    cpus: int
    cpu_share: float | None
    """How much of their CPUs' time they used."""
    suggest: dict[str, str]
    """Keys of the manifest."""
    saves: Savings
    notes: list[str]
    written: str | None
    """The file that `--write` changed."""


class UsageDocument(TypedDict):
    version: int
    jobs: list[JobUsage]
    unreachable: dict[str, str]


def rows(document: UsageDocument) -> list[tuple[str, tuple[str, ...]]]:
    return [("", _cells(job)) for job in document["jobs"]]


def summary(document: UsageDocument, wrote: bool) -> Iterator[Line]:
    jobs = document["jobs"]
    if not any(job["suggest"] for job in jobs):
        yield Line("Nothing to suggest.", "summary")
        return
    amounts = {
        "GiB-hours of memory held": sum(job["saves"]["mem_gib_hours"] for job in jobs),
        "GPU-hours asked for": sum(job["saves"]["gpu_hours"] for job in jobs),
        "CPU-hours asked for": sum(job["saves"]["cpu_hours"] for job in jobs),
    }
    for verb, sign in (("saves", 1), ("adds", -1)):
        if some := [f"{_number(sign * amount)} {unit}" for unit, amount in amounts.items() if sign * amount > 0]:
            yield Line(f"On each run of these jobs, that {verb} {' and '.join(some)}.", "summary")
    if files := sorted({job["written"] for job in jobs if job["written"]}):
        yield Line(f"Changed {', '.join(files)}. `reconciler plan` shows what follows.")
    elif not wrote:
        yield Line("--write puts the suggestions into the manifests.", "note")


def _cells(job: JobUsage) -> tuple[str, ...]:
    is_many = job["succeeded"] > 1
    suggested = ", ".join(f"{key}: {value}" for key, value in job["suggest"].items())
    return (
        job["name"] + f" ({job['succeeded']:,} of {job['members']:,})" * (job["members"] > 1),
        _against(job["median_mem"] if is_many else None, job["peak_mem"], job["mem"], lambda mib: size(mib << 20)),
        _against(job["median_seconds"] if is_many else None, job["seconds"], job["time"], duration),
        "" if job["cpu_share"] is None else f"{job['cpu_share']:.0%} of {job['cpus']}",
        "; ".join(filter(None, [suggested, *job["notes"]])),
    )


def _against(median: int | None, most: int | None, asked: int | None, words: Callable[[int], str]) -> str:
    if most is None:
        return ""
    used = words(most) if median is None else f"median {words(median)}, max {words(most)}"
    return f"{used} of {words(asked)}" if asked else used


def _number(amount: float) -> str:
    return f"{amount:.2g}" if amount < 10 else f"{amount:,.0f}"
