"""Moves a point's attempts to its short name, once its table has a `key`."""

from collections.abc import Mapping
from dataclasses import replace

from reconciler.model import spec
from reconciler.model.attempt import Attempt, Member
from reconciler.model.job import Job
from reconciler.model.ledger import Ledger


def follow(ledger: Ledger, jobs: Mapping[str, Job]) -> Ledger:
    """Each attempt keeps its fingerprint and its folders, and notes the row that those were made from."""
    keys = {job.manifest: tuple(job.point) for job in jobs.values() if job.row}
    if not keys:
        return ledger
    strays = [each for (name, _), each in ledger.attempts.items() if name not in jobs and each[-1].manifest in keys]
    if not strays:
        return ledger
    by_key = {(job.manifest, *job.point.values()): job for job in jobs.values() if job.row}
    attempts = dict(ledger.attempts)
    # A sheet that was saved again has left several names for one key. The newest is the one that stood for it.
    for history in sorted(strays, key=lambda history: history[-1].created, reverse=True):
        last, row = history[-1], spec.point_of(history[-1])
        folded = {column.casefold(): value for column, value in row.items()}
        job = by_key.get((last.manifest, *(folded.get(key.casefold(), "") for key in keys[last.manifest])))
        if job and _is_heir(own := attempts.get((job.name, last.task), ()), last, ledger):
            heir: Member = job.name, last.task
            moved = (each._replace(job=job.name, point=each.point or row) for each in attempts.pop(last.member))
            attempts[heir] = (*moved, *own)
    return replace(ledger, attempts=attempts)


def former_name(attempt: Attempt) -> str:
    """The name under which the archive may have the attempt's past."""
    pairs = ",".join(f"{column}={value}" for column, value in attempt.point.items())
    return pairs and f"{attempt.manifest}.{pairs}"


def _is_heir(own: tuple[Attempt, ...], stray: Attempt, ledger: Ledger) -> bool:
    """A point that has attempts of its own takes only its own past, as that comes back from the archive."""
    return not own or (stray.ticket in ledger.recalled and any(former_name(each) == stray.job for each in own))
