"""Shares a pass's drafts out among packs, and keeps each pack together from then on."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from reconciler.model.actions import Submit
from reconciler.model.attempt import Attempt
from reconciler.planner.packs import kind_of


def arrays_of(submissions: Iterable[Submit], array_limit: int) -> Iterator[list[Submit]]:
    """Those that are to share a token, each with its slot. A lone point is left out, unless no array could carry it."""
    kinds: dict[object, list[Submit]] = defaultdict(list)
    for submit in submissions:
        kinds[kind_of(submit.draft, submit.awaits)].append(submit)
    for alike in kinds.values():
        most = alike[0].draft.pack_size * array_limit
        for start in range(0, len(alike), most):
            some = alike[start : start + most]
            if len(some) > 1 or (some[0].draft.task or 0) >= array_limit:
                yield [each._replace(draft=_at(slot, each.draft, len(some))) for slot, each in enumerate(some)]


def _at(slot: int, draft: Attempt, count: int) -> Attempt:
    return draft._replace(slot=slot, pack_size=min(draft.pack_size, count), lanes=min(draft.lanes, count))


def as_sent(submissions: Iterable[Submit]) -> list[list[Submit]]:
    """What each Slurm job, or each task of an array, is to run."""
    jobs: dict[object, list[Submit]] = defaultdict(list)
    for submit in submissions:
        jobs[submit.draft.carrier if submit.draft.pack_size else submit.member].append(submit)
    return list(jobs.values())


def halves(attempts: Sequence[Attempt]) -> tuple[Sequence[Attempt], Sequence[Attempt]]:
    """With no pack cut in two."""
    sizes = [len(list(points)) for _, points in groupby(attempts, key=lambda attempt: attempt.carrier)]
    half = sum(sizes[: len(sizes) // 2])
    return attempts[:half], attempts[half:]
