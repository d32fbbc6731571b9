"""The live jobs that an attempt must not run beside."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from reconciler.model.attempt import Attempt
from reconciler.model.plan import Plan
from reconciler.slurm.dependency import Term
from reconciler.slurm.states import phase


class Predecessors:
    def __init__(self, plan: Plan) -> None:
        self._live = plan.live

    def of(self, attempt: Attempt) -> Iterator[Term]:
        """Of an array, the queued ones are left out for brevity, and a pack would outlast its point.

        The wrapper retires both, and waits for their work to end, before it starts any.
        """
        for earlier, row in self._live.get(attempt.member, ()):
            must_end = attempt.slot is None or earlier.adopted or phase(row.state) != "queued"
            if must_end and earlier.token != attempt.token and not earlier.pack_size:
                yield Term("afterany", row.slurm_id, row.slot)
        # A job that has become an array, or is one no more.
        if attempt.task is None:
            yield from (Term("afterany", slurm_id) for slurm_id in self._arrays.get(attempt.job, ()))
        else:
            yield from (Term("afterany", row.slurm_id, row.slot) for _, row in self._live.get((attempt.job, None), ()))

    @cached_property
    def _arrays(self) -> dict[str, dict[str, None]]:
        """The ids of each array's live indices, in order."""
        arrays: dict[str, dict[str, None]] = defaultdict(dict)
        for (job, task), live in self._live.items():
            if task is not None:
                arrays[job] |= dict.fromkeys(row.slurm_id for _, row in live)
        return arrays
