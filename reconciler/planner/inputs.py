"""A job's `inputs`: what each looks like now, and whether an attempt ran on the same.

A stamp is an input's size, its modification time and its path. A folder has the number of its files and a digest of
their stamps in place of the first two, and a missing input has only the path.
"""

from collections.abc import Iterable, Mapping

from reconciler.model.attempt import Attempt
from reconciler.model.job import Job
from reconciler.model.layout import Layout
from reconciler.model.ledger import Ledger

_MISSING = "- -"
_VANISHED = _MISSING, "0-files "
"""A purge leaves a folder, and takes its files."""


def paths(jobs: Iterable[Job], layout: Layout) -> set[str]:
    """An empty one, as of a sample that has no second file, is no input."""
    return {_absolute(path, layout) for job in jobs if job.inputs for path in job.inputs.values() if path}


def stamped(job: Job, layout: Layout, found: Mapping[str, str] | None) -> Job:
    """`found` has the size and time of each path that is there. Without it, every input is taken to be there."""
    if not job.inputs:
        return job
    stamps = {}
    for name, written in job.inputs.items():
        path = written and _absolute(written, layout)
        stamps[name] = f"{found.get(path, _MISSING) if path and found is not None else '0 0'} {path}"
    return job._replace(stamps=stamps)


def path_in(stamp: str) -> str:
    return stamp.split(" ", 2)[-1]


def missing(job: Job) -> str:
    """Why the job cannot start for want of an input, if so."""
    absent = (name for name, stamp in job.stamps.items() if stamp.startswith(_MISSING))
    return next((f"its input {name} is not there: {path_in(job.stamps[name])}" for name in absent), "")


def changed(job: Job, attempt: Attempt) -> list[str]:
    """The inputs that are not what the attempt had. One that has only vanished, as into an archive, is no edit."""
    if job.stamps == attempt.inputs:
        return []
    return [
        name
        for name, stamp in job.stamps.items()
        if (before := attempt.inputs.get(name, stamp)) != stamp
        and not (stamp.startswith(_VANISHED) and path_in(stamp) == path_in(before))
    ]


def as_read(job: Job, attempt: Attempt) -> dict[str, str]:
    """The job's stamps, with the attempt's for each input whose path is the same."""
    read = {path_in(stamp): stamp for stamp in attempt.inputs.values()}
    return {name: read.get(path_in(stamp), stamp) for name, stamp in job.stamps.items()}


def with_baselines(ledger: Ledger, jobs: Mapping[str, Job]) -> Ledger:
    """An attempt from before an input was declared is taken to have run on what was first seen of it."""
    if not any(job.stamps for job in jobs.values()):
        return ledger
    amended: list[Attempt] = []
    for (name, _), history in ledger.attempts.items():
        if not ((job := jobs.get(name)) and job.stamps):
            continue
        if all(attempt.inputs.keys() == job.stamps.keys() for attempt in history):
            continue
        later = {name: stamp for name, stamp in job.stamps.items() if not stamp.startswith(_VANISHED)}
        for attempt in reversed(history):
            later = later | dict(attempt.inputs)
            if len(later) > len(attempt.inputs):
                amended.append(attempt._replace(inputs=later))
    return ledger.put(amended) if amended else ledger


def _absolute(path: str, layout: Layout) -> str:
    return path if path[0] == "/" else layout.absolute(path)
