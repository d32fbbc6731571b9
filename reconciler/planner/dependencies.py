"""Turns the members that a job waits for into a Slurm dependency, and tells when the one in force falls short."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from reconciler.model.ledger import Attempt, Member
from reconciler.model.observation import Row
from reconciler.model.plan import Awaited
from reconciler.slurm import dependency
from reconciler.slurm.dependency import Term
from reconciler.slurm.states import NEVER_SATISFIED

MAX_TERMS = 5000
"""A longer dependency would not fit in one argument. The job then waits here until enough of the others end."""


class Dependencies:
    """`current` must hold an awaited member's final attempt of this pass before anyone asks about it."""

    def __init__(self, current: Mapping[Member, Attempt]) -> None:
        self._current = current
        self._shared: dict[int, tuple[Awaited, list[Term] | None]] = {}

    def terms(self, awaits: Sequence[Awaited], slot: int | None = None) -> list[Term] | None:
        """None if some awaited member has no id yet. Given a `slot`, tasks that pair up with it use `aftercorr`."""
        terms: list[Term] = []
        for awaited in awaits:
            if id(awaited) not in self._shared:
                self._shared[id(awaited)] = awaited, self._terms(awaited)
            if (some := self._shared[id(awaited)][1]) is None:
                return None
            if slot is not None and len(awaited.members) == 1 and not awaited.allow_failed:
                parent = self._current[awaited.members[0]]
                some = [Term("aftercorr", parent.slurm_id)] if parent.slot == slot else some
            terms += some
        return terms if len(terms) <= MAX_TERMS else None

    def falls_short(self, awaits: Sequence[Awaited], row: Row, own: str) -> bool:
        """Whether a queued job could start too early, or never. `own` is a dependency that its manifest sets."""
        if not (awaits or row.dependency):
            return False
        shown = dependency.read(row.dependency)
        theirs = {term.slurm_id for term in dependency.read(own)}
        if any(failed and term.slurm_id not in theirs for term, failed in shown.items()):
            return True
        if row.reason == NEVER_SATISFIED and not own:
            return True
        if (wanted := self.terms(awaits)) is None:
            return any(not self._current[member].slurm_id for awaited in awaits for member in awaited.members)

        def covered(term: Term) -> bool:
            paired = term.kind == "afterok" and Term("aftercorr", term.slurm_id) in shown
            return term in shown or term._replace(slot=None) in shown or (paired and term.slot == row.slot)

        return not all(map(covered, wanted)) and not all(map(covered, self._each(awaits)))

    def _each(self, awaits: Iterable[Awaited]) -> Iterable[Term]:
        for awaited in awaits:
            for member in awaited.members:
                yield Term(_kind(awaited), self._current[member].slurm_id, self._current[member].slot)

    def _terms(self, awaited: Awaited) -> list[Term] | None:
        """An array is named whole only if all of it is awaited: one task that ended badly would fail the whole."""
        attempts = [self._current[member] for member in awaited.members]
        if not all(attempt.slurm_id for attempt in attempts):
            return None
        awaited_under = Counter(attempt.slurm_id for attempt in attempts)
        terms = (
            Term(_kind(awaited), each.slurm_id, None if awaited_under[each.slurm_id] == each.width else each.slot)
            for each in attempts
        )
        return list(dict.fromkeys(terms))


def _kind(awaited: Awaited) -> str:
    return "afterany" if awaited.allow_failed else "afterok"


def combine(own: str, terms: Iterable[Term]) -> str:
    return ",".join(filter(None, [own, dependency.write(terms)]))
