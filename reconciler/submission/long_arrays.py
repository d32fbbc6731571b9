"""Cuts an array whose list of indices is longer than Slurm takes into pieces that fit."""

from bisect import bisect_right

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


def _length(batch: Batch) -> int:
    return len(batch.complete_options().get("array", ""))
