"""A point of a pack, seen as a job of its own. The pack's row speaks for it only until its record does."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from reconciler.model.attempt import Attempt, Ticket
from reconciler.model.ledger import Ledger
from reconciler.model.observation import Drop, Record, Restart, Row
from reconciler.slurm.pending import AWAITS_TURN
from reconciler.slurm.states import is_alive, phase

_WITH_THE_PACK = ("", "requeued", "preempted", "node_fail", "terminated")
"""The verdicts after which a requeued pack runs the point again. lane.sh has the same list."""
_BY_THE_PACK = ("preempted", "node_fail", "cancelled", "unknown", "displaced")


class View(NamedTuple):
    """What Slurm would have said of the point."""

    row: Row | None = None
    account: Sequence[Row] = ()
    is_displaced: bool = False
    """Whether its pack has ended without giving it its turn."""


def may_have_moved(attempt: Attempt, rows: Sequence[Row]) -> bool:
    """Whether its record can say more than its pack's row."""
    if not attempt.is_open:
        return is_revived(attempt, rows)
    return bool(attempt.stop) or any(row.restarts or phase(row.state) != "queued" for row in rows)


def is_revived(attempt: Attempt, rows: Sequence[Row]) -> bool:
    """Whether someone has requeued the pack that it ended with."""
    if attempt.outcome not in _BY_THE_PACK or attempt.stop:
        return False
    return any(row.slurm_id == attempt.slurm_id and row.restarts and is_alive(row) for row in rows)


def begun(ledger: Ledger, records: Mapping[Ticket, Record]) -> set[Ticket]:
    """The packs that have started any point."""
    packed = (each for each in ledger if each.pack_size)
    return {each.carrier for each in packed if each.runs or records.get(each.ticket, Record()).restarts}


def view(row: Row | None, account: Sequence[Row], record: Record, drop: Drop | None, has_begun: bool) -> View:
    """`row` and `account` are the pack's, and `has_begun` says whether that has started any point."""
    last = record.restarts[-1] if record.restarts else None
    if last and last.is_over and (drop or last.verdict not in _WITH_THE_PACK):
        return View()
    if row and is_alive(row):
        return View(_live_row(row, record, last, drop))
    end = row or next((each for each in account[-1:] if not is_alive(each)), None)
    if last and last.verdict != "requeued" and not (row and last.number < row.restarts):
        return View(row, account)
    if drop:
        return View()
    if has_begun and not (end and end.state in ("CANCELLED", "COMPLETED")):
        return View(is_displaced=not account or end is not None)
    return View(row and row._replace(nodes=""), account) if has_begun else View(row, account)


def unused(twins: Mapping[Ticket, list[Row]], owners: Iterable[Row]) -> dict[Ticket, list[Row]]:
    """Of these queued jobs, those that do no attempt. Of two packs with one ticket, each may have won some points."""
    in_use = {row.slurm_ref for row in owners}
    left = ((ticket, [row for row in rows if row.slurm_ref not in in_use]) for ticket, rows in twins.items())
    return {ticket: rows for ticket, rows in left if rows}


def _live_row(row: Row, record: Record, last: Restart | None, drop: Drop | None) -> Row | None:
    is_queued, starts = phase(row.state) == "queued", len(record.restarts)
    if last and last.number == row.restarts and not is_queued:
        state = "COMPLETING" if drop == "cancel" else row.state
        return row._replace(state=state, started=last.started, restarts=starts - 1)
    if drop:
        return None
    if is_queued:
        return row._replace(restarts=starts)
    return row._replace(state="PENDING", reason=AWAITS_TURN, started=0, ended=0, preempted=0, nodes="", restarts=starts)
