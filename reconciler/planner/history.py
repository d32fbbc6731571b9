"""Sorts one member's attempts by the part that each still plays."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from reconciler.model.attempt import Attempt, Retry, Start, Ticket
from reconciler.model.observation import Row
from reconciler.slurm.states import is_alive, phase


class Flaw(NamedTuple):
    """What is wrong with a success. See `flaws`."""

    kind: Literal["lost", "superseded", "doubtful"]
    """Its outputs are gone or overwritten, a forced rerun has come after it, or nothing shows that they are its own."""
    reason: str
    reruns: bool = True

    @property
    def voids(self) -> bool:
        """Otherwise the success stands, and is outdated."""
        return self.reruns and self.kind != "doubtful"


@dataclass(slots=True)
class History:
    attempts: tuple[Attempt, ...] = ()
    """All but `successor`."""
    current: Attempt | None = None
    successor: Attempt | None = None
    """A later attempt that has not taken over: it is not with Slurm yet, or it is queued while `current` runs."""
    live: tuple[tuple[Attempt, Row], ...] = ()
    newest: Attempt | None = None
    """It is `current`, unless the manifest has gone back to an older success."""
    flaws: Mapping[Ticket, Flaw] | None = None

    def flaw(self, attempt: Attempt | None) -> Flaw | None:
        return self.flaws.get(attempt.ticket) if self.flaws and attempt else None

    def is_voided(self, attempt: Attempt | None) -> bool:
        flaw = self.flaw(attempt)
        return flaw is not None and flaw.voids

    def voided(self, version: str) -> list[tuple[Attempt, Flaw]]:
        """The successes of `version` that no longer count, oldest first."""
        if not self.flaws:
            return []
        same = (each for each in self.attempts if each.version == version)
        return [(each, self.flaws[each.ticket]) for each in same if self.is_voided(each)]

    def live_row(self, attempt: Attempt | None) -> Row | None:
        for each, row in self.live:
            if each is attempt:
                return row
        return None

    def has_begun(self, attempt: Attempt) -> bool:
        if attempt.has_run:
            return True
        row = self.live_row(attempt)
        return row is not None and (phase(row.state) != "queued" or bool(row.restarts))

    def done(self, version: str) -> Attempt | None:
        """The attempt by which `version` succeeded, unless that is void, or a rerun by hand was adopted since."""
        for attempt in reversed(self.attempts):
            if attempt.version == version and attempt.has_succeeded:
                return None if self.is_voided(attempt) else attempt
            if attempt.version == version and attempt.adopted and not attempt.stop:
                return None
        return None

    def done_at(self, revision: str) -> Attempt | None:
        """The last attempt with this revision, if it succeeded."""
        last = next((each for each in self.attempts[::-1] if each.revision == revision and not each.is_void), None)
        return last if last and last.has_succeeded and not self.is_voided(last) else None

    def reinstated(self) -> list[Attempt]:
        """The older success that the manifest last went back to, if no attempt has been made since."""
        return [each for each in self.attempts if self.current and each.stands_over == self.current.number]

    def facing(self, version: str) -> "History":
        """An edit follows on the version that the manifest last went back to, and not on the one that it abandoned."""
        if not self.current or self.current.version == version:
            return self
        return replace(self, current=next(iter(self.reinstated()), self.current))

    def notes(self, pending: Retry, start: Start, settled_by: Attempt | None) -> Iterator[Attempt]:
        """What no later pass could work out: that an order is pending, or that an older attempt stands again."""
        if not (newest := self.newest):
            return
        if (newest.ordered, newest.ordered_start) != (pending, start):
            yield newest._replace(ordered=pending, ordered_start=start)
        for attempt in self.attempts if settled_by else ():
            over = newest.number if attempt is settled_by else 0
            if attempt is not newest and attempt.stands_over != over:
                yield attempt._replace(stands_over=over)


def sort_out(attempts: tuple[Attempt, ...], rows: Mapping[Ticket, Row]) -> History:
    if not attempts:
        return History()
    if len(attempts) == 1 and (only := attempts[0]).slurm_id and not only.stop:  # As for most members.
        row = rows.get(only.ticket)
        return History(attempts, only, None, ((only, row),) if row and is_alive(row) else (), only)
    live = tuple([(each, row) for each in attempts if (row := rows.get(each.ticket)) and is_alive(row)])
    wanted = [each for each in attempts if not each.is_void]
    successor = wanted.pop() if wanted and wanted[-1].is_draft else None
    current = wanted[-1] if wanted else None
    # An attempt may start just as it is being replaced. While it runs, it is the one that counts.
    running = [each for each in wanted[:-1] if not (each.stop or each.outcome) and _is(each, "running", rows)]
    if current and running and not current.has_succeeded:
        if current.stop or current.outcome:
            current = running[-1]
        elif _is(current, "queued", rows):
            current, successor = running[-1], successor or current
    return History(tuple(each for each in attempts if each is not successor), current, successor, live, current)


def _is(attempt: Attempt, wanted: str, rows: Mapping[Ticket, Row]) -> bool:
    row = rows.get(attempt.ticket)
    return row is not None and phase(row.state) == wanted and row.state != "COMPLETING"
