"""Cuts an array whose list of indices is longer than Slurm takes into pieces that fit."""

from bisect import bisect_right

from reconciler.planner.dependencies import combine
from reconciler.slurm.dependency import Term
from reconciler.slurm.submit import THROTTLE
from reconciler.submission.batches import Batch

_LONGEST_LIST = 4000
"""Characters. Slurm takes 4,096, of which a throttle needs some."""


def split(batch: Batch) -> tuple[Batch, Batch | None]:
    """As much as fits in one call of sbatch, and the rest."""
    if _length(batch) <= _LONGEST_LIST:
        return batch, None
    attempts = sorted(batch.attempts, key=lambda attempt: attempt.slot or 0)

    def first(count: int) -> Batch:
        return batch._replace(attempts=attempts[:count])

    count = bisect_right(range(1, len(attempts)), _LONGEST_LIST, key=lambda count: _length(first(count)))
    return first(count), batch._replace(attempts=attempts[count:])


def following(rest: Batch, slurm_id: str) -> Batch:
    """Slurm throttles each piece by itself, so a throttled one waits for the piece before it."""
    if THROTTLE not in rest.options:
        return rest
    dependency = combine(rest.options.get("dependency", ""), [Term("afterany", slurm_id)])
    return rest._replace(options={**rest.options, "dependency": dependency})


def _length(batch: Batch) -> int:
    return len(batch.complete_options().get("array", ""))
