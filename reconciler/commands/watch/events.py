"""What has happened to jobs since the last look.

The ledger is the memory: an end that is on record when a watcher starts is old news, so a restart repeats nothing.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from reconciler.model.ledger import Attempt, Ledger, Ticket
from reconciler.model.observation import Record, Row
from reconciler.model.plan import Plan
from reconciler.planner.reasons import how_it_ended

Kind = Literal["succeeded", "failed", "preempted", "requeued", "cancelled", "unknown"]

_KINDS: Mapping[str, Kind] = {
    "succeeded": "succeeded",
    "preempted": "preempted",
    "cancelled": "cancelled",
    "unknown": "unknown",
    "requeued": "requeued",
}
"""Every other cause is a failure."""


class Event(NamedTuple):
    kind: Kind
    cluster: str
    attempt: Attempt
    reason: str
    restart: int = 0
    """How often the attempt had started, if this is about a requeue."""


class Events:
    def __init__(self) -> None:
        self._told: dict[str, set[tuple[Ticket, object]]] = {}

    def knows(self, cluster: str) -> bool:
        return cluster in self._told

    def start_from(self, cluster: str, stored: Ledger, rows: Mapping[Ticket, Row]) -> None:
        """`stored` is the ledger before anything was learned, so that what ended while nobody watched is news."""
        self._told[cluster] = {key for each in stored for key, _, _ in _events(each, rows.get(each.ticket))}

    def of(self, plan: Plan) -> list[Event]:
        """`plan` has been carried out, so what it learned is on record."""
        rows = {attempt.ticket: row for live in plan.live.values() for attempt, row in live}
        if not self.knows(plan.cluster):
            self.start_from(plan.cluster, plan.ledger, rows)
        told, events = self._told[plan.cluster], []
        for attempt in plan.ledger:
            for key, kind, reason in _events(attempt, rows.get(attempt.ticket)):
                if key not in told and attempt.ticket not in plan.ledger.recalled:
                    events.append(Event(kind, plan.cluster, attempt, reason, key[1] if isinstance(key[1], int) else 0))
                told.add(key)
        return events


def explained(event: Event, record: Record | None) -> Event:
    """Slurm forgets why it requeued a job, but the job itself may have noted it."""
    restarts = record.restarts if record and event.kind == "requeued" else ()
    if 0 < event.restart <= len(restarts) and restarts[event.restart - 1].preempted:
        return event._replace(kind="preempted")
    return event


def bundled(events: Iterable[Event], at_most: int = 5) -> list[list[Event]]:
    """Each event alone, except that many members of one manifest with the same fate go together."""
    groups: dict[object, list[Event]] = {}
    for event in events:
        groups.setdefault((event.cluster, event.attempt.manifest, event.kind), []).append(event)
    return [
        part for group in groups.values() for part in ([group] if len(group) > at_most else [[one] for one in group])
    ]


def _events(attempt: Attempt, row: Row | None) -> Iterator[tuple[tuple[Ticket, object], Kind, str]]:
    """Each restart, by its number, and then the end. What we ended ourselves is no news."""
    if attempt.stop:
        return
    for number, run in enumerate(attempt.runs[:-1], 1):
        yield (attempt.ticket, number), _KINDS.get(run.cause, "requeued"), "requeued under the same id"
    for number in range(1, row.restarts + 1) if row else ():
        preempted = row is not None and row.preempted and number == row.restarts
        yield (attempt.ticket, number), "preempted" if preempted else "requeued", "requeued under the same id"
    if attempt.outcome:
        reason = "succeeded" if attempt.has_succeeded else how_it_ended(attempt)
        yield (attempt.ticket, attempt.outcome), _KINDS.get(attempt.outcome, "failed"), reason
