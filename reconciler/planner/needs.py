"""What a member's `needs` come to: its version, whether it may be queued, and whom it must wait for.

Both classes serve one walk in dependency order: each member is noted before any that needs it is asked about.
Thousands of points may each need thousands of others, so the answer for a need is found once.
"""

import hashlib
from collections.abc import Collection, Iterable, Mapping
from typing import Literal, NamedTuple

from reconciler.model.actions import Awaited
from reconciler.model.attempt import Member, member_name
from reconciler.model.job import Job, Need

Readiness = Literal["succeeded", "lost", "in the queue", "not in the queue", "ended badly"]
"""How a member stands after this pass, to the jobs that need it.

One that cannot start is as if not in the queue. One that is `lost` has succeeded, but its outputs are not there.
"""


class Upstream(NamedTuple):
    """How all that a member needs stands."""

    awaits: tuple[Awaited, ...] = ()
    absent: str = ""
    """A member that cannot be depended on yet."""
    failed: str = ""
    """A member that has ended badly, and may not."""
    excused: tuple[Awaited, ...] = ()
    """Members that have ended badly, and may."""
    finished: tuple[Awaited, ...] = ()
    """Members that have succeeded, whose outputs it is given."""
    lost: str = ""
    """One of those whose outputs are not there, and what it lacks."""
    unsettled: str = ""
    """A member that has yet to end, before `only: succeeded` can say which to take."""


_NOTHING_NEEDED = Upstream()


class Versions:
    """`left_out` are the members that `only: succeeded` passes over. One that has yet to end is counted in."""

    def __init__(self, jobs: Mapping[str, Job], left_out: Collection[Member] = ()) -> None:
        self._jobs, self._left_out = jobs, left_out
        self._versions: dict[Member, str] = {}
        self._digests: dict[tuple[Need, int | None], str] = {}

    def note(self, member: Member, version: str) -> None:
        self._versions[member] = version

    def declared(self, job: Job, task: int | None) -> str:
        """Names play no part, so renaming a job reruns none of those that need it."""
        own = _digest([job.fingerprint, str(job.scheduled)]) if job.scheduled else job.fingerprint
        if not job.needs:
            return own
        return _digest([own, *sorted(self.of(need, task) + need.role for need in job.needs)])

    def members(self, need: Need, task: int | None) -> list[Member]:
        members = members_of(need, task, self._jobs)
        return [member for member in members if member not in self._left_out] if need.only else members

    def of(self, need: Need, task: int | None) -> str:
        key = need, task if need.by_index else None
        if key not in self._digests:
            members = self.members(need, task)
            self._digests[key] = _digest(sorted(f"{self._versions[member]}/{member[1]}" for member in members))
        return self._digests[key]


class Upstreams:
    def __init__(self, jobs: Mapping[str, Job]) -> None:
        self._jobs = jobs
        self._readiness: dict[Member, Readiness] = {}
        self._lacks: dict[Member, str] = {}
        self._upstreams: dict[tuple[Need, int | None], Upstream] = {}

    def note(self, member: Member, readiness: Readiness, lacks: str = "") -> None:
        self._readiness[member] = readiness
        if lacks:
            self._lacks[member] = lacks

    def of(self, job: Job, task: int | None) -> Upstream:
        if not job.needs:
            return _NOTHING_NEEDED
        parts = [self._of(need, task) for need in job.needs]
        if len(parts) == 1:
            return parts[0]
        return Upstream(
            awaits=tuple(awaited for part in parts for awaited in part.awaits),
            absent=next((part.absent for part in parts if part.absent), ""),
            failed=next((part.failed for part in parts if part.failed), ""),
            excused=tuple(excused for part in parts for excused in part.excused),
            finished=tuple(finished for part in parts for finished in part.finished),
            lost=next((part.lost for part in parts if part.lost), ""),
            unsettled=next((part.unsettled for part in parts if part.unsettled), ""),
        )

    def _of(self, need: Need, task: int | None) -> Upstream:
        key = need, task if need.by_index else None
        if key not in self._upstreams:
            self._upstreams[key] = self._sum_up(members_of(need, task, self._jobs), need)
        return self._upstreams[key]

    def _sum_up(self, members: Iterable[Member], need: Need) -> Upstream:
        groups: dict[Readiness, list[Member]] = {}
        for member in members:
            groups.setdefault(self._readiness[member], []).append(member)
        queued, absent, failed = groups.get("in the queue"), groups.get("not in the queue"), groups.get("ended badly")
        lost, allow_failed = groups.get("lost", []), need.allow_failed
        finished = (*groups.get("succeeded", ()), *lost)
        may_fail = allow_failed or (need.only and len(groups) > 1)  # With no success at all, there is nothing to take.
        return Upstream(
            awaits=(Awaited(tuple(queued), allow_failed),) if queued else (),
            absent=member_name(absent[0]) if absent else "",
            failed=member_name(failed[0]) if failed and not may_fail else "",
            excused=(Awaited(tuple(failed), allow_failed),) if failed and allow_failed else (),
            finished=(Awaited(finished, allow_failed),) if finished else (),
            lost=f"{member_name(lost[0])}, but {self._lacks[lost[0]]}" if lost else "",
            unsettled=member_name(queued[0]) if queued and need.only else "",
        )


def needed_manifests(jobs: Iterable[Job]) -> set[str]:
    """Only their members have to be noted."""
    return {need.manifest for job in jobs for need in job.needs}


def members_of(need: Need, task: int | None, jobs: Mapping[str, Job]) -> list[Member]:
    if need.by_index:
        return [(name, task) for name in need.jobs]
    return [(name, index) for name in need.jobs for index in jobs[name].tasks]


def _digest(parts: Iterable[str]) -> str:
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()[:16]
