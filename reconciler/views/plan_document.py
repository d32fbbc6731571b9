"""The plan as a document: the JSON that `plan` prints and saves, and the source of every other view of it."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NotRequired, TypedDict

from reconciler.model.job import Options
from reconciler.model.ledger import Member
from reconciler.model.plan import Plan, Result, Step, Verb
from reconciler.model.project import Project
from reconciler.model.request import Selection
from reconciler.slurm import ranges
from reconciler.slurm.states import phase
from reconciler.slurm.usage import usage

VERBS: tuple[Verb, ...] = ("submit", "resubmit", "update", "replace", "cancel")


class FieldChange(TypedDict):
    field: str
    before: str | None
    after: str | None


class Cost(TypedDict):
    """Hours asked for, up to the time limits, and hours already run that would be thrown away."""

    gpu_hours: float
    cpu_hours: float
    lost_gpu_hours: float
    lost_cpu_hours: float
    without_time_limit: int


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
    cost: Cost
    held: list[Held]
    """Jobs that would be submitted, were something not in their way."""
    outdated: list[str]
    """Jobs that keep older work or files than the manifests have."""
    warnings: list[str]
    refusals: list[str]
    """Why the guards would refuse to apply this plan."""
    unreachable: dict[str, str]
    against: NotRequired[str]


def plan_document(
    project: Project, plans: Sequence[Plan], selection: Selection, results: Mapping[str, Mapping[Member, Result]] = {}
) -> PlanDocument:
    actions = [action for plan in plans for action in _actions(plan, results.get(plan.cluster, {}))]
    counts = Counter(action["action"] for action in actions)
    held: dict[str, Held] = {}
    outdated: dict[str, None] = {}
    for plan in plans:
        acting = {step.member for step in plan.steps}
        for status in plan.statuses:
            job, waits = status.job, status.state in ("waiting", "blocked", "retrying")
            if not (job and (waits or status.outdated)) or status.member in acting or not selection.holds_job(job):
                continue
            if waits:
                held.setdefault(job.name, Held(job=job.name, state=status.state, reason=status.reason))
            else:
                outdated[job.name] = None
    return PlanDocument(
        version=1,
        project=project.config.project,
        commit=project.checkout.commit or None,
        clean=project.checkout.clean,
        selection={"names": [*selection.names], "labels": {**selection.labels}, "clusters": [*selection.clusters]},
        actions=actions,
        summary={verb: counts[verb] for verb in VERBS},
        cost=total(action["cost"] for action in actions),
        held=list(held.values()),
        outdated=list(outdated),
        warnings=[*map(str, project.warnings), *(warning for plan in plans for warning in plan.warnings)],
        refusals=[],
        unreachable={},
    )


def total(costs: Iterable[Cost]) -> Cost:
    each = list(costs)
    return Cost(
        gpu_hours=round(sum(cost["gpu_hours"] for cost in each), 4),
        cpu_hours=round(sum(cost["cpu_hours"] for cost in each), 4),
        lost_gpu_hours=round(sum(cost["lost_gpu_hours"] for cost in each), 4),
        lost_cpu_hours=round(sum(cost["lost_cpu_hours"] for cost in each), 4),
        without_time_limit=sum(cost["without_time_limit"] for cost in each),
    )


def _actions(plan: Plan, results: Mapping[Member, Result]) -> Iterable[Action]:
    """The indices of an array that fare alike make one action."""
    groups: dict[object, list[Step]] = {}
    for step in plan.steps:
        result = results.get(step.member)
        groups.setdefault((step.member[0], step.verb, step.reason, result and result.status), []).append(step)
    prices: dict[int, tuple[float, float, bool]] = {}
    for steps in groups.values():
        action = _action(steps, plan, prices)
        if result := results.get(steps[0].member):
            slurm_id = result.slurm_ref.partition("_")[0] if action["indices"] else result.slurm_ref
            action["result"] = ActionResult(status=result.status, slurm_id=slurm_id or None, message=result.message)
        yield action


def _action(steps: Sequence[Step], plan: Plan, prices: dict[int, tuple[float, float, bool]]) -> Action:
    first = steps[0]
    job, tasks = first.job, [step.member[1] for step in steps if step.member[1] is not None]
    refs = [ending.row.slurm_ref for ending in first.endings if ending.row]
    slurm_id = first.target.slurm_ref if first.target else refs[0] if refs else ""
    gone = plan.ledger.attempts.get(first.member, ())
    edits = job.policy_edits.items() if job and first.verb != "cancel" else ()
    is_first = first.verb == "submit" and not first.changes
    return Action(
        job=first.member[0],
        action=first.verb,
        reason=first.reason,
        manifest=job.manifest if job else gone[-1].manifest,
        cluster=plan.cluster,
        indices=ranges.compress(tasks) or None,
        slurm_id=(slurm_id.partition("_")[0] if tasks else slurm_id) or None,
        changes=[FieldChange(field=field, before=before, after=after) for field, before, after in first.changes],
        work=dict(job.fields) if job and is_first else {},
        resources=dict(first.draft.options if first.draft else first.options or {}),
        secrets=list(job.handling.secrets) if job and first.draft else [],
        policy_edits=[FieldChange(field=field, before=before, after=after) for field, (before, after) in edits],
        policy_messages=list(job.policy_messages) if job and first.verb != "cancel" else [],
        cost=_cost(steps, plan.survey.now, prices),
        digest=hashlib.sha256(json.dumps([plan.cluster, *map(_essence, steps)]).encode()).hexdigest()[:16],
    )


def _essence(step: Step) -> list[object]:
    """What a step does, apart from anything that moves by itself, such as a job going from queued to running."""
    draft = step.draft and [step.draft.version, step.draft.files, step.draft.number, sorted(step.draft.options.items())]
    ended = sorted(ending.attempt.token for ending in step.endings)
    handed = step.draft and step.job and [step.job.handling.secrets, sorted(step.job.policy_edits.items())]
    return [step.member, step.verb, draft, handed, ended, step.options and sorted(step.options.items())]


def _cost(steps: Sequence[Step], now: int, prices: dict[int, tuple[float, float, bool]]) -> Cost:
    gpu = cpu = lost_gpu = lost_cpu = 0.0
    unlimited = 0
    for step in steps:
        if step.draft:
            key = id(step.draft.options)
            gpus, cpus, endless = prices.get(key) or prices.setdefault(key, _price(step.draft.options))
            gpu, cpu, unlimited = gpu + gpus, cpu + cpus, unlimited + endless
        elif step.target and step.options is not None:
            after, before = _price(step.options), _price(step.target.options)
            gpu, cpu = gpu + after[0] - before[0], cpu + after[1] - before[1]
        for attempt, _, row in step.endings:
            if row and phase(row.state) == "running" and row.started:
                size, hours = usage(attempt.options), max(now - row.started, 0) / 3600
                lost_gpu, lost_cpu = lost_gpu + size.gpus * hours, lost_cpu + size.cpus * hours
    return Cost(
        gpu_hours=round(gpu, 4),
        cpu_hours=round(cpu, 4),
        lost_gpu_hours=round(lost_gpu, 4),
        lost_cpu_hours=round(lost_cpu, 4),
        without_time_limit=unlimited,
    )


def _price(options: Options) -> tuple[float, float, bool]:
    size = usage(options)
    hours = (size.seconds or 0) / 3600
    return size.gpus * hours, size.cpus * hours, size.seconds is None
