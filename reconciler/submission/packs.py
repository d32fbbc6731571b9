"""Shares a pass's drafts out among packs, and keeps each pack together from then on."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from reconciler.model.actions import Submit
from reconciler.model.attempt import Attempt, Ticket
from reconciler.planner.packs import kind_of
from reconciler.submission.arrays import Placed


def arrays_of(submissions: Iterable[Submit], array_limit: int) -> Iterator[list[Placed]]:
    """Those that are to share a token. A lone point is left out, unless no array could carry it."""
    kinds: dict[object, list[Submit]] = defaultdict(list)
    for submit in submissions:
        kinds[kind_of(submit.draft, submit.awaits)].append(submit)
    for alike in kinds.values():
        most = alike[0].draft.pack_size * array_limit
        for start in range(0, len(alike), most):
            some = alike[start : start + most]
            if len(some) > 1 or (some[0].draft.task or 0) >= array_limit:
                yield [_at(slot, each, len(some)) for slot, each in enumerate(some)]


def _at(slot: int, submit: Submit, count: int) -> Placed:
    return Placed(submit, slot, min(submit.draft.pack_size, count), min(submit.draft.lanes, count))


def as_sent(submissions: Iterable[Submit]) -> list[list[Submit]]:
    """What each Slurm job, or each task of an array, is to run."""
    jobs: list[list[Submit]] = []
    by_carrier: dict[Ticket, list[Submit]] = {}
    for submit in submissions:
        if not submit.draft.pack_size:
            jobs.append([submit])
        elif pack := by_carrier.get(submit.draft.carrier):
            pack.append(submit)
        else:
            jobs.append(by_carrier.setdefault(submit.draft.carrier, [submit]))
    return jobs


def halves(attempts: Sequence[Attempt]) -> tuple[Sequence[Attempt], Sequence[Attempt]]:
    """With no pack cut in two."""
    sizes = [len(list(points)) for _, points in groupby(attempts, key=lambda attempt: attempt.carrier)]
    half = sum(sizes[: len(sizes) // 2])
    return attempts[:half], attempts[half:]
