"""Sorts one member's attempts by the part that each still plays."""

from collections.abc import Mapping
from typing import NamedTuple

from reconciler.model.ledger import Attempt, Ticket
from reconciler.model.observation import Row
from reconciler.slurm.states import phase


class History(NamedTuple):
    attempts: tuple[Attempt, ...] = ()
    """All but `successor`."""
    current: Attempt | None = None
    successor: Attempt | None = None
    """A later attempt that has not taken over: it is not with Slurm yet, or it is queued while `current` runs."""
    live: tuple[tuple[Attempt, Row], ...] = ()

    def done(self, version: str) -> Attempt | None:
        """The attempt by which `version` succeeded, unless it was retried since."""
        for attempt in reversed(self.attempts):
            if attempt.version == version and attempt.stop in ("", "cancelled"):
                return attempt if attempt.outcome == "succeeded" else None
        return None


def sort_out(attempts: tuple[Attempt, ...], rows: Mapping[Ticket, Row]) -> History:
    if not attempts:
        return History()
    live = tuple((each, row) for each in attempts if (row := rows.get(each.ticket)) and phase(row.state) != "ended")
    wanted = [each for each in attempts if each.stop != "void"]
    successor = wanted.pop() if wanted and wanted[-1].is_draft else None
    current = wanted[-1] if wanted else None
    if current and len(live) > 1 and not successor and _is(current, "queued", rows) and not current.stop:
        running = [each for each in wanted if not (each.stop or each.outcome) and _is(each, "running", rows)]
        if running:
            current, successor = running[-1], current
    return History(tuple(each for each in attempts if each is not successor), current, successor, live)


def _is(attempt: Attempt, wanted: str, rows: Mapping[Ticket, Row]) -> bool:
    row = rows.get(attempt.ticket)
    return row is not None and phase(row.state) == wanted and row.state != "COMPLETING"
