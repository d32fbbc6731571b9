"""One pass's hold on the ledger: its first write must win, and its later ones give way."""

from dataclasses import replace

from reconciler.engine.observe import LEASE, Observation
from reconciler.engine.ports import LedgerStore
from reconciler.errors import Temporary
from reconciler.model.attempt import Attempt, Ticket
from reconciler.model.ledger import Ledger
from reconciler.model.plan import Execution, Plan
from reconciler.planner.events import keeping_marks
from reconciler.planner.upkeep import archive
from reconciler.submission.record import merge_receipts


class Overtaken(Temporary):
    """Another pass wrote the ledger after we read it, so our plan may be stale."""

    def __init__(self) -> None:
        super().__init__("Another pass is at work on this project.", "Try again once it has finished.")
        self.done: Execution | None = None
        """What our pass had done by then."""


class Busy(Overtaken):
    """Another pass seems to be submitting, so ours did not begin."""


class Journal:
    def __init__(self, store: LedgerStore, observation: Observation) -> None:
        self._store, self._observation = store, observation
        self._survey = observation.findings.survey
        self.ledger = observation.stored

    @property
    def has_won(self) -> bool:
        """Whether a swap has shown that the ledger which we read was the newest."""
        return self.ledger is not self._observation.stored

    def begin(self, plan: Plan, commit: str) -> None:
        """Puts the plan on record. A pass that has learned nothing and will do nothing writes nothing."""
        ledger, archived = archive(replace(plan.ledger, commit=commit or plan.ledger.commit), plan)
        if (plan.actions or archived or ledger != self.ledger) and not self._swap(ledger, archived):
            raise Overtaken

    def amend(self, changed: list[Attempt]) -> None:
        """Records what Slurm answered. If another pass has taken over, leaves it our ids and raises."""
        if changed:
            self._write(changed)

    def renew(self, changed: list[Attempt]) -> None:
        """As `amend`, but only after so long that another pass may have taken us for dead, and sent our drafts."""
        if self._observation.now() - self.ledger.written >= LEASE - 1:
            self._write(changed)

    def _write(self, changed: list[Attempt]) -> None:
        if self._swap(self.ledger.put(keeping_marks(self.ledger, changed))):
            return
        answered: dict[Ticket, Attempt] = {attempt.ticket: attempt for attempt in changed}
        theirs = self._store.read(self._survey.layout)
        if isinstance(theirs, Ledger) and (merged := merge_receipts(theirs, answered)) != theirs:
            self._swap(merged)  # Should this lose too, the next pass finds the ids by their tokens.
        raise Overtaken

    def _swap(self, ledger: Ledger, archived: Ledger | None = None) -> bool:
        stamped = replace(ledger, serial=ledger.serial + 1, user=self._survey.user, written=self._observation.now())
        if stored := self._store.swap(self._survey.layout, stamped, archived):
            self.ledger = stored
        return stored is not None
