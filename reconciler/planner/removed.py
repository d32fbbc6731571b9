"""Members that are no longer declared on this cluster, and still have a job or a draft."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from reconciler.model.actions import Cancel, Ending
from reconciler.model.attempt import Attempt, Member
from reconciler.model.job import Job
from reconciler.model.plan import Status
from reconciler.model.project import Project
from reconciler.model.request import Request
from reconciler.observation.evidence import Findings
from reconciler.planner.actions import Effect
from reconciler.planner.facts import Facts, OwnState
from reconciler.planner.history import History
from reconciler.planner.leftovers import leftovers, void
from reconciler.planner.rules import rule_for
from reconciler.planner.stranded import has_failed
from reconciler.slurm.states import phase


class Removal(NamedTuple):
    member: Member
    history: History
    facts: Facts
    reason: str

    def status(self) -> Status | None:
        if not self.history.live:
            return None
        reason = f"{self.reason}, but it is protected" if self.facts.protected else self.reason
        attempt, row = self.history.live[-1]
        return Status(self.member, None, self.facts.state, reason, attempt, row, stuck=has_failed(row))

    def effect(self, findings: Findings) -> Effect:
        history, mode = self.history, self.facts.mode
        endings = leftovers(history, None, findings.twins) if mode == "reconcile" else []
        if mode in ("reconcile", "cancel") and history.successor and history.successor.is_draft:
            endings += void(history)
        if rule_for(self.facts).do == "cancel":
            working = ((attempt, row) for attempt, row in history.live if attempt.may_work)
            endings += [Ending(attempt, "removed", row) for attempt, row in working if row.state != "COMPLETING"]
        return Effect.of(Cancel(self.member, None, self.reason, tuple(endings)))


def removals(
    project: Project, cluster: str, histories: Mapping[Member, History], declared: Collection[Member], request: Request
) -> list[Removal]:
    left = {
        member: each for member, each in histories.items() if (each.live or each.successor) and member not in declared
    }
    if not left:
        return []
    jobs = {job.manifest: job for job in project.jobs} | {job.name: job for job in project.jobs}
    return [_removal(member, history, jobs, cluster, request) for member, history in left.items()]


def _removal(member: Member, history: History, jobs: Mapping[str, Job], cluster: str, request: Request) -> Removal:
    """If its manifest is still there, with fewer members or on another cluster, that says how to handle it."""
    attempt = history.current or history.successor or history.attempts[-1]
    job = jobs.get(attempt.job) or jobs.get(attempt.manifest)
    if job:
        labels, protected = job.handling.labels, attempt.protect or job.handling.protect or job.handling.frozen
    else:  # Only an order by name reaches a protected job whose file is gone.
        labels, protected = {}, attempt.protect and request.mode != "cancel"
    selected = request.selection.holds(attempt.job, attempt.manifest, cluster, labels) and request.reaches(member)
    facts = Facts(request.mode if selected else "", _state(history), removed=True, protected=protected)
    return Removal(member, history, facts, _reason(attempt, job, cluster))


def _state(history: History) -> OwnState:
    if not history.live:
        return "new"
    _, row = history.live[-1]
    return "queued" if phase(row.state) == "queued" else "running"


def _reason(attempt: Attempt, job: Job | None, cluster: str) -> str:
    if job is None:
        return "its manifest was removed"
    if job.cluster != cluster:
        return f"moved to {job.cluster}"
    return f"its manifest no longer has this {'index' if job.name == attempt.job else 'point'}"
