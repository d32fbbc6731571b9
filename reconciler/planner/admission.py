"""Which of the submissions that the rules call for can be made now. It is settled over all members at once."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field

from reconciler.model.attempt import Attempt, Member, Ticket, member_name
from reconciler.model.job import Job
from reconciler.model.observation import Row
from reconciler.model.packages import Build
from reconciler.model.plan import Status
from reconciler.planner import inputs, packs, places, resources
from reconciler.planner.decisions import Decision
from reconciler.planner.environments import Environments
from reconciler.planner.needs import Readiness, Upstream, Upstreams, needed_manifests
from reconciler.planner.status import Delay, delay_by_needs, readiness_of, status_of
from reconciler.slurm.capacity import Capacity
from reconciler.slurm.pending import explain_full_queue
from reconciler.slurm.states import is_held


@dataclass(frozen=True, slots=True)
class Surroundings:
    """What can delay a submission, beside the limits and the jobs that it needs."""

    secrets: Collection[str] = ()
    """The names of the variables that are set."""
    away: Mapping[str, str] = field(default_factory=dict)
    """Jobs and manifests that may be alive on another cluster, and its name."""
    builds: Mapping[str, Build] | None = field(default=None, kw_only=True)
    """By the name of an environment. None if nothing was looked at."""
    inputs: Mapping[str, str] | None = None
    """The size and time of each declared input that is there, by path. None if nothing was looked at."""
    gone: Mapping[Member, str] = field(default_factory=dict)
    """Finished members that were found to lack an output, and which."""
    capacity: Capacity | None = field(default=None, kw_only=True)
    """None if the cluster was not asked."""


@dataclass(slots=True)
class Admission:
    decision: Decision
    upstream: Upstream
    status: Status
    submits: bool
    readiness: Readiness
    gives_way: bool = False
    """Whether it leaves the queue, because it cannot start and its place is needed."""

    @property
    def can_start(self) -> bool:
        """Whether it is in the queue after this pass, with all that it waits for."""
        return self.readiness == "in the queue"


def admit(
    decisions: Sequence[Decision],
    rows: Mapping[Ticket, Row],
    surroundings: Surroundings,
    max_active: int | None,
    undeclared: Sequence[Status],
    environments: Environments,
    draft_of: Callable[[Decision], Attempt],
) -> list[Admission]:
    """`undeclared` are the live members that no manifest has any more."""
    needed = needed_manifests(each.situation.job for each in decisions)
    jobs = {each.member[0]: each.situation.job for each in decisions} if needed else {}

    def walk(shares: places.Shares) -> list[Admission]:
        upstreams, admissions = Upstreams(jobs), []
        for decision in decisions:
            member, job, submits = decision.member, decision.situation.job, decision.rule.submits
            upstream = upstreams.of(job, member[1])
            delay = _delay(job, upstream, surroundings) if submits else None
            if submits and (delay is None or delay.behind):
                delay = environments.delay(decision) or delay
            if not delay and member in shares.left_out:
                delay = _no_place(decision, max_active, member in shares.refused)
            status = status_of(decision, upstream, delay, rows)
            readiness = readiness_of(decision, upstream, delay, status)
            if readiness == "succeeded" and (lacks := _lacks(decision, surroundings)):
                readiness, status = "lost", status._replace(missing=lacks)
            if job.manifest in needed:
                upstreams.note(member, readiness, status.missing)
            admissions.append(
                Admission(decision, upstream, status, submits and not delay, readiness, member in shares.giving_way)
            )
        return admissions

    unlimited = walk(places.Shares())
    if max_active is None and not any(_met_site_limit(each) for each in unlimited if each.submits):
        return unlimited
    candidates = [_candidate(each, draft_of) for each in unlimited]
    others = {_place(each.attempt) for each in undeclared if each.attempt}
    return walk(
        places.share(candidates, max_active, len(others - {each.place for each in candidates if each.has_place}))
    )


def _lacks(decision: Decision, surroundings: Surroundings) -> str:
    flaw = decision.situation.history.flaw(decision.attempt)
    return flaw.reason if flaw and flaw.kind == "lost" else surroundings.gone.get(decision.member, "")


def _delay(job: Job, upstream: Upstream, surroundings: Surroundings) -> Delay | None:
    by_needs = delay_by_needs(upstream)
    if by_needs and by_needs.state == "blocked":
        return by_needs
    if missing := [name for name in job.handling.secrets if name not in surroundings.secrets]:
        return Delay("waiting", f"the secret {missing[0]} is not set in the reconciler's environment", stuck=True)
    if job.stamps and (reason := inputs.missing(job)):
        return Delay("waiting", reason, stuck=True)
    if cluster := surroundings.away.get(job.name) or surroundings.away.get(job.manifest):
        return Delay("waiting", f"it may still be alive on {cluster}")
    return by_needs or (_delay_by_own_needs(job, upstream) if job.handling.max_parallel and upstream.awaits else None)


def _delay_by_own_needs(job: Job, upstream: Upstream) -> Delay | None:
    """Under `max_parallel` jobs wait for one another, so one that its own need may block would block the rest."""
    if not any(need.picked or need.by_index for need in job.needs):
        return None
    awaited = member_name(upstream.awaits[0].members[0])
    return Delay("waiting", f"with `max_parallel`, it is submitted once {awaited} has ended", behind=True)


def _no_place(decision: Decision, max_active: int | None, is_refused: bool) -> Delay:
    reason = (
        explain_full_queue("") if max_active is None else f"it waits its turn, as limits.max_active is {max_active}"
    )
    if refusal := _refusal(decision):
        reason += f", and Slurm refused it before: {refusal.detail}"
    return Delay("waiting", reason, behind=is_refused)


def _refusal(decision: Decision) -> Attempt | None:
    """The draft that Slurm refused, unless the manifest has been edited since."""
    draft, job = decision.situation.history.successor, decision.situation.job
    is_refused = draft and draft.setback == "refused" and draft.version == decision.version
    return draft if draft and is_refused and not resources.are_edited(draft, job) else None


def _met_site_limit(admission: Admission) -> bool:
    successor = admission.decision.situation.history.successor
    return admission.submits and successor is not None and successor.setback == "limit"


def _place(attempt: Attempt) -> Hashable:
    return attempt.carrier if attempt.pack_size else attempt.member


def _candidate(admission: Admission, draft_of: Callable[[Decision], Attempt]) -> places.Candidate:
    """A job that is replaced keeps its place. A point that leaves a pack, or enters one, needs another."""
    decision, job = admission.decision, admission.decision.situation.job
    live = [attempt for attempt, _ in decision.situation.history.live]
    place, fellows, leaves = _place(live[-1]) if live else decision.member, 1, None
    if (
        admission.submits
        and (job.handling.pack or place != decision.member)
        and not (draft := draft_of(decision)).slurm_id
    ):
        is_new = draft.pack_size and not draft.token
        leaves, live, fellows = place if live else None, [], draft.pack_size or 1
        place = packs.kind_of(draft, admission.upstream.awaits) if is_new else _place(draft)
    return places.Candidate(
        place=place,
        fellows=fellows,
        leaves=leaves,
        member=decision.member,
        awaits=admission.upstream.awaits,
        has_place=bool(live),
        can_start=admission.can_start,
        can_give_way=bool(live) and _can_give_way(decision),
        comes_back=decision.rule.do == "resubmit",
        met_site_limit=_met_site_limit(admission),
        was_refused=_refusal(decision) is not None,
    )


def _can_give_way(decision: Decision) -> bool:
    """Whether its one job waits for others, and can be taken out of the queue and put back later with nothing lost."""
    facts, situation = decision.facts, decision.situation
    if not (facts.mode == "reconcile" and facts.state == "queued" and situation.row and situation.row.dependency):
        return False
    ours_to_end = not (facts.frozen or facts.protected or facts.adopted or facts.begun or is_held(situation.row))
    return ours_to_end and decision.rule.do != "cancel" and len(situation.history.live) == 1
