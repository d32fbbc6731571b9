"""The plan as a document: the JSON that `plan` prints and saves, and the source of every other view of it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NotRequired, TypedDict

from reconciler.model.actions import Verb
from reconciler.model.attempt import Member
from reconciler.model.plan import Plan, Result, Status, soonest
from reconciler.model.project import Project
from reconciler.model.publication import Publication
from reconciler.model.request import Approval, Selection
from reconciler.slurm import ranges
from reconciler.views import environments
from reconciler.views.cost import Cost, total
from reconciler.views.footprint import Footprint, estimate
from reconciler.views.grouping import grouped
from reconciler.views.plan_actions import Action, actions_of

VERBS: tuple[Verb, ...] = ("submit", "resubmit", "update", "replace", "cancel")
_WAITS = "waiting", "blocked", "retrying"


class Held(TypedDict):
    job: str
    manifest: str
    state: str
    reason: str
    indices: str | None
    """Those of an array that this is true of."""
    other_indices: str | None
    """Those that are held for other reasons."""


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
    with_needs: bool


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
    unselected_needs: bool
    """Whether any of those needs a job that the selection leaves out, and that has not succeeded."""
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
    order: NotRequired[str]
    """`retry` or `cancel`, if it is the plan of that command."""
    followers: NotRequired[list[str]]
    """The jobs that a retry leaves to the next pass, which runs them again."""
    against: NotRequired[str]
    ledger_written: NotRequired[dict[str, int | None]]
    """When, by cluster, if the plan rests on the ledger alone."""


def plan_document(
    project: Project, plans: Sequence[Plan], selection: Selection, results: Mapping[str, Mapping[Member, Result]] = {}
) -> PlanDocument:
    actions = [action for plan in plans for action in actions_of(plan, results.get(plan.cluster, {}))]
    counts = Counter(action["action"] for action in actions)
    left = [status for plan in plans for status in _left_as_they_are(plan, selection)]
    outdated = {each.member[0]: each.outdated for each in left if each.state not in _WAITS}
    held = [each for each in left if each.state in _WAITS]
    footprint, too_much = estimate([each for plan in plans for each in plan.submissions])
    return PlanDocument(
        version=1,
        project=project.config.project,
        commit=project.checkout.commit or None,
        clean=project.checkout.clean,
        selection=SelectionDocument(
            names=list(selection.names),
            labels=dict(selection.labels),
            clusters=list(selection.clusters),
            with_needs=selection.with_needs,
        ),
        actions=actions,
        summary={verb: counts[verb] for verb in VERBS},
        reruns=sum(action["rerun"] for action in actions),
        cost=total(action["cost"] for action in actions),
        footprint=footprint,
        publish=[copy_of(each) for plan in plans for each in plan.publications],
        held=_held(held),
        unselected_needs=_has_unselected_needs(held, plans, selection),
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
    return [each for each in notable if each.job and selection.holds_member(each.job, each.member[1])]


def _held(statuses: Iterable[Status]) -> list[Held]:
    by_job = grouped(statuses, lambda status: status.member[0])
    return list(map(_held_job, by_job.values()))


def _held_job(members: Sequence[Status]) -> Held:
    first = members[0]
    alike, others = list[int](), list[int]()
    for each in members:
        if (index := each.member[1]) is not None:
            (alike if (each.state, each.reason) == (first.state, first.reason) else others).append(index)
    return Held(
        job=first.member[0],
        manifest=first.manifest,
        state=first.state,
        reason=first.reason,
        indices=ranges.compress(alike) or None,
        other_indices=ranges.compress(others) or None,
    )


def _has_unselected_needs(held: Sequence[Status], plans: Sequence[Plan], selection: Selection) -> bool:
    if selection.with_needs or not (held and (selection.names or selection.labels)):
        return False
    needs = {need for each in held if each.job for need in each.job.needs}
    needed = {name for need in needs for name in need.jobs}
    unfinished = (each.job for plan in plans for each in plan.statuses if each.job and each.state != "succeeded")
    return any(job.name in needed and not selection.holds_job(job) for job in unfinished)


def approval_of(document: PlanDocument) -> Approval:
    actions = document["actions"]
    return Approval({each["digest"]: f"{each['action']} {each['job']} ({each['reason']})" for each in actions})
