"""How a member stands, in the words of `status`, and what that means to the jobs that need it."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from reconciler.model.attempt import Ticket
from reconciler.model.observation import Row
from reconciler.model.plan import ENDED_BADLY, Status
from reconciler.planner import reasons, retries, stranded
from reconciler.planner.decisions import Decision
from reconciler.planner.needs import Readiness, Upstream
from reconciler.slurm import pending


class Delay(NamedTuple):
    """Why a submission is not made now. It spends no retry, and the next pass asks again."""

    state: Literal["waiting", "blocked"]
    reason: str
    stuck: bool = False
    behind: bool = False


def delay_by_needs(upstream: Upstream) -> Delay | None:
    if upstream.failed:
        return Delay("blocked", f"it needs {upstream.failed}, which ended badly")
    if upstream.lost:
        return Delay("blocked", f"it needs {upstream.lost}; `reconciler retry JOB --remake` makes that again")
    if upstream.absent:
        return Delay("waiting", f"it needs {upstream.absent}, which is not in the queue", behind=True)
    if upstream.unsettled:
        return Delay("waiting", f"it takes only what succeeds, and {upstream.unsettled} has not ended", behind=True)
    return None


def status_of(decision: Decision, upstream: Upstream, delay: Delay | None, rows: Mapping[Ticket, Row]) -> Status:
    """Adds what the member's own attempts cannot tell: what holds it back, and whether it is out of date."""
    situation, attempt, state = decision.situation, decision.attempt, decision.facts.state
    job, successor = situation.job, situation.history.successor
    row = rows.get(attempt.ticket) if attempt and attempt is situation.history.current else None
    status = Status(situation.member, job, state, _own_reason(decision), attempt, row, decision.outdated)
    if row and state in ("queued", "running"):
        return _in_the_queue(status, row, decision, upstream)
    if delay:
        return status._replace(state=delay.state, reason=delay.reason, stuck=delay.stuck, behind=delay.behind)
    if successor and successor.setback and (decision.rule.do != "leave" or not decision.is_in_reach):
        was_refused = successor.setback == "refused"
        status = status._replace(state="rejected" if was_refused else "waiting", reason=reasons.setback(successor))
    if decision.facts.frozen and status.state in ("new", "waiting", "retrying"):
        return status._replace(reason="frozen", stuck=True)
    return status


def readiness_of(decision: Decision, upstream: Upstream, delay: Delay | None, status: Status) -> Readiness:
    if delay:
        return "ended badly" if delay.state == "blocked" else "not in the queue"
    if decision.rule.submits:
        return "in the queue"
    if decision.rule.do == "cancel":
        return _after_cancelling(decision)
    if status.state == "unknown" or status.behind:
        return "not in the queue"  # Not even `allow_failed` may go ahead of a job that may be running, or has yet to.
    if status.state in ENDED_BADLY or (status.state == "new" and upstream.failed):
        return "ended badly"
    if status.state == "succeeded":
        return "succeeded"
    return "in the queue" if status.state in ("queued", "running") else "not in the queue"


def _after_cancelling(decision: Decision) -> Readiness:
    """A job that could overwrite the older success may start yet, so the next pass must see it gone first."""
    if not decision.settled_by:
        return "ended badly"
    return "not in the queue" if any(each.writes for each, _ in decision.situation.history.live) else "succeeded"


def _own_reason(decision: Decision) -> str:
    situation, facts = decision.situation, decision.facts
    attempt, row = situation.history.current, situation.row
    if attempt is None or facts.state in ("new", "succeeded"):
        return ""
    if row and facts.state == "queued":
        return pending.explain_wait(row)
    if facts.state == "running":
        waits = facts.resources_edited and decision.rule.do == "leave"
        return "its new resources wait for the next attempt" if waits else ""
    if facts.state == "retrying" and facts.outgrown:
        return reasons.growth(decision, attempt)
    if facts.state == "retrying":
        pause = "" if facts.due else f", in {retries.due_at(attempt) - situation.now} s"
        return reasons.retry(decision, attempt) + pause
    ending = reasons.how_it_ended(attempt)
    is_last_try = facts.state == "failed" and not (facts.edited or facts.files_edited or facts.resources_edited)
    if attempt.futile:
        return ending
    if is_last_try and situation.growth.limit:
        return f"{ending}; {situation.growth.limit}"
    if is_last_try and retries.is_final(situation.job.handling, attempt):
        return f"{ending}, which `exit_codes` says is not to be retried"
    if is_last_try and (budget := retries.budget(situation.job.handling, attempt)):
        return f"{ending}; {'its one retry is' if budget == 1 else f'all {budget} retries are'} spent"
    return ending


def _in_the_queue(status: Status, row: Row, decision: Decision, upstream: Upstream) -> Status:
    queued, successor = status.state == "queued", decision.situation.history.successor
    delay = delay_by_needs(upstream) if queued else None
    if delay and delay.state == "blocked":
        return status._replace(state="blocked", reason=delay.reason)
    if queued and (reason := stranded.why_blocked(row, decision.facts)):
        return status._replace(state="blocked", reason=reason, behind=True)
    if successor and successor.setback == "refused" and decision.rule.do != "leave":
        return status._replace(reason=f"Slurm refused its replacement: {successor.detail}", refused=True)
    if delay and _waits_for_jobs(row):
        return status._replace(reason=delay.reason, behind=True)
    if queued and upstream.awaits and row.reason == pending.NEVER_SATISFIED:
        return status._replace(reason=f"{row.reason}: it waits for a pass, as a job that it needs is to run again")
    is_stuck = queued and not upstream.awaits and pending.never_clears(row.reason)
    return status._replace(stuck=True) if is_stuck else status


def _waits_for_jobs(row: Row) -> bool:
    """A job that keeps old work may have nothing to do with what its manifest needs now."""
    return bool(row.dependency) or row.reason == pending.NEVER_SATISFIED
