"""Clearing up after earlier passes: jobs and attempts that no longer speak for their member."""

from collections.abc import Mapping, Sequence

from reconciler.model.actions import Ending
from reconciler.model.attempt import Attempt, Stop, Ticket
from reconciler.model.observation import Row
from reconciler.planner import resources
from reconciler.planner.facts import Facts, Situation, on_change
from reconciler.planner.history import History
from reconciler.planner.rules import rule_for
from reconciler.slurm.states import phase


def leftovers(history: History, situation: Situation | None, twins: Mapping[Ticket, Sequence[Row]]) -> list[Ending]:
    """Twins, and jobs whose attempt was given up or followed by another. An undeclared member has no situation."""
    attempts = filter(None, (*history.attempts, history.successor)) if twins else ()
    endings = [Ending(attempt, "", twin) for attempt in attempts for twin in twins.get(attempt.ticket, ())]
    for attempt, row in history.live:
        if row.state == "COMPLETING" or attempt is history.successor or attempt.has_succeeded:
            continue
        if not attempt.is_wanted:
            endings.append(Ending(attempt, attempt.stop, row))
        elif situation and attempt is not history.current and (stop := _stop(attempt, row, situation)):
            endings.append(Ending(attempt, stop, row))
    return endings


def may_have_leftovers(history: History, twins: Mapping[Ticket, Sequence[Row]]) -> bool:
    """Unless so, neither `leftovers` nor `void` finds anything."""
    return bool(twins or history.successor or len(history.attempts) > 1 or (history.live and not _goes_on(history)))


def _goes_on(history: History) -> bool:
    return history.current is not None and not history.current.stop


def void(history: History) -> list[Ending]:
    """Gives up the attempt that was to take over. Without a row, that is a change to the ledger alone."""
    return [Ending(history.successor, "void", history.live_row(history.successor))] if history.successor else []


def reason_for(endings: Sequence[Ending]) -> str:
    if any(ending.stop or ending.attempt.pack_size for ending in endings):
        return "left over from an earlier pass"
    return "a twin: another job has the same attempt"


def _stop(attempt: Attempt, row: Row, situation: Situation) -> Stop:
    """Of an attempt that another has followed. If it runs, it is ended only where the rules would end it anyway."""
    job = situation.job
    as_if_running = Facts(
        "reconcile",
        "running",
        protected=job.handling.protect,
        service=job.handling.service,
        on_change=on_change(job, attempt),
        edited=attempt.version != situation.version,
        resources_edited=resources.are_edited(attempt, job),
    )
    if attempt.outcome or rule_for(as_if_running).do == "replace":
        return "replaced"
    return "withdrawn" if phase(row.state) == "queued" else ""
