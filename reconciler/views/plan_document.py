"""The plan as a document: the JSON that `plan` prints and saves, and the source of every other view of it."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NotRequired, TypedDict

from reconciler.model import actions as model
from reconciler.model.actions import Cancel, Submit, Update, Verb, new_resources
from reconciler.model.ledger import Member
from reconciler.model.plan import Plan, Result, Status, soonest
from reconciler.model.project import Project
from reconciler.model.publication import Publication
from reconciler.model.request import Approval, Selection
from reconciler.slurm import ranges
from reconciler.views import environments
from reconciler.views.cost import Cost, cost_of, total
from reconciler.views.footprint import Footprint, estimate

VERBS: tuple[Verb, ...] = ("submit", "resubmit", "update", "replace", "cancel")
_WAITS = "waiting", "blocked", "retrying"


class FieldChange(TypedDict):
    field: str
    before: str | None
    after: str | None


class Check(TypedDict):
    start: str | None
    fault: str | None


class ActionResult(TypedDict):
    status: str
    slurm_id: str | None
    message: str


class Action(TypedDict):
    job: str
    action: Verb
    reason: str
    rerun: bool
    """Whether the job had succeeded."""
    manifest: str
    cluster: str
    indices: str | None
    slurm_id: str | None
    """Of the job that is updated or ended."""
    changes: list[FieldChange]
    work: dict[str, str]
    """The manifest's work keys, where a job is submitted for the first time."""
    resources: dict[str, str]
    secrets: list[str]
    """The names of the variables that the job would be handed."""
    policy_edits: list[FieldChange]
    policy_messages: list[str]
    cost: Cost
    digest: str
    """Equal for two actions that would do the same."""
    check: NotRequired[Check]
    result: NotRequired[ActionResult]


class Held(TypedDict):
    job: str
    state: str
    reason: str


class Copy(TypedDict):
    job: str
    output: str
    target: str
    done: bool
    error: str | None
    """Why the last copy failed."""


class SelectionDocument(TypedDict):
    names: list[str]
    labels: dict[str, str]
    clusters: list[str]


class PlanDocument(TypedDict):
    version: int
    project: str
    commit: str | None
    clean: bool
    selection: SelectionDocument
    actions: list[Action]
    summary: dict[str, int]
    reruns: int
    """How many of the submissions are of jobs that had succeeded."""
    cost: Cost
    footprint: Footprint
    publish: list[Copy]
    held: list[Held]
    """Jobs that would be submitted, were something not in their way."""
    outdated: list[str]
    """Jobs that keep older work or files than the manifests have."""
    outdated_reasons: dict[str, str]
    packages: list[environments.EnvironmentEntry]
    warnings: list[str]
    refusals: list[str]
    """Why the guards would refuse to apply this plan."""
    unreachable: dict[str, str]
    look_again: int | None
    """In how many seconds time alone will call for another pass, if it will."""
    against: NotRequired[str]
    ledger_written: NotRequired[dict[str, int | None]]
    """When, by cluster, if the plan rests on the ledger alone."""


def plan_document(
    project: Project, plans: Sequence[Plan], selection: Selection, results: Mapping[str, Mapping[Member, Result]] = {}
) -> PlanDocument:
    actions = [action for plan in plans for action in _entries(plan, results.get(plan.cluster, {}))]
    counts = Counter(action["action"] for action in actions)
    left = [status for plan in plans for status in _left_as_they_are(plan, selection)]
    outdated = {each.member[0]: each.outdated for each in left if each.state not in _WAITS}
    footprint, too_much = estimate([each for plan in plans for each in plan.submissions])
    return PlanDocument(
        version=1,
        project=project.config.project,
        commit=project.checkout.commit or None,
        clean=project.checkout.clean,
        selection={"names": [*selection.names], "labels": {**selection.labels}, "clusters": [*selection.clusters]},
        actions=actions,
        summary={verb: counts[verb] for verb in VERBS},
        reruns=sum(action["rerun"] for action in actions),
        cost=total(action["cost"] for action in actions),
        footprint=footprint,
        publish=[copy_of(each) for plan in plans for each in plan.publications],
        held=_held(left),
        outdated=list(outdated),
        outdated_reasons=outdated,
        packages=environments.entries(plans),
        warnings=[*map(str, project.warnings), *(warning for plan in plans for warning in plan.warnings), *too_much],
        refusals=[],
        unreachable={},
        look_again=soonest(plans),
    )


