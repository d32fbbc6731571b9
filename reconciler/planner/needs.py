"""What a member's `needs` come to: its version, whether it may be queued, and whom it must wait for.

Both classes serve one walk in dependency order: each member is noted before any that needs it is asked about.
Thousands of points may each need thousands of others, so the answer for a need is found once.
"""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from reconciler.model.actions import Awaited
from reconciler.model.job import Job, Need
from reconciler.model.ledger import Member, member_name

Readiness = Literal["succeeded", "in the queue", "not in the queue", "ended badly"]
"""How a member stands after this pass, to the jobs that need it. One that cannot start is as if not in the queue."""


class Upstream(NamedTuple):
    """How all that a member needs stands."""

    awaits: tuple[Awaited, ...] = ()
    absent: str = ""
    """A member that cannot be depended on yet."""
    failed: str = ""
    """A member that has ended badly, and may not."""
    excused: tuple[Awaited, ...] = ()
    """Members that have ended badly, and may."""


class Versions:
    def __init__(self, jobs: Mapping[str, Job]) -> None:
        self._jobs = jobs
        self._versions: dict[Member, str] = {}
        self._digests: dict[tuple[Need, int | None], str] = {}

    def note(self, member: Member, version: str) -> None:
        self._versions[member] = version

    def declared(self, job: Job, task: int | None) -> str:
        """Names play no part, so renaming a job reruns none of those that need it."""
        if not job.needs:
            return job.fingerprint
        return _digest([job.fingerprint, *sorted(self._of(need, task) for need in job.needs)])

    def _of(self, need: Need, task: int | None) -> str:
        key = need, task if need.by_index else None
        if key not in self._digests:
            members = members_of(need, task, self._jobs)
            self._digests[key] = _digest(sorted(f"{self._versions[member]}/{member[1]}" for member in members))
        return self._digests[key]


class Upstreams:
    def __init__(self, jobs: Mapping[str, Job]) -> None:
        self._jobs = jobs
        self._readiness: dict[Member, Readiness] = {}
        self._upstreams: dict[tuple[Need, int | None], Upstream] = {}

    def note(self, member: Member, readiness: Readiness) -> None:
        self._readiness[member] = readiness

    def of(self, job: Job, task: int | None) -> Upstream:
        parts = [self._of(need, task) for need in job.needs]
        if len(parts) < 2:
            return parts[0] if parts else Upstream()
        return Upstream(
            awaits=tuple(awaited for part in parts for awaited in part.awaits),
            absent=next((part.absent for part in parts if part.absent), ""),
            failed=next((part.failed for part in parts if part.failed), ""),
            excused=tuple(excused for part in parts for excused in part.excused),
        )

    def _of(self, need: Need, task: int | None) -> Upstream:
        key = need, task if need.by_index else None
        if key not in self._upstreams:
            self._upstreams[key] = self._sum_up(members_of(need, task, self._jobs), need.allow_failed)
        return self._upstreams[key]

    def _sum_up(self, members: Iterable[Member], allow_failed: bool) -> Upstream:
        groups: dict[Readiness, list[Member]] = {}
        for member in members:
            groups.setdefault(self._readiness[member], []).append(member)
        queued, absent, failed = groups.get("in the queue"), groups.get("not in the queue"), groups.get("ended badly")
        return Upstream(
            awaits=(Awaited(tuple(queued), allow_failed),) if queued else (),
            absent=member_name(absent[0]) if absent else "",
            failed=member_name(failed[0]) if failed and not allow_failed else "",
            excused=(Awaited(tuple(failed), allow_failed),) if failed and allow_failed else (),
        )


def members_of(need: Need, task: int | None, jobs: Mapping[str, Job]) -> list[Member]:
    if need.by_index:
        return [(name, task) for name in need.jobs]
    return [(name, index) for name in need.jobs for index in jobs[name].tasks]


def _digest(parts: Iterable[str]) -> str:
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()[:16]
