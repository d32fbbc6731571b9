"""Moves a ledger from one store to another. Two live copies would each submit the same jobs, so there never are."""

from dataclasses import replace

from reconciler.engine.journal import Overtaken
from reconciler.engine.ports import LedgerStore
from reconciler.errors import Permanent
from reconciler.model.layout import Layout
from reconciler.model.ledger import Ledger
from reconciler.model.project import LedgerKind


def move(layout: Layout, source: LedgerStore, target: LedgerStore, to: LedgerKind) -> int | None:
    """Closes the source, and then fills the target. Returns how many attempts moved, or None if they had already.

    A move that is cut short leaves no usable ledger, and is finished by running it again.
    """
    ledger, there = source.read(layout), target.read(layout)
    in_use = isinstance(there, Ledger) and not there.moved_to
    if in_use and not (isinstance(ledger, Ledger) and not ledger.moved_to):
        return None
    if not isinstance(ledger, Ledger):
        raise Permanent("There is no ledger to move.", f"If nothing has run yet, just set `ledger: {to}`.")
    if in_use:
        raise Permanent(
            "Both stores hold a ledger that is in use, so neither was touched.",
            "Delete the one that you do not want, and move again.",
        )

    past = source.recall(layout, ledger, None)
    if not ledger.moved_to and not source.swap(layout, replace(ledger, serial=ledger.serial + 1, moved_to=to)):
        raise Overtaken
    serial = there.serial + 1 if isinstance(there, Ledger) else 1
    if not target.swap(
        layout, replace(ledger, serial=serial, archive=(), moved_to=""), past if past.attempts else None
    ):
        raise Overtaken
    return len({attempt.ticket for attempt in (*ledger, *past)})
