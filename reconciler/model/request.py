"""What a pass is asked for."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Literal, get_args

from reconciler.errors import Permanent
from reconciler.model.attempt import Member, Retry, Start
from reconciler.model.job import Job
from reconciler.model.plan import Plan, State, Status

STATES = (*get_args(State), "outdated")
"""What `--state` takes."""


@dataclass(frozen=True, slots=True)
class Selection:
    """The jobs that a command is about. The default is all of them."""

    names: tuple[str, ...] = ()
    """Names or globs, of jobs or of their manifests, or values of matrix keys. See `matches`."""
    labels: Mapping[str, str] = field(default_factory=dict)
    clusters: tuple[str, ...] = ()
    with_needs: bool = field(default=False, kw_only=True)
    needed: Mapping[str, frozenset[int | None]] = field(default_factory=dict, kw_only=True)
    """What `with_needs` adds, once `planner.selection.widened` has found that: the indices of each job."""
    states: frozenset[str] = field(default=frozenset(), kw_only=True)
    """Of `STATES`. They narrow only what is shown, by `of`. `Request.states` narrows an order."""

    def holds(self, name: str, manifest: str, cluster: str, labels: Mapping[str, str]) -> bool:
        return (
            self.holds_cluster(cluster)
            and (not self.labels or all(labels.get(key) == value for key, value in self.labels.items()))
            and (not self.names or any(matches(pattern, name, manifest) for pattern in self.names))
        )

    def holds_cluster(self, cluster: str) -> bool:
        return not self.clusters or cluster in self.clusters

    def holds_job(self, job: Job) -> bool:
        if self.holds(job.name, job.manifest, job.cluster, job.handling.labels):
            return True
        return job.name in self.needed and self.holds_cluster(job.cluster)

    def holds_member(self, job: Job, task: int | None) -> bool:
        return self.holds_job(job) and (job.name not in self.needed or task in self.needed[job.name])

    def holds_state(self, status: Status) -> bool:
        return not self.states or status.state in self.states or bool(status.outdated and "outdated" in self.states)

    def of(self, plan: Plan) -> list[Status]:
        """How the selected members stand. One that is no longer declared has no labels."""

        def holds(status: Status) -> bool:
            if not self.holds_state(status):
                return False
            if status.job:
                return self.holds_member(status.job, status.member[1])
            return self.holds(status.member[0], status.manifest, plan.cluster, {})

        return list(plan.statuses if self == Selection() else filter(holds, plan.statuses))


def states_named(texts: Iterable[str]) -> frozenset[str]:
    """Each text is one of `STATES`, or several with commas between, in any letter case."""
    words = [word.strip() for text in texts for word in text.split(",")]
    for word in words:
        if word.lower() not in STATES:
            raise Permanent(f"There is no state {word!r}.", f"The states are {', '.join(STATES)}.")
    return frozenset(map(str.lower, words))


def matches(pattern: str, name: str, manifest: str) -> bool:
    """A point also answers to some of its keys: `align.lane=1,sample=A` to `align.sample=A`, and to `sample=A`."""
    if pattern == name or fnmatchcase(name, pattern) or fnmatchcase(manifest, pattern):
        return True
    if "=" not in pattern or not name.startswith(prefix := f"{manifest}."):
        return False
    pairs = name.removeprefix(prefix).split(",")
    return all(wanted in pairs or _has_pair_like(wanted, pairs) for wanted in pattern.removeprefix(prefix).split(","))


def _has_pair_like(wanted: str, pairs: Iterable[str]) -> bool:
    """The value may be a glob. The key may be in any letter case, as the columns of a sheet are."""
    key, _, glob = wanted.partition("=")
    start = f"{key}=".lower()
    return any(pair[: len(start)].lower() == start and fnmatchcase(pair[len(start) :], glob) for pair in pairs)


Mode = Literal["reconcile", "tend", "retry", "cancel"]
"""`tend` keeps jobs going by manifests that may be out of date: it ends nothing, and reruns nothing that has ended.

`retry` and `cancel` are a person's orders about the selected jobs, and apply no other change to them.
"""


@dataclass(frozen=True, slots=True)
class Overrides:
    """Each lifts one guard, for what the user saw when they asked. So one pass uses them up."""

    allow_mass_cancel: bool = False
    allow_rollback: bool = False
    new_ledger: bool = False
    allow_mass_rerun: bool = False
    allow_rollback_from: frozenset[str] = frozenset()
    """As `allow_rollback`, but only from these commits."""


@dataclass(frozen=True, slots=True)
class Approval:
    """The actions that a person saw and agreed to: each one's digest, and the action in words."""

    actions: Mapping[str, str]
    begun: bool = False
    """Whether a pass that was overtaken may have done some of them."""


@dataclass(frozen=True, slots=True)
class Request:
    selection: Selection = Selection()
    mode: Mode = "reconcile"
    order: Retry = ""
    """Which kind of retry, in that mode."""
    start: Start = field(default="", kw_only=True)
    states: frozenset[State] = frozenset()
    """Narrows an order to members in these states."""
    indices: frozenset[int] = frozenset()
    """Narrows an order to these indices of arrays."""
    overrides: Overrides = Overrides()
    approval: Approval | None = None
    """If there is one, the pass does exactly that, or is refused."""
    unsettled: bool = False
    """The files may be half saved, so a pass with a destructive action is refused."""
    on_record: frozenset[str] = frozenset()
    """The clusters whose ledgers have the order already. Given again, it would apply to its own result."""
    remake: bool = False
    """With a retry: outputs that are gone, of the selected jobs or of those that they need, are made again."""
    verify: bool = False
    """Every output of the selected jobs is looked at, and not just those that a submission needs."""

    def reaches(self, member: Member) -> bool:
        if (needed := self.selection.needed) and member[0] in needed:
            return member[1] in needed[member[0]]
        return not self.indices or member[1] in self.indices

    def afterwards(self, mode: Mode = "reconcile") -> "Request":
        """What is left for later passes, once one has been made."""
        return Request(self.selection, mode)
