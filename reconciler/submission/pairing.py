"""Gives the points that `each` ties together one slot, so that a whole array can wait with `aftercorr`.

A sample with two lanes then has its slot in two arrays, and the job that merges them waits for that slot of both.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from reconciler.model.actions import Awaited, Submit
from reconciler.model.attempt import Attempt, Member


def shared_slots(points: Sequence[Submit], current: Mapping[Member, Attempt]) -> dict[Member, int]:
    """For those of the points that have a use for one. It may be above what an array can hold."""
    if not any(each.awaits for each in points):
        return {}
    submissions = {each.member: each for each in points}
    sizes = Counter(each.job.manifest for each in points)
    families, slots = _families(points, sizes), dict[Member, int]()
    for family in families:
        new = [submissions[member] for member in family if member in submissions]
        # Each point of one manifest takes another array. If that is worse, each family has its own call of sbatch.
        if max(Counter(each.job.manifest for each in new).values()) > len(families):
            continue
        queued = (current[member].slurm_slot for member in family if member not in submissions)
        coarsest = min(new, key=lambda each: (sizes[each.job.manifest], each.job.manifest))
        slot = next((slot for slot in queued if slot is not None), coarsest.job.ordinal)
        slots |= dict.fromkeys((each.member for each in new), slot)
    return slots


def _families(points: Sequence[Submit], sizes: Mapping[str, int]) -> list[list[Member]]:
    """The sets of members that are tied together. What all the points of a manifest wait for ties none."""
    waiting: dict[tuple[Awaited, str], list[Member]] = defaultdict(list)
    for point in points:
        for awaited in point.awaits:
            waiting[awaited, point.job.manifest].append(point.member)
    ties: dict[Member, list[Member]] = defaultdict(list)
    for (awaited, manifest), members in waiting.items():
        if len(members) < sizes[manifest] and not awaited.allow_failed:
            for member in (*members[1:], *awaited.members):
                ties[member].append(members[0])
                ties[members[0]].append(member)
    return list(_connected(ties))


def _connected(ties: Mapping[Member, Sequence[Member]]) -> Iterator[list[Member]]:
    seen: set[Member] = set()
    for first in ties:
        if first not in seen:
            family = [first]
            seen.add(first)
            for member in family:
                family += (new := [each for each in dict.fromkeys(ties[member]) if each not in seen])
                seen.update(new)
            yield family
