"""Runs of the same declared work that must not stand for each other: their inputs or tracked files differ, or
one was ordered anew.

Each gets a fingerprint of its own, which ends in the declared one, so its results lie apart and its dependents follow.
The ledger alone says which edition is in force, and so turning `track_files` on or off runs nothing by itself.
"""

import hashlib
from collections.abc import Iterator

from reconciler.model.attempt import Attempt
from reconciler.model.job import Job, fingerprint
from reconciler.planner import inputs
from reconciler.planner.history import History

_DECLARED = 16
"""The length of a declared fingerprint."""


def in_force(job: Job, history: History) -> Job:
    """The edition that stands now if it will do, or else the last that succeeded and will, or else a first one."""
    tracked = job.files.digest if job.handling.track_files else ""
    if not (tracked or job.stamps or _has_other_work(job, history)):
        return job
    for attempt in _candidates(job, history):
        if is_edition_of(job, attempt) and tracked in ("", attempt.files):
            if job.stamps and inputs.changed(job, attempt):
                continue
            if attempt.fingerprint == job.fingerprint:
                return job
            return job._replace(fingerprint=attempt.fingerprint, former_point=attempt.point)
    mark = tracked + "".join(f"\n{name} {stamp}" for name, stamp in sorted(job.stamps.items()))
    return _edition(job, mark) if mark else job


def another(job: Job, history: History) -> Job:
    """The same for every pass, until one has submitted it."""
    return _edition(job, next(each.token for each in reversed(history.attempts) if not each.is_void))


def is_edition_of(job: Job, attempt: Attempt) -> bool:
    declared = attempt.fingerprint[-_DECLARED:]
    if declared == job.fingerprint[-_DECLARED:]:
        return True
    if not (job.row and attempt.point) or declared != fingerprint(job.meaning, attempt.point):
        return False
    then = {column.casefold(): value for column, value in attempt.point.items()}
    return all(then.get(column.casefold()) == job.row[column] for column in (*job.point, *job.reads))


def _has_other_work(job: Job, history: History) -> bool:
    attempts = history.attempts
    if len(attempts) == 1:  # As for most members.
        return attempts[0].fingerprint != job.fingerprint
    return any(each.fingerprint != job.fingerprint for each in attempts)


def _candidates(job: Job, history: History) -> Iterator[Attempt]:
    yield from history.reinstated()
    successes = [each for each in reversed(history.attempts) if each.has_succeeded]
    if current := history.current:
        if successes and not (current.is_open or current.has_succeeded or current.files == job.files.digest):
            # It would run again with the declared files, which may have succeeded already.
            yield from (each for each in successes if each.files == job.files.digest and not history.is_voided(each))
        yield current
    yield from successes


def _edition(job: Job, mark: str) -> Job:
    declared = job.fingerprint[-_DECLARED:]
    return job._replace(fingerprint=hashlib.sha256(f"{declared} {mark}".encode()).hexdigest()[:16] + declared)
