"""One entry of `needs`: as it is written, and which of the named jobs it stands for."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from reconciler.manifests.document import Values
from reconciler.manifests.layers import is_on, listed
from reconciler.manifests.matrix import Point
from reconciler.model.job import Job, Need


class Wanted(NamedTuple):
    """One entry of `needs`, as written."""

    name: str
    each: bool
    allow_failed: bool
    position: int
    only: bool
    alias: str


def wanted_by(values: Values) -> tuple[Wanted, ...]:
    entries = (entry if isinstance(entry, dict) else {"job": entry} for entry in listed(values.get("needs")))
    return tuple(
        Wanted(
            name=entry["job"],
            each=is_on(entry.get("each")),
            allow_failed=is_on(entry.get("allow_failed")),
            position=position,
            only=bool(entry.get("only")),
            alias=entry.get("as") or "",
        )
        for position, entry in enumerate(entries)
    )


@dataclass
class Group:
    """Jobs that can be needed by one name: a manifest's, or some points of it."""

    manifest: str
    jobs: list[Job]
    _pairings: dict[tuple[str, ...], dict[tuple[str, ...], "Group"]] = field(default_factory=dict)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(job.name for job in self.jobs)

    @cached_property
    def clusters(self) -> set[str]:
        return {job.cluster for job in self.jobs}

    @cached_property
    def has_service(self) -> bool:
        return any(job.handling.service for job in self.jobs)

    @cached_property
    def common_indices(self) -> frozenset[int]:
        first, *others = {job.indices for job in self.jobs}
        return frozenset(first).intersection(*others)

    def agreeing_with(self, point: Point, keys: tuple[str, ...]) -> "Group | None":
        if keys not in self._pairings:
            pairing = self._pairings[keys] = {}
            for job in self.jobs:
                values = tuple(columns_of(job)[key] for key in keys)
                pairing.setdefault(values, Group(self.manifest, [])).jobs.append(job)
        return self._pairings[keys].get(tuple(point[key] for key in keys))


def columns_of(job: Job) -> Point:
    return job.row or job.point


class Unmet(Exception):
    """A message and a fix."""


def resolve_need(job: Job, want: Wanted, group: Group) -> Need:
    if want.only and want.allow_failed:
        raise Unmet("`only` and `allow_failed` exclude each other.", "`only: succeeded` goes ahead of failures too.")
    by_index = False
    if want.each:
        group, by_index = _paired(job, want.name, group)
    if others := group.clusters - {job.cluster}:
        message = f"`{want.name}` runs on `{min(others)}`, and this job on `{job.cluster}`."
        raise Unmet(message, "A job can need only jobs of its own cluster.")
    if group.has_service and not want.allow_failed:
        raise Unmet(f"`{want.name}` is a service, so it never succeeds.", "Remove the need, or its `restart`.")
    picked = want.each or want.name != group.manifest
    return Need(group.manifest, group.names, by_index, want.allow_failed, picked, want.only, want.alias)


def _paired(job: Job, name: str, group: Group) -> tuple[Group, bool]:
    """For `each`: the jobs of `group` that agree with this point, and whether their indices pair up too."""
    ours, theirs = columns_of(job), columns_of(group.jobs[0])
    keys = tuple(key for key in {**job.point, **group.jobs[0].point} if key in ours and key in theirs)
    if keys:
        if not (paired := group.agreeing_with(ours, keys)):
            values = ", ".join(f"{key}={ours[key]}" for key in keys)
            raise Unmet(f"`{name}` has no point with {values}.", "Give both matrices the same values.")
        group = paired
    by_index = bool(job.indices and group.jobs[0].indices)
    if not keys and not by_index:
        message = f"`each` has nothing to pair: this job and `{name}` share no matrix key and are not both arrays."
        raise Unmet(message, "Remove `each` to wait for all of it.")
    if by_index and not group.common_indices.issuperset(job.indices):
        missing = min(set(job.indices) - group.common_indices)
        raise Unmet(f"`{name}` has no index {missing}.", "With `each`, it must have every index of this job.")
    return group, by_index
