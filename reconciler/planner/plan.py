"""Plans one cluster's share of a pass: decide by the rules, admit what can go now, and say what that takes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from reconciler.model.layout import plain
from reconciler.model.ledger import Attempt, Member
from reconciler.model.packages import LOOK_AGAIN
from reconciler.model.plan import Plan
from reconciler.model.project import Project
from reconciler.model.request import Request
from reconciler.observation.evidence import Findings
from reconciler.planner import moves, retries, upkeep, warnings
from reconciler.planner.actions import Actions
from reconciler.planner.admission import Admission, Surroundings, admit
from reconciler.planner.decisions import Decision, decide
from reconciler.planner.dependencies import Dependencies
from reconciler.planner.drafts import Drafts, specs_of
from reconciler.planner.environments import Environments
from reconciler.planner.history import sort_out
from reconciler.planner.removed import removals
from reconciler.planner.renames import former_name
from reconciler.planner.stranded import mark_those_behind


def plan(project: Project, cluster: str, findings: Findings, request: Request, surroundings: Surroundings) -> Plan:
    jobs = {job.name: job for job in project.jobs if job.cluster == cluster}
    elsewhere = upkeep.placement(findings.ledger, project, cluster, surroundings.away)
    ledger = replace(upkeep.refresh(findings.ledger, jobs), elsewhere=elsewhere)
    histories = {member: sort_out(attempts, findings.rows) for member, attempts in ledger.attempts.items()}

    decisions = decide(jobs, histories, findings, request)
    declared = {decision.member for decision in decisions}
    removed = removals(project, cluster, histories, declared, request)

    lingering = [status for removal in removed if (status := removal.status())]
    environments = Environments(project, cluster, ledger, findings.survey, request, surroundings.builds)
    admissions = admit(
        decisions, findings.rows, surroundings, project.config.limits.max_active, len(lingering), environments
    )

    drafts = Drafts(findings.survey, project.checkout, ledger)
    current = _current(admissions, drafts)
    act = Actions(findings, drafts, current, Dependencies(current, _ending_twins(findings, request)), request.mode)
    effects = [*(removal.effect(findings) for removal in removed), *map(act.of, admissions)]
    actions = [effect.action for effect in effects if effect.action]

    notes = [attempt for decision in decisions for attempt in decision.notes()]
    closed = [attempt for effect in effects for attempt in effect.closed]
    specs = {**ledger.specs, **specs_of(action.job for action in actions if action.job)}
    needed = environments.of_plan(decisions, actions)
    return Plan(
        cluster=cluster,
        survey=findings.survey,
        ledger=replace(ledger.put([*notes, *closed]), specs=specs),
        statuses=mark_those_behind([*lingering, *(admission.status for admission in admissions)]),
        actions=actions,
        current=current,
        live={member: history.live for member, history in histories.items() if history.live},
        look_again=LOOK_AGAIN if any(each.is_coming for each in needed) else _look_again(decisions),
        environments=needed,
        unproven=_unproven(decisions),
        warnings=[*warnings.about(actions, findings, histories, declared), *moves.stranded(project, surroundings.away)],
    )


def _current(admissions: Iterable[Admission], drafts: Drafts) -> Mapping[Member, Attempt]:
    current = {}
    for admission in admissions:
        decision = admission.decision
        if attempt := drafts.following(decision) if admission.submits else decision.attempt:
            current[decision.member] = attempt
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
            names.update([job.name, former_name(job), plain(current.home) if current else ""])
    return frozenset(names - {""})
