"""How jobs stand by their record alone, while their manifests cannot be read. No pass goes by this."""

from collections.abc import Iterator, Mapping

from reconciler.model.attempt import Attempt, Member, Ticket
from reconciler.model.job import Handling
from reconciler.model.observation import Row
from reconciler.model.plan import Plan, State, Status
from reconciler.model.project import Project
from reconciler.planner import reasons, retries
from reconciler.planner.history import History, sort_out
from reconciler.slurm import pending, states

_DEFAULTS = Handling()


def statuses(project: Project, plan: Plan, rows: Mapping[Ticket, Row]) -> Iterator[Status]:
    """The plan's, for the manifests that could be read. Any other job on record may be one of those that could not."""
    read = {job.manifest for job in project.jobs}
    planned = {status.member: status for status in plan.statuses if status.manifest in read}
    yield from planned.values()
    for member, attempts in plan.ledger.attempts.items():
        is_unread = member not in planned and attempts[-1].manifest not in read
        if is_unread and (status := _status(member, sort_out(attempts, rows))):
            yield status._replace(unread=True)


def _status(member: Member, history: History) -> Status | None:
    """None for a job that a pass has removed."""
    attempt, draft = history.current, history.successor
    if attempt and attempt.may_work and (row := history.live_row(attempt)):
        if states.phase(row.state) != "queued":
            return Status(member, None, "running", "", attempt, row)
        is_stuck = pending.never_clears(row.reason)
        return Status(member, None, "queued", pending.explain_wait(row), attempt, row, stuck=is_stuck)
    if draft:
        return Status(
            member, None, "rejected" if draft.setback == "refused" else "waiting", reasons.setback(draft), draft
        )
    attempt = next(iter(history.reinstated()), attempt)
    if attempt is None or attempt.stop in ("removed", "replaced"):
        return None
    state = _after(attempt)
    return Status(
        member, None, state, "" if state in ("succeeded", "waiting") else reasons.how_it_ended(attempt), attempt
    )


def _after(attempt: Attempt) -> State:
    """Its own `retries` are not known, so the defaults say whether it comes back."""
    outcome = attempt.outcome or "cancelled"
    if attempt.stop:
        return "waiting" if attempt.stop == "withdrawn" else "cancelled"
    if retries.allow(_DEFAULTS, attempt):
        return "retrying"
    return outcome if outcome in ("succeeded", "cancelled", "unknown") else "failed"
