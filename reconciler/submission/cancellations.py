"""The jobs to end, gathered into as few requests to Slurm as will do."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from reconciler.model.actions import Ending
from reconciler.model.attempt import Attempt, Ticket
from reconciler.model.observation import Row
from reconciler.model.plan import Plan
from reconciler.model.submission import Target


def targets(endings: Iterable[Ending]) -> list[Target]:
    """Dependents come first: cancelling a job could release one that waits for any end of it."""
    jobs: dict[tuple[int, str], list[Row]] = defaultdict(list)
    for row in filter(None, (ending.row for ending in endings)):
        jobs[int(row.slurm_id), row.peer].append(row)
    return [Target.of(jobs[job]) for job in sorted(jobs, reverse=True)]


def of_points(endings: Iterable[Ending]) -> list[Ending]:
    """Those that take a point out of its pack. That of a twin is about the whole of another."""
    return [each for each in endings if each.attempt.pack_size and each.stop and each.row]


def for_slurm(endings: Sequence[Ending], plan: Plan, earlier: Sequence[Ending]) -> list[Ending]:
    """A pack is ended with its last point. If any was only withdrawn, now or `earlier`, one that runs is left.

    Its twins' points count as its own, since it may have claimed one of them by now.
    """
    if not (points := of_points(endings)):
        return list(endings)
    dropped = [*points, *earlier]
    in_use = {point.carrier for point in other_points(plan, {each.attempt.ticket for each in dropped})}
    spared = {each.attempt.slurm_ref for each in dropped if each.only_if_queued}
    last = (each for each in points if each.attempt.carrier not in in_use)
    return [
        *(each for each in endings if not of_points([each])),
        *(each._replace(stop="withdrawn") if each.attempt.slurm_ref in spared else each for each in last),
    ]


def other_points(plan: Plan, but: set[Ticket]) -> list[Attempt]:
    """Those that are in a pack in the queue."""
    points = (attempt for live in plan.live.values() for attempt, _ in live if attempt.pack_size)
    return [point for point in points if point.ticket not in but]
