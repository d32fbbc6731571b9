"""Finds the jobs that have a `checkpoint`, and were cut short with no save seen."""

from collections.abc import Iterator, Mapping, Sequence

from reconciler.engine.ports import SiteReader
from reconciler.model.attempt import Attempt, Member, Run, Ticket
from reconciler.model.observation import Record
from reconciler.model.plan import Plan, Status
from reconciler.views.history_runs import runs_of
from reconciler.views.saves import last_restart_was_unsaved


def unsaved(site: SiteReader, plan: Plan, statuses: Sequence[Status]) -> set[Member]:
    """None where records cannot be read. An attempt that still goes on has its saves only in its record."""
    saving = [(each, each.attempt) for each in statuses if each.job and each.job.checkpoint and each.attempt]
    if not (saving and site.files):
        return set()
    restarted = [attempt.ticket for each, attempt in saving if each.row and each.row.restarts and not attempt.outcome]
    records = site.storage.records(plan.survey.layout, restarted) if restarted else {}
    return {each.member for each, last in saving if last_restart_was_unsaved(_runs(each, last, plan, records))}


def _runs(
    status: Status, last: Attempt, plan: Plan, records: Mapping[Ticket, Record]
) -> Iterator[tuple[Sequence[Run], Mapping[str, int]]]:
    for each in plan.ledger.attempts.get(status.member, ()):
        if each.version == last.version and each.number < last.number:
            yield each.runs, each.saves
    record = records.get(last.ticket, Record())
    yield runs_of(last, status.row, record), last.saves or record.saves
