"""Holds a manifest to its `max_parallel`, and an array to its `%N`, across all their Slurm jobs.

Slurm throttles each submission by itself. So one that could run beside too many others is made to wait for them.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from reconciler.model.attempt import Attempt
from reconciler.model.plan import Plan
from reconciler.planner.dependencies import combine
from reconciler.slurm.dependency import Term
from reconciler.slurm.pending import NEVER_SATISFIED
from reconciler.slurm.states import is_held
from reconciler.slurm.submit import THROTTLE
from reconciler.submission.batches import Batch

_OVERLAP = 100
"""Older jobs than so many beyond the limit are not named, since the newer ones wait for them."""


class _Limit(NamedTuple):
    manifest: str
    job: str
    """Empty for all of the manifest."""
    most: int

    def covers(self, attempt: Attempt) -> bool:
        return attempt.manifest == self.manifest and self.job in ("", attempt.job)


def in_turns(batches: Iterable[Batch]) -> list[list[Batch]]:
    """The batches of one turn may run side by side. Those of the next must know their ids."""
    turns: dict[int, list[Batch]] = defaultdict(list)
    last: dict[str, int] = {}
    loads = Counter[tuple[int, _Limit]]()
    for batch in batches:
        limits, turn = _limits(batch), 0
        if limits:
            turn, load = last.get(limits[0].manifest, 0), _load(batch.attempts)
            turn += any(loads[turn, each] and loads[turn, each] + load > each.most for each in limits)
            last[limits[0].manifest] = turn
            loads.update({(turn, each): load for each in limits})
        turns[turn].append(batch)
    return [turns[turn] for turn in sorted(turns)]


def held_to_limits(turn: Sequence[Batch], plan: Plan, sent: Sequence[Attempt]) -> list[Batch]:
    """`sent` are the attempts that this pass has handed to Slurm so far."""
    limits = {limit for batch in turn for limit in _limits(batch)}
    attempts = [attempt for batch in turn for attempt in batch.attempts] if limits else []
    ahead = {limit: list(_ahead(limit, list(filter(limit.covers, attempts)), plan, sent)) for limit in limits}
    return [behind(batch, [job for limit in _limits(batch) for job in ahead[limit]]) for batch in turn]


def behind(batch: Batch, slurm_ids: Sequence[str]) -> Batch:
    """A batch that has no limit waits for nothing."""
    if not (slurm_ids and THROTTLE in batch.options):
        return batch
    terms = (Term("afterany", slurm_id) for slurm_id in dict.fromkeys(slurm_ids))
    return batch._replace(options={**batch.options, "dependency": combine(batch.options.get("dependency", ""), terms)})


def _ahead(limit: _Limit, attempts: Sequence[Attempt], plan: Plan, sent: Sequence[Attempt]) -> Iterator[str]:
    """No job with a task that is held or blocked is waited for: that could be for ever."""
    replaced = {attempt.member for attempt in attempts}
    live = [pair for member, pairs in plan.live.items() if member not in replaced for pair in pairs]
    others = [each for each in (*(attempt for attempt, _ in live), *sent) if limit.covers(each)]
    if _load(others) + _load(attempts) > limit.most:
        stuck = {row.slurm_id for _, row in live if is_held(row) or row.reason == NEVER_SATISFIED}
        yield from sorted({each.slurm_id for each in others} - stuck - {""}, key=int)[-limit.most - _OVERLAP :]


def _limits(batch: Batch) -> list[_Limit]:
    first = batch.attempts[0]
    limits = ("", first.max_parallel), (first.job, int(first.options.get(THROTTLE, 0)))
    return [_Limit(first.manifest, job, most) for job, most in limits if most]


def _load(attempts: Iterable[Attempt]) -> int:
    """How many of them would run at once, if nothing held them back."""
    points = Counter((each.carrier, each.lanes or 1) for each in attempts)
    return sum(min(count, lanes) for (_, lanes), count in points.items())
