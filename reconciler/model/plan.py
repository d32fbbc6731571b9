"""What a pass decided, and how that went."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from reconciler.errors import ReconcilerError
from reconciler.model.actions import Action, Submit, Update
from reconciler.model.attempt import Attempt, Member
from reconciler.model.job import Job
from reconciler.model.ledger import Ledger
from reconciler.model.observation import Row, Survey
from reconciler.model.packages import Environment
from reconciler.model.publication import Publication
from reconciler.model.submission import Receipt
from reconciler.model.tuples import quick_to_copy

State = Literal[
    "new",
    "waiting",
    "queued",
    "running",
    "succeeded",
    "retrying",
    "failed",
    "cancelled",
    "rejected",
    "blocked",
    "unknown",
]

ResultStatus = Literal["done", "rejected", "waiting", "deferred", "declined", "unsure"]

ENDED_BADLY: frozenset[State] = frozenset({"failed", "cancelled", "blocked", "unknown"})


@quick_to_copy
class Status(NamedTuple):
    """How one member stands, before the pass acts."""

    member: Member
    job: Job | None
    """None once its manifest is gone."""
    state: State
    reason: str = ""
    attempt: Attempt | None = None
    row: Row | None = None
    outdated: str = ""
    """Why its result does not follow from its manifest and inputs."""
    stuck: bool = False
    """It has not ended, and time alone will not move it."""
    behind: bool = False
    """It waits for a job that is not in the queue or cannot start, and moves only once that has."""
    missing: str = ""
    """Which of its outputs was found to be gone."""
    ahead: bool = False
    """It recurs, and its occurrence is in the future."""
    last_run: Attempt | None = None
    next_occurrence: int = 0
    refused: bool = False
    """It is alive, and Slurm refused the attempt that was to replace it."""
    unread: bool = False
    """It has no `job` because the project is not valid, and stands as its record has it."""

    @property
    def manifest(self) -> str:
        known = self.job or self.attempt
        return known.manifest if known else ""


class Output(NamedTuple):
    name: str
    path: str
    entries: int
    """How many files and folders it must come to."""


class BadNode(NamedTuple):
    """A node that the whole project avoids."""

    name: str
    cause: Literal["node_check", "failures"]
    members: tuple[Member, ...]
    """Those that failed on it."""
    until: int


@dataclass(frozen=True, slots=True)
class Plan:
    """One cluster's share of a pass."""

    cluster: str
    survey: Survey
    ledger: Ledger
    """With all that was learned, and none of what is yet to be done."""
    statuses: Sequence[Status]
    actions: Sequence[Action]
    current: Mapping[Member, Attempt]
    """The attempt that stands for each member once the actions are taken."""
    live: Mapping[Member, Sequence[tuple[Attempt, Row]]]
    look_again: int | None = None
    """In how many seconds time alone will call for an action, if it will."""
    unproven: frozenset[str] = frozenset()
    """Jobs whose declared version might be found to have succeeded, were the archive read."""
    environments: Sequence[Environment] = ()
    warnings: Sequence[str] = ()
    relies_on: Mapping[Member, Sequence[Output]] = field(default_factory=dict)
    """The outputs of finished members that must be looked at, before the plan can be trusted."""
    left_out: frozenset[Member] = frozenset()
    """The members that `only: succeeded` passes over."""
    publications: Sequence[Publication] = ()
    """The targets that do not hold their outputs."""
    bad_nodes: Sequence[BadNode] = ()
    needs_capacity: bool = False
    """Whether it rests on the cluster's nodes and limits, and was made without them."""

    @property
    def submissions(self) -> list[Submit]:
        return [action for action in self.actions if isinstance(action, Submit)]

    @property
    def updates(self) -> list[Update]:
        return [action for action in self.actions if isinstance(action, Update)]


class Result(NamedTuple):
    """How one action went. `declined` is an update that Slurm would not make; after `unsure`, the next pass looks."""

    status: ResultStatus
    slurm_ref: str = ""
    message: str = ""

    @classmethod
    def of(cls, receipt: Receipt, attempt: Attempt) -> "Result":
        match receipt.answer:
            case "accepted":
                return cls("done", attempt.slurm_ref, receipt.message)
            case "refused":
                return cls("rejected", "", receipt.message)
            case "unknown":
                return cls("unsure", "", receipt.message)
            case "limit":
                return cls("waiting", "", receipt.message)
        return cls("deferred", "", receipt.message)


@dataclass(frozen=True, slots=True)
class Execution:
    plan: Plan
    results: Mapping[Member, Result]

    @property
    def was_declined(self) -> bool:
        return any(result.status == "declined" for result in self.results.values())


@dataclass(frozen=True, slots=True)
class Report:
    """What a pass did."""

    executions: Sequence[Execution]
    failures: Mapping[str, ReconcilerError]
    """The clusters on which the pass could not be made, or not to its end."""
    applied: frozenset[str] = frozenset()
    """The commits that the clusters had last been given, when the pass first looked."""
    was_taken_over: bool = False
    """Whether another pass got in after ours had put its plan on record, and so may have carried that out."""

    @property
    def plans(self) -> list[Plan]:
        return [each.plan for each in self.executions]

    @property
    def look_again(self) -> int | None:
        return soonest(self.plans)

    def followed_by(self, later: "Report") -> "Report":
        """Two passes as one. For a member that both acted on, the later action stands."""
        merged = {each.plan.cluster: each for each in self.executions}
        for each in later.executions:
            first = merged.get(each.plan.cluster, each)
            actions = {action.member: action for action in (*first.plan.actions, *each.plan.actions)}
            plan = replace(each.plan, actions=list(actions.values()))
            merged[plan.cluster] = Execution(plan, {**first.results, **each.results})
        taken_over = self.was_taken_over or later.was_taken_over
        mended = {plan.cluster for plan in later.plans}
        lasting = {name: error for name, error in self.failures.items() if name not in mended}
        return Report(list(merged.values()), {**lasting, **later.failures}, self.applied, taken_over)


def soonest(plans: Iterable[Plan]) -> int | None:
    """In how many seconds the first of them should be looked at again."""
    return min((plan.look_again for plan in plans if plan.look_again is not None), default=None)
