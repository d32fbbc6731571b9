"""Turns the members that a job waits for into a Slurm dependency, and tells when the one in force falls short."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

from reconciler.model.actions import Awaited
from reconciler.model.attempt import Attempt, Member
from reconciler.model.observation import Row
from reconciler.planner.needs import Upstream
from reconciler.slurm import dependency
from reconciler.slurm.dependency import Term
from reconciler.slurm.pending import NEVER_SATISFIED

MAX_TERMS = 5000
"""A longer dependency would not fit in one argument. The job then waits here until enough of the others end."""


class Dependencies:
    """`current` has the attempt that stands for each member. `ending` are ids that this pass is about to cancel."""

    def __init__(self, current: Mapping[Member, Attempt], ending: Collection[str] = ()) -> None:
        self._current, self._ending = current, ending
        self._shared: dict[Awaited, list[Term] | None] = {}
        self._queued: dict[Awaited, set[Term]] = {}

    def terms(self, awaits: Sequence[Awaited], slot: int | None = None) -> list[Term] | None:
        """None if some awaited member has no id yet. Given a `slot`, tasks that pair up with it use `aftercorr`."""
        terms: list[Term] = []
        for awaited in awaits:
            if awaited not in self._shared:
                self._shared[awaited] = self._terms(awaited)
            if (some := self._shared[awaited]) is None:
                return None
            terms += self._paired(awaited, slot) or some
        terms = list(dict.fromkeys(terms)) if len(awaits) > 1 else terms
        return terms if len(terms) <= MAX_TERMS else None

    def _paired(self, awaited: Awaited, slot: int | None) -> list[Term]:
        parents = map(self._current.__getitem__, awaited.members)
        if slot is None or awaited.allow_failed or any(parent.slurm_slot != slot for parent in parents):
            return []
        return list({Term("aftercorr", self._current[member].slurm_id): None for member in awaited.members})

    def falls_short(self, upstream: Upstream, row: Row, own: str) -> bool:
        """Whether a queued job could start too early, or never. `own` is a dependency that its manifest sets."""
        if upstream.failed or upstream.absent or not (upstream.awaits or row.dependency):
            return False
        shown = dependency.read(row.dependency)
        theirs = {term.slurm_id for term in dependency.read(own)}
        if any(
            term.slurm_id in self._ending or (failed and term.slurm_id not in theirs) for term, failed in shown.items()
        ):
            return True
        if row.reason == NEVER_SATISFIED and not own:
            return True
        for excused in upstream.excused:
            if self._blocked(excused).intersection(shown).difference(self.terms(upstream.awaits) or ()):
                return True
        return not self._covers(shown, upstream.awaits, row.slot)

    def _covers(self, shown: Collection[Term], awaits: Sequence[Awaited], slot: int | None) -> bool:
        if (wanted := self.terms(awaits)) is None:
            return all(self._current[member].slurm_id for awaited in awaits for member in awaited.members)

        def covered(term: Term) -> bool:
            paired = term.kind == "afterok" and term.slot == slot and Term("aftercorr", term.slurm_id) in shown
            return paired or term in shown or term._replace(slot=None) in shown

        return all(map(covered, wanted)) or all(map(covered, self._each(awaits)))

    def _blocked(self, excused: Awaited) -> set[Term]:
        """The terms that would wait for ever: a blocked member has ended to us, but it is queued to Slurm."""
        if excused not in self._queued:
            attempts = filter(None, map(self._current.get, excused.members))
            queued = [attempt for attempt in attempts if attempt.phase == "submitted"]
            self._queued[excused] = {_term(excused, each, whole) for each in queued for whole in (False, True)}
        return self._queued[excused]

    def _each(self, awaits: Iterable[Awaited]) -> Iterable[Term]:
        for awaited in awaits:
            for member in awaited.members:
                yield _term(awaited, self._current[member], whole=False)

    def _terms(self, awaited: Awaited) -> list[Term] | None:
        """An array is named whole only if all of it is awaited: one task that ended badly would fail the whole."""
        attempts = [self._current[member] for member in awaited.members]
        if not all(attempt.slurm_id for attempt in attempts):
            return None
        awaited_under = Counter(attempt.slurm_id for attempt in attempts)
        terms = (_term(awaited, each, whole=awaited_under[each.slurm_id] == each.width) for each in attempts)
        return list(dict.fromkeys(terms))


def _term(awaited: Awaited, attempt: Attempt, whole: bool) -> Term:
    """A pack may end before a point has had its turn. So only its success will do, and else a pass must look."""
    kind = "afterany" if awaited.allow_failed and not attempt.pack_size else "afterok"
    return Term(kind, attempt.slurm_id, None if whole else attempt.slurm_slot)


def combine(own: str, terms: Iterable[Term]) -> str:
    return ",".join(filter(None, [own, dependency.write(terms)]))
