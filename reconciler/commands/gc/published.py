"""What `publish` has left outside our folders, and which of that `gc` may delete."""

import posixpath
from collections.abc import Sequence

from reconciler.cluster.publisher import note_of
from reconciler.commands.gc.garbage import Piece
from reconciler.model.attempt import ticket_text
from reconciler.model.layout import Layout
from reconciler.model.ledger import Ledger
from reconciler.model.publication import Inventory


def abandoned(inventory: Inventory, declared: Sequence[str], ledger: Ledger, layout: Layout) -> dict[str, Piece]:
    """The paths that hold what was published, and that no manifest has for a target now."""
    attempts, wanted = {ticket_text(each.ticket): each for each in ledger}, set(declared)
    return {
        target: Piece("published", attempt, note=note_of(layout, target))
        for target, ticket in inventory.targets.items()
        if target.startswith("/") and target not in wanted and (attempt := attempts.get(ticket))
    }


def stages(inventory: Inventory, ledger: Ledger) -> dict[str, Piece]:
    """What copies left that were killed. Each counts as the job's that has published beside it."""
    attempts = {ticket_text(each.ticket): each for each in ledger} if inventory.stages else {}
    owners = {posixpath.dirname(target): attempts[key] for target, key in inventory.targets.items() if key in attempts}
    return {
        stage: Piece("unfinished copy", attempt)
        for stage in inventory.stages
        if (attempt := owners.get(posixpath.dirname(stage)))
    }