def copy_of(each: Publication) -> Copy:
    return Copy(job=each.member[0], output=each.output, target=each.target, done=each.done, error=each.error or None)


def _left_as_they_are(plan: Plan, selection: Selection) -> list[Status]:
    """The selected members that wait or are outdated, and have no action."""
    acting = {action.member for action in plan.actions}
    notable = (each for each in plan.statuses if (each.state in _WAITS or each.outdated) and each.member not in acting)
    return [each for each in notable if each.job and selection.holds_job(each.job)]


def _held(statuses: Iterable[Status]) -> list[Held]:
    held: dict[str, Held] = {}
    for status in statuses:
        if status.state in _WAITS:
            held.setdefault(status.member[0], Held(job=status.member[0], state=status.state, reason=status.reason))
    return list(held.values())


def approval_of(document: PlanDocument) -> Approval:
    actions = document["actions"]
    return Approval({each["digest"]: f"{each['action']} {each['job']} ({each['reason']})" for each in actions})


def _entries(plan: Plan, results: Mapping[Member, Result]) -> Iterable[Action]:
    """The indices of an array that fare alike make one entry."""
    groups: dict[object, list[model.Action]] = {}
    for action in plan.actions:
        result = results.get(action.member)
        groups.setdefault(
            (action.member[0], action.verb, _kind_of_reason(action), result and result.status), []
        ).append(action)
    for group in groups.values():
        entry = _entry(group, plan)
        if result := results.get(group[0].member):
            slurm_id = result.slurm_ref.partition("_")[0] if entry["indices"] else result.slurm_ref
            entry["result"] = ActionResult(status=result.status, slurm_id=slurm_id or None, message=result.message)
        yield entry


def _kind_of_reason(action: model.Action) -> str:
    """Without what is particular to one index, such as a path."""
    return action.reason.partition(": ")[0] if action.verb in ("submit", "replace") else action.reason


def _entry(group: Sequence[model.Action], plan: Plan) -> Action:
    first = group[0]
    tasks = [task for _, task in (action.member for action in group) if task is not None]
    slurm_id = _slurm_ref(first).partition("_")[0] if tasks else _slurm_ref(first)
    job = None if isinstance(first, Cancel) else first.job
    edits = job.policy_edits.items() if job else ()
    return Action(
        job=first.member[0],
        action=first.verb,
        reason=first.reason,
        rerun=any(isinstance(action, Submit) and action.rerun for action in group),
        manifest=(first.job or plan.ledger.attempts[first.member][-1]).manifest,
        cluster=plan.cluster,
        indices=ranges.compress(tasks) or None,
        slurm_id=slurm_id or None,
        changes=[FieldChange(field=field, before=before, after=after) for field, before, after in first.changes],
        work=dict(job.fields) if job and first.verb == "submit" and not first.changes else {},
        resources=dict(new_resources(first) or {}),
        secrets=list(first.job.handling.secrets) if isinstance(first, Submit) else [],
        policy_edits=[FieldChange(field=field, before=before, after=after) for field, (before, after) in edits],
        policy_messages=list(job.policy_messages) if job else [],
        cost=cost_of(group, plan.survey.now),
        digest=hashlib.sha256(json.dumps([plan.cluster, *map(_essence, group)]).encode()).hexdigest()[:16],
    )


def _slurm_ref(action: model.Action) -> str:
    """Of the job that is updated or ended."""
    if isinstance(action, Update):
        return action.attempt.slurm_ref
    return next((ending.row.slurm_ref for ending in action.endings if ending.row), "")


def _essence(action: model.Action) -> list[object]:
    """What an action does, apart from anything that moves by itself, such as a job going from queued to running.

    Saved plans hold its digest, so its form may never change.
    """
    draft: object = None
    handed: object = None
    updated: object = None
    if isinstance(action, Submit):
        attempt, job = action.draft, action.job
        draft = [attempt.version, attempt.files, attempt.number, sorted(attempt.options.items())]
        handed = [job.handling.secrets, sorted(job.policy_edits.items())]
    elif isinstance(action, Update) and action.updated:
        updated = sorted(action.updated.options.items()) or {}
    ended = sorted(ending.attempt.token for ending in action.endings)
    return [action.member, action.verb, draft, handed, ended, updated]
