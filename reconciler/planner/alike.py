"""Neighbours in a queued sweep differ only in name. If the first is left alone, the others follow it.

Members are compared in all their fields but the few that name them, so a new field tells them apart by itself.
"""

from collections.abc import Iterable, Mapping, Sequence

from reconciler.model.attempt import Attempt, Member, Ticket
from reconciler.model.job import Job, Work
from reconciler.model.observation import Row
from reconciler.model.tuples import all_but
from reconciler.planner.history import History

_OF_JOB = all_but(Job, "name", "work", "fingerprint", "point", "ordinal")
_OF_WORK = all_but(Work, "run")
_OF_ATTEMPT = all_but(Attempt, "job", "task", "slot", "home", "version", "fingerprint")
_OF_ROW = all_but(Row, "slot")


Follower = tuple[Member, Job, Attempt, Row]


def may_follow(histories: Iterable[History], twins: Mapping[Ticket, Sequence[Row]], max_active: int | None) -> bool:
    """Not while places in the queue are shared out, or twins are to be ended: then each member counts."""
    if max_active is not None or twins:
        return False
    return not any(each.successor and each.successor.setback == "limit" for each in histories)


def traits_of(job: Job, history: History) -> tuple[object, ...] | None:
    """What neighbours must share. None unless the member's only attempt is pending, and is of the declared work."""
    if len(history.attempts) != 1 or not history.live or history.successor:
        return None
    attempt, row = history.live[0]
    if row.state != "PENDING" or not job.fingerprint == attempt.fingerprint == attempt.version:
        return None
    return _OF_JOB(job), _OF_WORK(job.work), _OF_ATTEMPT(attempt), _OF_ROW(row)


def is_self_contained(job: Job, attempt: Attempt) -> bool:
    """Whether a pass that leaves it alone has no dependency, environment, pack or order of it to see to."""
    has_ties = job.needs or job.packages or attempt.packages or attempt.pack_size
    return not (has_ties or attempt.stop or attempt.outcome or attempt.ordered or attempt.ordered_start)
