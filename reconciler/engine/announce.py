"""Tells events, with what the jobs' own records add to them."""

from collections.abc import Sequence
from contextlib import suppress

from reconciler.engine.ports import StorageReader
from reconciler.errors import ReconcilerError
from reconciler.model.event import Event
from reconciler.model.layout import Layout
from reconciler.planner.events import explained


def with_causes(events: Sequence[Event], storage: StorageReader, layout: Layout) -> list[Event]:
    records = {}
    if tickets := {event.attempt.ticket for event in events if event.kind == "requeued"}:
        with suppress(ReconcilerError):  # It is news even without its cause.
            records = storage.records(layout, tickets)
    return [explained(event, records.get(event.attempt.ticket)) for event in events]
