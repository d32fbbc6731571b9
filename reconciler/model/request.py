"""What a pass is asked for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Literal

from reconciler.model.job import Job
from reconciler.model.ledger import Member, Retry
from reconciler.model.plan import State


@dataclass(frozen=True, slots=True)
class Selection:
    """The jobs that a command is about. The default is all of them."""

    names: tuple[str, ...] = ()
    """Names or globs, of jobs or of their manifests."""
    labels: Mapping[str, str] = field(default_factory=dict)
    clusters: tuple[str, ...] = ()

    def holds(self, name: str, manifest: str, cluster: str, labels: Mapping[str, str]) -> bool:
        return (
            (not self.clusters or cluster in self.clusters)
            and (not self.labels or all(labels.get(key) == value for key, value in self.labels.items()))
            and (not self.names or any(matches(pattern, name, manifest) for pattern in self.names))
        )

    def holds_job(self, job: Job) -> bool:
        return self.holds(job.name, job.manifest, job.cluster, job.handling.labels)


def matches(pattern: str, name: str, manifest: str) -> bool:
    """A point also answers to some of its keys: `align.sample=A` stands for `align.lane=1,sample=A`."""
    if pattern == name or fnmatchcase(name, pattern) or fnmatchcase(manifest, pattern):
        return True
    if "=" not in pattern or not pattern.startswith(prefix := f"{manifest}."):
        return False
    return set(pattern.removeprefix(prefix).split(",")) <= set(name.removeprefix(prefix).split(","))


@dataclass(frozen=True, slots=True)
class Request:
    selection: Selection = field(default_factory=Selection)
    order: Literal["reconcile", "cancel"] | Retry = "reconcile"
    """Anything but `reconcile` is a user's order about the selected jobs, and does nothing else to them."""
    states: frozenset[State] = frozenset()
    """Narrows an order to members in these states."""
    indices: frozenset[int] = frozenset()
    """Narrows an order to these indices of arrays."""
    allow_mass_cancel: bool = False
    allow_rollback: bool = False
    new_ledger: bool = False

    def reaches(self, member: Member) -> bool:
        return not self.indices or member[1] in self.indices
