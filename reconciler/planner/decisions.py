"""Looks each declared member up in the table of rules, in dependency order, since its version rests on its needs."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from reconciler.model.job import Job
from reconciler.model.ledger import Attempt, Member, Retry
from reconciler.model.request import Request
from reconciler.observation.evidence import Findings
from reconciler.planner import editions
from reconciler.planner.facts import Facts, Situation, facts_of, on_change, state_of
from reconciler.planner.history import History
from reconciler.planner.needs import Versions
from reconciler.planner.rules import Rule, rule_for

_STRENGTH = "", "retry", "retry-latest", "retry-force"


class Decision(NamedTuple):
    situation: Situation
    facts: Facts
    rule: Rule
    order: Retry
    """The retry that was ordered, now or earlier."""

    @property
    def member(self) -> Member:
        return self.situation.member

    @property
    def is_in_reach(self) -> bool:
        return bool(self.facts.mode) and not self.facts.frozen

    @property
    def settled_by(self) -> Attempt | None:
        """The success that stands for the member, whatever was submitted after it."""
        goes_back = self.facts.mode == "reconcile" and self.rule.do == "cancel"
        return self.situation.done if self.facts.state == "succeeded" or goes_back else None

    @property
    def attempt(self) -> Attempt | None:
        """The one that stands for the member now."""
        return self.settled_by or self.situation.history.current

    @property
    def version(self) -> str:
        """The one that the member will end up with, which is not the manifest's if it keeps its old work."""
        attempt = self.attempt
        if attempt is None or (self.rule.submits and self.rule.carry == "nothing"):
            return self.situation.version
        return attempt.version

    @property
    def is_unproven(self) -> bool:
        """Whether the declared version is neither known to have succeeded nor the current attempt's."""
        version, history = self.situation.version, self.situation.history
        return not (history.current and history.current.version == version) and not history.done(version)

    def notes(self) -> Iterator[Attempt]:
        """What no later pass could work out: that an order is pending, or that an older attempt stands again."""
        if self.is_in_reach and self.facts.mode != "tend":
            yield from self.situation.history.notes(self.order if self.rule.submits else "", self.settled_by)


def decide(
    jobs: Mapping[str, Job], histories: Mapping[Member, History], findings: Findings, request: Request
) -> list[Decision]:
    """`jobs` has each job after those that it needs."""
    versions, decisions = Versions(jobs), []
    for job in jobs.values():
        selected = request.selection.holds_job(job)
        for task in job.tasks:
            member = job.name, task
            history = histories.get(member) or History()
            situation = _situation(member, editions.in_force(job, history), history, versions, findings)
            decision = _look_up(situation, request, selected and request.reaches(member))
            if decision.rule.submits and history.done(situation.version) and not job.handling.service:
                # It runs again on an order, and its new results must not pass for those that it has.
                situation = _situation(member, editions.another(job, history), history, versions, findings)
                decision = decision._replace(situation=situation)
            versions.note(member, decision.version)
            decisions.append(decision)
    return decisions


def _situation(member: Member, job: Job, history: History, versions: Versions, findings: Findings) -> Situation:
    version = versions.declared(job, member[1])
    history = history.facing(version)
    row = history.live_row(history.current)
    return Situation(member, job, version, history, _done(job, version, history), row, findings.survey.now)


def _done(job: Job, version: str, history: History) -> Attempt | None:
    if job.handling.service:
        return None
    done, current = history.done(version), history.current
    if done or not current or current.version == version:
        return done
    # Under `keep` a revision that has succeeded is done, whatever its work was.
    went_back = job.handling.on_change == "keep" and on_change(job, current) != "keep"
    return history.done_at(job.work.revision) if went_back else None


def _look_up(situation: Situation, request: Request, selected: bool) -> Decision:
    state, newest = state_of(situation), situation.history.newest
    mode = request.mode if selected and (not request.states or state in request.states) else ""
    order: Retry = ""
    if mode != "cancel":
        given = "" if situation.job.cluster in request.on_record else request.order
        order = max(given, newest.ordered if newest else "", key=_STRENGTH.index)
    facts = facts_of(situation, state, mode, order)
    return Decision(situation, facts, rule_for(facts), order)
