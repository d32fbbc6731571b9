"""What a member's `needs` come to: its version, whether it may be queued, and whom it must wait for."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from reconciler.model.job import Job, Need
from reconciler.model.ledger import Member, member_name
from reconciler.model.plan import Awaited

Prospect = Literal["done", "coming", "later", "bad"]
"""To its dependents, a member has succeeded, is with Slurm after this pass, is not there yet, or has ended badly."""


class Outlook(NamedTuple):
    version: str
    """The one that the member will end up with, which under `on_change: keep` is not the manifest's."""
    prospect: Prospect


class Upstream(NamedTuple):
    digests: tuple[str, ...] = ()
    awaits: tuple[Awaited, ...] = ()
    later: str = ""
    """A member that is needed and cannot be depended on yet."""
    bad: str = ""
    """A member that is needed and has ended badly."""

    def version(self, job: Job) -> str:
        """Names play no part, so renaming a job reruns none of those that need it."""
        if not self.digests:
            return job.fingerprint
        return _digest([job.fingerprint, *sorted(self.digests)])


class Needs:
    """Collects each member's outlook, in dependency order, and answers for those further down."""

    def __init__(self, jobs: Mapping[str, Job]) -> None:
        self._jobs = jobs
        self._outlooks: dict[Member, Outlook] = {}
        # Thousands of points may each need thousands of others. They share one tuple of names, and so one answer.
        self._wholes: dict[tuple[int, bool], Upstream] = {}

    def note(self, member: Member, outlook: Outlook) -> None:
        self._outlooks[member] = outlook

    def upstream(self, job: Job, task: int | None) -> Upstream:
        parts = [self._of(need, task) for need in job.needs]
        if len(parts) < 2:
            return parts[0] if parts else Upstream()
        return Upstream(
            tuple(digest for part in parts for digest in part.digests),
            tuple(awaited for part in parts for awaited in part.awaits),
            next((part.later for part in parts if part.later), ""),
            next((part.bad for part in parts if part.bad), ""),
        )

    def _of(self, need: Need, task: int | None) -> Upstream:
        if need.by_index:
            return self._sum_up(members_of(need, task, self._jobs), need.allow_failed)
        key = id(need.jobs), need.allow_failed
        if key not in self._wholes:
            self._wholes[key] = self._sum_up(members_of(need, task, self._jobs), need.allow_failed)
        return self._wholes[key]

    def _sum_up(self, members: Sequence[Member], allow_failed: bool) -> Upstream:
        groups: dict[Prospect, list[Member]] = {"done": [], "coming": [], "later": [], "bad": []}
        for member in members:
            groups[self._outlooks[member].prospect].append(member)
        return Upstream(
            (_digest(sorted(f"{self._outlooks[member].version}/{member[1]}" for member in members)),),
            (Awaited(tuple(groups["coming"]), allow_failed),) if groups["coming"] else (),
            member_name(groups["later"][0]) if groups["later"] else "",
            member_name(groups["bad"][0]) if groups["bad"] and not allow_failed else "",
        )


def members_of(need: Need, task: int | None, jobs: Mapping[str, Job]) -> list[Member]:
    if need.by_index:
        return [(name, task) for name in need.jobs]
    return [(name, index) for name in need.jobs for index in tasks_of(jobs[name])]


def tasks_of(job: Job) -> Sequence[int | None]:
    return job.indices or (None,)


def _digest(parts: Sequence[str]) -> str:
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()[:16]
