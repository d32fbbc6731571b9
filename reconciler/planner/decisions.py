"""Looks each declared member up in the table of rules, in dependency order, since its version rests on its needs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from reconciler.model.attempt import Attempt, Member, Retry, Start
from reconciler.model.job import Job
from reconciler.model.request import Request, Selection
from reconciler.planner import alike, editions
from reconciler.planner.causes import Cause, Causes
from reconciler.planner.edits import Edits, columns
from reconciler.planner.facts import Facts, Situation, facts_of, on_change, state_of
from reconciler.planner.flaws import Flaws
from reconciler.planner.history import History
from reconciler.planner.needs import Versions, needed_manifests
from reconciler.planner.outdated import Outdated
from reconciler.planner.remedies import Remedies
from reconciler.planner.rules import Rule, rule_for
from reconciler.slurm.states import phase

_STRENGTH = "", "retry", "retry-latest", "retry-force"
_NO_CAUSE = Cause()


@dataclass(slots=True)
class Decision:
    situation: Situation
    facts: Facts
    rule: Rule
    order: Retry
    """The retry that was ordered, now or earlier."""
    start: Start
    """It goes with `order`."""
    cause: Cause = _NO_CAUSE
    voided: str = ""
    """Why an earlier success of the declared version no longer counts."""
    outdated: str = ""
    """Why the attempt that stands for it now is outdated."""
    followers: Sequence[alike.Follower] = ()
    """The members right after it that differ from it only in name, and so have no decision of their own."""
    member: Member = field(init=False)
    is_in_reach: bool = field(init=False)
    settled_by: Attempt | None = field(init=False)
    """The success that stands for the member, whatever was submitted after it."""
    attempt: Attempt | None = field(init=False)
    """The one that stands for the member now."""

    def __post_init__(self) -> None:
        situation, facts = self.situation, self.facts
        goes_back = self.rule.do == "cancel" and facts.mode == "reconcile"
        self.member = situation.member
        self.is_in_reach = facts.mode != "" and not facts.frozen
        self.settled_by = situation.done if goes_back or facts.state == "succeeded" else None
        self.attempt = self.settled_by or situation.history.current

    @property
    def version(self) -> str:
        """The one that the member will end up with, which is not the manifest's if it keeps its old work."""
        attempt = self.attempt
        if attempt is None or (self.rule.submits and self.rule.carry == "nothing"):
            return self.situation.version
        return attempt.version

    @property
    def stays_outdated(self) -> bool:
        """Whether it is outdated once the rule has been followed, by a fault of its own."""
        situation, attempt = self.situation, self.attempt
        if attempt is None or (self.rule.submits and self.rule.carry == "nothing"):
            return False
        if self.rule.submits:
            return (attempt.version, attempt.files) != (situation.version, situation.job.files.digest)
        return bool(situation.outdates(attempt))

    @property
    def root_cause(self) -> str:
        """The change that led to the version which it will end up with."""
        attempt = self.attempt
        if attempt and attempt.version == self.version:
            return attempt.cause
        if attempt is None or self.cause.root:
            return self.cause.root
        if self.facts.order == "anew":
            return f"{self.member[0]} was ordered to run again"
        if names := columns(attempt, self.situation.job):
            return f"column {names[0]} of {self.member[0]} changed"
        files = self.situation.tracked_files(attempt)
        return f"{files} changed" if files else f"{self.member[0]} was edited"

    @property
    def is_unproven(self) -> bool:
        """Whether the declared version is neither known to have succeeded, nor goes on as the current attempt's."""
        version, history = self.situation.version, self.situation.history
        starts_afresh = self.rule.submits and self.rule.carry == "nothing"
        is_current = history.current and history.current.version == version and not starts_afresh
        return not is_current and not history.done(version)

    def notes(self) -> Iterable[Attempt]:
        """What no later pass could work out: that an order is pending, or that an older attempt stands again."""
        if not self.is_in_reach or self.facts.mode == "tend":
            return ()
        if self.rule.submits:
            return self.situation.history.notes(self.order, self.start, self.settled_by)
        return self.situation.history.notes("", "", self.settled_by)


class Premises(NamedTuple):
    """What only admission can tell, and so is taken from an earlier round of planning."""

    remade: Mapping[Member, str]
    """The members whose outputs are to be made again, and what each lacks."""
    left_out: frozenset[Member]
    """The members that `only: succeeded` passes over."""


