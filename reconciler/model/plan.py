"""What a pass decided, and how that went."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from reconciler.model.job import Job, Options
from reconciler.model.ledger import Attempt, Ledger, Member, Stop
from reconciler.model.observation import Row, Survey
from reconciler.model.submission import Receipt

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
Verb = Literal["submit", "resubmit", "update", "replace", "cancel"]

ENDED_BADLY: frozenset[State] = frozenset({"failed", "cancelled", "blocked", "unknown"})


class Status(NamedTuple):
    """How one member stands, before the pass acts."""

    member: Member
    job: Job | None
    """None once its manifest is gone."""
    state: State
    reason: str = ""
    attempt: Attempt | None = None
    row: Row | None = None
    outdated: bool = False
    stuck: bool = False
    """It has not ended, and time alone will not move it: a person or another job must."""


class Change(NamedTuple):
    field: str
    before: str | None
    after: str | None


class Awaited(NamedTuple):
    """Members that a job must wait for. Jobs that need the same ones share the tuple."""

    members: tuple[Member, ...]
    allow_failed: bool


class Ending(NamedTuple):
    """A job to take out of the queue, or an attempt to close. A twin has no stop, as its attempt goes on."""

    attempt: Attempt
    stop: Stop
    row: Row | None

    @property
    def only_if_queued(self) -> bool:
        return self.stop in ("", "withdrawn")


class Step(NamedTuple):
    """One change to the cluster, for one member."""

    verb: Verb
    member: Member
    job: Job | None
    reason: str
    changes: tuple[Change, ...] = ()
    draft: Attempt | None = None
    """The attempt to submit. It has a token only if it is on record already."""
    endings: tuple[Ending, ...] = ()
    """With a draft, these take effect once Slurm has accepted it."""
    target: Attempt | None = None
    """The queued attempt that an update is for."""
    options: Options | None = None
    """The target's new options, if they change."""
    repoint: bool = False
    """Whether the target's dependency must be set anew."""
    awaits: tuple[Awaited, ...] = ()


@dataclass(frozen=True, slots=True)
class Plan:
    """One cluster's share of a pass."""

    cluster: str
    survey: Survey
    ledger: Ledger
    """With all that was learned, and none of what is yet to be done."""
    statuses: Sequence[Status]
    steps: Sequence[Step]
    current: Mapping[Member, Attempt]
    """The attempt that stands for each member once the steps are taken."""
    live: Mapping[Member, Sequence[tuple[Attempt, Row]]]
    unproven: frozenset[str] = frozenset()
    """Jobs whose declared version might be found to have succeeded, were the archive read."""
    warnings: Sequence[str] = ()


class Result(NamedTuple):
    """How one step went. `declined` is an update that Slurm would not make; after `unsure`, the next pass looks."""

    status: Literal["done", "rejected", "waiting", "deferred", "declined", "unsure"]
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
