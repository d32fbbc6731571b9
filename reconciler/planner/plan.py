"""Plans one cluster's share of a pass: decide by the rules, admit what can go now, and say what that takes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from reconciler.model.attempt import Attempt, Member
from reconciler.model.job import Job
from reconciler.model.layout import plain
from reconciler.model.ledger import Ledger
from reconciler.model.packages import LOOK_AGAIN
from reconciler.model.plan import Plan, Status
from reconciler.model.project import Project
from reconciler.model.request import Request
from reconciler.observation.evidence import Findings
from reconciler.planner import alike, blame, inputs, keys, moves, outputs, retries, upkeep, warnings
from reconciler.planner.actions import Actions
from reconciler.planner.admission import Admission, Surroundings, admit
from reconciler.planner.decisions import Decision, Premises, decide
from reconciler.planner.dependencies import Dependencies
from reconciler.planner.drafts import Drafts, specs_of
from reconciler.planner.edits import Edits, listings
from reconciler.planner.environments import Environments
from reconciler.planner.flaws import Flaws
from reconciler.planner.history import sort_out
from reconciler.planner.needs import members_of
from reconciler.planner.remedies import Remedies
from reconciler.planner.removed import removals
from reconciler.planner.renames import follow, former_name
from reconciler.planner.schedules import Occurrences
from reconciler.planner.stranded import mark_those_behind
from reconciler.planner.writers import Writers


def plan(project: Project, cluster: str, findings: Findings, request: Request, surroundings: Surroundings) -> Plan:
    here = (job for job in project.jobs if job.cluster == cluster)
    jobs = {job.name: inputs.stamped(job, findings.survey.layout, surroundings.inputs) for job in here}
    occurrences = Occurrences(jobs, follow(findings.ledger, jobs), findings.survey.now, request)
    planned = first = _plan(project, cluster, occurrences.jobs(), findings, request, surroundings)
    if occurrences.move_on(first):
        planned = _plan(project, cluster, occurrences.jobs(), findings, request, surroundings)
    return occurrences.described(planned, first)


def _plan(
    project: Project,
    cluster: str,
    jobs: Mapping[str, Job],
    findings: Findings,
    request: Request,
    surroundings: Surroundings,
) -> Plan:
    elsewhere = upkeep.placement(findings.ledger, project, cluster, surroundings.away)
    ledger = replace(upkeep.refresh(findings.ledger, jobs), elsewhere=elsewhere)
    histories = {member: sort_out(attempts, findings.rows) for member, attempts in ledger.attempts.items()}

    declared = {(job.name, task) for job in jobs.values() for task in job.tasks}
    removed = removals(project, cluster, histories, declared, request)

    lingering = [status for removal in removed if (status := removal.status())]

    bad_nodes = blame.bad_nodes(ledger, jobs, findings.rows, findings.survey.now)
    remedies = Remedies(bad_nodes, ledger.nodes_cleared, surroundings.capacity)

    # Which members are blocked, or wanted again, shows only in admission. Each round settles one more step of `needs`.
    flaws, premises = Flaws(Writers(histories, ledger.specs, jobs, findings.survey)), Premises({}, frozenset())
    edits, drafts = Edits(ledger.listings), Drafts(findings.survey, project.checkout, ledger, remedies)
    max_active = project.config.limits.max_active
    may_follow = alike.may_follow(histories.values(), findings.twins, max_active)
    while True:
        decisions = decide(jobs, histories, flaws, edits, remedies, findings.survey.now, request, premises, may_follow)
        environments = Environments(project, cluster, ledger, findings.survey, request, surroundings.builds)
        admissions = admit(
            decisions, findings.rows, surroundings, max_active, lingering, environments, drafts.following
        )
        if premises == (premises := _premises(jobs, admissions, request, premises)):
            break

    current = _current(admissions, drafts)
    dependencies = Dependencies(current, _ending_twins(findings, request))
    act = Actions(admissions, findings, drafts, current, dependencies, request.mode)
    effects = [*(removal.effect(findings) for removal in removed), *map(act.of, admissions)]
    actions = [effect.action for effect in effects if effect.action]

    notes = [attempt for decision in decisions for attempt in decision.notes()]
    closed = [attempt for effect in effects for attempt in effect.closed]
    acted_on = [action.job for action in actions if action.job]
    specs, listed = {**ledger.specs, **specs_of(acted_on)}, {**ledger.listings, **listings(acted_on)}
    needed = environments.of_plan(decisions, actions)
    return Plan(
        cluster=cluster,
        survey=findings.survey,
        ledger=replace(_with_voided(ledger.put([*notes, *closed]), admissions, request), specs=specs, listings=listed),
        statuses=mark_those_behind([*lingering, *_statuses(admissions)]),
        actions=actions,
        current=current,
        live={member: history.live for member, history in histories.items() if history.live},
        look_again=LOOK_AGAIN if any(each.is_coming for each in needed) else _look_again(decisions),
        environments=needed,
        unproven=_unproven(decisions),
        warnings=[
            *warnings.about(actions, findings, histories, declared),
            *warnings.about_a_namespace(actions, project.config),
            *moves.stranded(project, surroundings.away),
        ],
        relies_on=outputs.relied_on(admissions, request),
        left_out=premises.left_out,
        bad_nodes=bad_nodes,
        needs_capacity=remedies.needs_capacity,
    )


def _premises(jobs: Mapping[str, Job], admissions: Sequence[Admission], request: Request, last: Premises) -> Premises:
    wanted = outputs.to_remake(admissions, request)
    remade = {each.decision.member: each.status.missing for each in admissions if each.decision.member in wanted}
    choosy = {need for job in jobs.values() for need in job.needs if need.only}
    if not choosy:
        return Premises({**remade, **last.remade}, frozenset())
    chosen_from = {member for need in choosy for member in members_of(replace(need, by_index=False), None, jobs)}
    failed = frozenset(each.decision.member for each in admissions if each.readiness == "ended badly")
    return Premises({**remade, **last.remade}, failed & chosen_from)


def _with_voided(ledger: Ledger, admissions: Iterable[Admission], request: Request) -> Ledger:
    """Once a lost result is being made again its old success must never count, even if the new attempt fails."""
    voided = []
    for admission in admissions:
        decision = admission.decision
        history = decision.situation.history
        if history.flaws and (admission.submits or (decision.rule.submits and request.remake)):
            lost = {old.ticket: flaw.reason for old, flaw in history.voided(decision.version) if flaw.kind == "lost"}
            attempts = ledger.attempts[decision.member]
            voided += [each._replace(voided=lost[each.ticket]) for each in attempts if each.ticket in lost]
    return ledger.put(voided) if voided else ledger


def _statuses(admissions: Iterable[Admission]) -> Iterator[Status]:
    for admission in admissions:
        yield admission.status
        for member, job, attempt, row in admission.decision.followers:
            yield admission.status._replace(member=member, job=job, attempt=attempt, row=row)


def _current(admissions: Iterable[Admission], drafts: Drafts) -> Mapping[Member, Attempt]:
    current = {}
    for admission in admissions:
        decision = admission.decision
        if admission.status.state == "blocked" and not decision.situation.row:
            continue  # What an older version of it left must not be handed to a job that goes ahead without it.
        if attempt := drafts.following(decision) if admission.submits else decision.attempt:
            current[decision.member] = attempt
        for member, _, attempt, _ in decision.followers:
            current[member] = attempt
    return current


def _ending_twins(findings: Findings, request: Request) -> frozenset[str]:
    twins = findings.twins.values() if request.mode == "reconcile" else ()
    return frozenset(row.slurm_id for rows in twins for row in rows)


def _look_again(decisions: Sequence[Decision]) -> int | None:
    backing_off = (each for each in decisions if each.facts.state == "retrying" and not each.facts.due)
    waits = (
        retries.due_at(each.attempt) - each.situation.now
        for each in backing_off
        if each.attempt and each.is_in_reach and each.rule.do == "leave"
    )
    return min(waits, default=None)


def _unproven(decisions: Sequence[Decision]) -> frozenset[str]:
    """Every name under which the archive might have such a job."""
    names: set[str] = set()
    for decision in decisions:
        if decision.is_unproven:
            job, current = decision.situation.job, decision.situation.history.current
            names.update([job.name, former_name(job)])
            names.update([plain(current.home), keys.former_name(current)] if current else ())
    return frozenset(names - {""})
