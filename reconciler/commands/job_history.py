"""One member's attempts so far, for the commands that read what it left rather than decide about it."""

from collections.abc import Mapping
from dataclasses import dataclass

from reconciler.errors import Permanent
from reconciler.model.attempt import Attempt, Member, Ticket, member_name
from reconciler.model.ledger import Ledger
from reconciler.model.observation import Row, Survey
from reconciler.model.plan import Status
from reconciler.slurm.states import is_alive, phase


@dataclass(frozen=True, slots=True)
class JobHistory:
    member: Member
    cluster: str
    survey: Survey
    ledger: Ledger
    rows: Mapping[Ticket, Row]
    status: Status | None
    """None if the member is not declared."""
    build_log: str = ""
    """The path of the log of the build that holds it back, if one does."""

    @property
    def name(self) -> str:
        return member_name(self.member)

    @property
    def attempts(self) -> list[Attempt]:
        """Those that reached Slurm or were adopted, oldest first."""
        attempts = self.ledger.attempts.get(self.member, ())
        return [each for each in attempts if (each.slurm_id or each.adopted) and not each.is_void]

    def attempt(self, number: int | None = None) -> Attempt:
        """By default the one that `status` shows, which is an earlier one after going back to its version."""
        if not (attempts := self.attempts):
            raise Permanent(f"{self.name} has not been submitted yet.", "`reconciler status` says why.")
        if number is None:
            shown = self.status.attempt if self.status else None
            if self.status and self.status.ahead:
                shown = self.status.last_run or shown
            return next((each for each in attempts if shown and each.ticket == shown.ticket), attempts[-1])
        if found := [each for each in attempts if each.number == number]:
            return found[-1]
        raise Permanent(f"{self.name} has no attempt {number}.", f"Its last is {attempts[-1].number}.")

    def live_row(self, attempt: Attempt) -> Row | None:
        row = self.rows.get(attempt.ticket)
        return row if row and is_alive(row) else None

    def has_begun(self, attempt: Attempt) -> bool:
        """Until it has, a file with the name of its log is another attempt's."""
        if row := self.live_row(attempt):
            return phase(row.state) != "queued" or row.restarts > 0
        return bool(attempt.runs) or attempt.outcome != "cancelled"

    @property
    def is_over(self) -> bool:
        """Whether nothing more will run unless a person steps in."""
        state, attempts = self.status.state if self.status else None, self.ledger.attempts.get(self.member, ())
        if state == "blocked" or (self.status and self.status.ahead and self.status.last_run):
            return True
        if any(self.live_row(each) or (each.is_draft and each.setback != "refused") for each in attempts):
            return False
        return state not in ("new", "waiting", "retrying") or (bool(attempts) and attempts[-1].stop == "removed")