def decide(
    jobs: Mapping[str, Job],
    histories: Mapping[Member, History],
    flaws: Flaws,
    edits: Edits,
    remedies: Remedies,
    now: int,
    request: Request,
    premises: Premises,
    may_follow: bool,
) -> list[Decision]:
    """`jobs` has each job after those that it needs. See `alike` for the members that follow another."""
    walk, decisions = _Walk(jobs, flaws, edits, remedies, now, premises.left_out), []
    selects_all = request.selection == Selection() and not request.indices
    followers: list[alike.Follower] = []
    to_follow = None
    for job in jobs.values():
        selected = selects_all or request.selection.holds_job(job)
        for task in job.tasks:
            member = job.name, task
            history, lacks = histories.get(member) or History(), premises.remade.get(member, "")
            is_reached = selects_all or bool(lacks) or (selected and request.reaches(member))
            traits = alike.traits_of(job, history) if may_follow else None
            if (traits, is_reached) == to_follow:
                followers.append((member, job, *history.live[0]))
                continue
            history = history if job.handling.service else flaws.of(history, lacks)
            decisions.append(decision := walk.decide(member, job, history, request, is_reached))
            to_follow = (traits, is_reached) if traits and walk.can_be_followed(decision) else None
            if to_follow:
                decision.followers = followers = []
    return decisions


class _Walk:
    def __init__(
        self,
        jobs: Mapping[str, Job],
        flaws: Flaws,
        edits: Edits,
        remedies: Remedies,
        now: int,
        left_out: frozenset[Member],
    ) -> None:
        self._versions, self._outdated, self._now = Versions(jobs, left_out), Outdated(jobs, flaws), now
        self._causes, self._edits, self._remedies = Causes(jobs, self._versions), edits, remedies
        self._needed = needed_manifests(jobs.values())

    def decide(self, member: Member, job: Job, history: History, request: Request, is_reached: bool) -> Decision:
        decision = _look_up(self._situation(member, editions.in_force(job, history), history), request, is_reached)
        voided = history.flaws and history.voided(decision.situation.version)
        if decision.rule.submits and _needs_another_edition(decision):
            decision = replace(decision, situation=self._situation(member, editions.another(job, history), history))
        if voided:
            decision.voided = voided[-1][1].reason
        situation, attempt = decision.situation, decision.attempt
        if decision.rule.submits:
            decision.cause = self._causes.of(situation.job, member[1], attempt)
        if attempt:
            decision.outdated = situation.outdates(attempt) or self._outdated.by_needs(job, member[1])
        if job.manifest in self._needed:
            self._note_for_dependents(job, decision)
        return decision

    def can_be_followed(self, decision: Decision) -> bool:
        job, attempt = decision.situation.job, decision.attempt
        is_left_alone = decision.rule.do == "leave" and not decision.facts.edited and job.manifest not in self._needed
        return is_left_alone and attempt is not None and alike.is_self_contained(job, attempt)

    def _note_for_dependents(self, job: Job, decision: Decision) -> None:
        member, version = decision.member, decision.version
        self._versions.note(member, version)
        self._causes.note(job, decision.root_cause)
        stays_outdated = decision.stays_outdated or bool(self._outdated.by_needs(job, member[1]))
        self._outdated.note(member, decision.situation.history, version, stays_outdated)

    def _situation(self, member: Member, job: Job, history: History) -> Situation:
        version = self._versions.declared(job, member[1])
        history = history.facing(version)
        done, row = _done(job, version, history), history.live_row(history.current)
        attempt = history.current if row or not done else done
        is_same = job.needs and attempt and attempt.version == version
        ill_timed = self._outdated.by_timing(job, member[1], history, attempt) if is_same and attempt else ""
        growth = self._remedies.growth(None if done else history.current, job)
        avoids = self._remedies.avoids(attempt) if attempt and row and phase(row.state) == "queued" else ""
        return Situation(member, job, version, history, done, row, self._now, ill_timed, self._edits, growth, avoids)


def _needs_another_edition(decision: Decision) -> bool:
    """Whether its new results must not pass for those that this version has had, so that its dependents follow."""
    job, version, history = decision.situation.job, decision.situation.version, decision.situation.history
    if job.handling.service or decision.rule.carry != "nothing":
        return False
    if history.done(version):
        return True
    return any(
        flaw.kind == "superseded" or attempt.files != job.files.digest or decision.facts.order == "anew"
        for attempt, flaw in history.voided(version)
    )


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
    is_wanted = not request.states or state in request.states or situation.history.is_voided(situation.history.current)
    mode = request.mode if selected and is_wanted else ""
    order: Retry = ""
    start: Start = ""
    if mode != "cancel" and (request.order or (newest and newest.ordered)):
        given = "" if situation.job.cluster in request.on_record else request.order
        order = max(given, newest.ordered if newest else "", key=_STRENGTH.index)
        start = (request.start if given else "") or (newest.ordered_start if newest and newest.ordered else "")
    facts = facts_of(situation, state, mode, order)
    return Decision(situation, facts, rule_for(facts), order, start)
