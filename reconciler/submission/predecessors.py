"""The live jobs that an attempt must not run beside."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from reconciler.model.ledger import Attempt, Member
from reconciler.model.observation import Row
from reconciler.model.plan import Plan
from reconciler.slurm.dependency import Term
from reconciler.slurm.states import NEVER_SATISFIED, is_held, phase
from reconciler.slurm.submit import THROTTLE


class Predecessors:
    def __init__(self, plan: Plan) -> None:
        self._live, self._submissions = plan.live, plan.submissions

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

    def under_throttle(self, attempts: Sequence[Attempt], current: Mapping[Member, Attempt]) -> Iterator[Term]:
        """Slurm throttles each submission by itself, so indices that would run beside too many others wait for them.

        Not for an array with a task that is held or blocked: that could be for ever.
        """
        job, throttle = attempts[0].job, int(attempts[0].options.get(THROTTLE, 0))
        if not throttle:
            return
        sent = {attempt.member for attempt in attempts}
        others = [row for member in self._live.keys() - sent if member[0] == job for _, row in self._live[member]]
        just_sent = (current[each.member] for each in self._submissions if each.member[0] == job)
        others += [Row(each.slurm_id, each.slot, "PENDING") for each in just_sent if each.slurm_id]
        if len(others) + len(attempts) > throttle:
            stuck = {row.slurm_id for row in others if is_held(row) or row.reason == NEVER_SATISFIED}
            yield from (Term("afterany", slurm_id) for slurm_id in sorted({row.slurm_id for row in others} - stuck))

    @cached_property
    def _arrays(self) -> dict[str, dict[str, None]]:
        """The ids of each array's live indices, in order."""
        arrays: dict[str, dict[str, None]] = defaultdict(dict)
        for (job, task), live in self._live.items():
            if task is not None:
                arrays[job] |= dict.fromkeys(row.slurm_id for _, row in live)
        return arrays
