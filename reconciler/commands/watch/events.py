"""What has happened to jobs since a watch's last pass, for its log and its metrics.

An end that is on record when the watch starts is old news, so a restart repeats nothing.
"""

from collections.abc import Mapping

from reconciler.model.attempt import Ticket
from reconciler.model.event import Event
from reconciler.model.ledger import Ledger
from reconciler.model.observation import Row
from reconciler.model.plan import Plan
from reconciler.model.request import Selection
from reconciler.planner.events import Happenings


class Events:
    def __init__(self) -> None:
        self._seen: dict[str, set[tuple[Ticket, object]]] = {}
        """By cluster: each ticket with the number of a restart, or with its outcome."""

    def knows(self, cluster: str) -> bool:
        return cluster in self._seen

    def start_from(self, cluster: str, stored: Ledger, rows: Mapping[Ticket, Row]) -> None:
        """`stored` is the ledger before anything was learned, so that what ended while nobody watched is news."""
        seen = self._seen[cluster] = set()
        for attempt in stored:
            restarts = max(len(attempt.runs) - 1, rows[attempt.ticket].restarts if attempt.ticket in rows else 0)
            seen.update((attempt.ticket, what) for what in (*range(1, restarts + 1), attempt.outcome))

    def of(self, plan: Plan, selection: Selection) -> list[Event]:
        """`plan` has been carried out, so what it learned is on record."""
        if not self.knows(plan.cluster):
            rows = {attempt.ticket: row for live in plan.live.values() for attempt, row in live}
            self.start_from(plan.cluster, plan.ledger, rows)
        seen, happenings, events = self._seen[plan.cluster], Happenings(plan, selection), []
        for attempt in plan.ledger:
            for event in happenings.of(attempt):
                key = attempt.ticket, event.restart or attempt.outcome
                if key not in seen and attempt.ticket not in plan.ledger.recalled and happenings.is_selected(attempt):
                    events.append(event)
                seen.add(key)
        on_record = {attempt.ticket for attempt in plan.ledger}
        self._seen[plan.cluster] = {key for key in seen if key[0] in on_record}
        return events
