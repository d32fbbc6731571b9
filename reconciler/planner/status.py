"""How a member stands, in the words of `status`, and what that means to the jobs that need it."""

from collections.abc import Mapping

from reconciler.model.ledger import Ticket
from reconciler.model.observation import Row
from reconciler.model.plan import ENDED_BADLY, Status
from reconciler.planner.gates import Hold
from reconciler.planner.lifecycle import Ruling
from reconciler.planner.needs import Prospect
from reconciler.planner.steps import Subject
from reconciler.slurm.states import never_clears


def status_of(subject: Subject, ruling: Ruling, rows: Mapping[Ticket, Row], hold: Hold | None, acts: bool) -> Status:
    """Adds what the life cycle alone cannot tell: what holds the member back, and whether it is out of date."""
    member, case, history, upstream = subject
    attempt, successor = ruling.settled_by or history.current, history.successor
    outdated = attempt is not None and (attempt.version, attempt.files) != (case.version, case.job.files.digest)
    row = rows.get(attempt.ticket) if attempt and attempt is history.current else None
    state, reason, stuck = ruling.state, ruling.reason, False
    if row and state in ("queued", "running"):
        if state == "queued" and upstream.bad:
            state, reason = "blocked", f"it needs {upstream.bad}, which ended badly"
        elif successor and successor.setback == "refused" and ruling.move:
            reason = f"Slurm refused its replacement: {successor.detail}"
        else:
            stuck = state == "queued" and not upstream.awaits and never_clears(row.reason)
    elif hold:
        state, reason, stuck = hold
    elif successor and successor.setback and (ruling.move or not acts):
        state, reason = "rejected" if successor.setback == "refused" else "waiting", successor.detail
    elif case.job.handling.frozen and state in ("new", "retrying"):
        reason, stuck = "frozen", True
    return Status(member, case.job, state, reason, attempt, row, outdated, stuck)


def prospect_of(status: Status, ruling: Ruling, hold: Hold | None) -> Prospect:
    """Of a member for which this pass submits nothing."""
    if ruling.move == "cancel":
        return "done" if ruling.settled_by else "bad"
    if status.state == "unknown" or (hold and hold.state == "waiting"):
        return "later"  # Not even `allow_failed` may go ahead of a job that could still be running.
    if status.state in ENDED_BADLY or hold:
        return "bad"
    if status.state == "succeeded":
        return "done"
    return "coming" if status.state in ("queued", "running") else "later"
