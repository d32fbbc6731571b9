"""Which job, point or input is behind a new version.

Each attempt notes the jobs that it needed, with their versions, so that a later plan can say how they differ.
It serves one walk in dependency order: each member is noted before any that needs it is asked about.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from reconciler.model.attempt import Attempt
from reconciler.model.job import Job, Need
from reconciler.planner import inputs
from reconciler.planner.edits import some
from reconciler.planner.needs import Versions

_OF_A_MEMBER, _OF_A_JOB = 12, 20_000
"""How many jobs of one need are noted singly: by a point or an index, of which there are many, and by other jobs."""


class Cause(NamedTuple):
    needed: str = ""
    """A line for each job that it needs: a digest of its version, and its name."""
    changes: str = ""
    """How those differ from what its last attempt needed."""
    root: str = ""
    """What began it, however far upstream."""


class Causes:
    def __init__(self, jobs: Mapping[str, Job], versions: Versions) -> None:
        self._jobs, self._versions = jobs, versions
        self._roots: dict[str, str] = {}
        self._lines: dict[tuple[Need, int | None, int], str] = {}
        self._compared: dict[tuple[str, str], tuple[str, str]] = {}

    def note(self, job: Job, root: str) -> None:
        if root:
            self._roots[job.name] = self._roots[job.manifest] = root

    def of(self, job: Job, task: int | None, last: Attempt | None) -> Cause:
        """For a member that is to be submitted."""
        most = _OF_A_MEMBER if job.point or job.indices else _OF_A_JOB
        needed = "".join(self._lines_of(need, task, most) for need in job.needs)
        if last is None:
            return Cause(needed)
        if names := inputs.changed(job, last):
            return Cause(needed, root=f"{inputs.path_in(job.stamps[names[0]]) or names[0]} changed")
        if last.fingerprint != job.fingerprint or not (needed or last.needed):
            return Cause(needed)
        if (last.needed, needed) not in self._compared:
            self._compared[last.needed, needed] = self._compare(_read(last.needed), _read(needed), job)
        return Cause(needed, *self._compared[last.needed, needed])

    def _lines_of(self, need: Need, task: int | None, most: int) -> str:
        key = need, task if need.by_index else None, most
        if key not in self._lines:
            if len(need.jobs) > most:
                parts = [(need.manifest, need)]
            else:
                parts = [(name, Need(need.manifest, (name,), need.by_index, only=need.only)) for name in need.jobs]
            counted = ((name, part) for name, part in parts if self._versions.members(part, task))
            self._lines[key] = "".join(f"{self._versions.of(part, task)[:6]} {name}\n" for name, part in counted)
        return self._lines[key]

    def _compare(self, before: Mapping[str, str], now: Mapping[str, str], job: Job) -> tuple[str, str]:
        """A job whose version is on both sides has only been renamed."""
        if not before:  # The first release noted nothing.
            changed = [name for name in now if name in self._roots]
            return some(changed), self._root_of(changed)
        old, new = set(before.values()), set(now.values())
        awaited = {name for need in job.needs if need.only for name in need.jobs}
        left = [name for name, version in before.items() if name not in now and version not in new]
        events = [f"{name} {'has not succeeded' if name in awaited else 'was dropped'}" for name in left]
        fresh = [name for name, version in now.items() if version not in old]
        events += [f"{name} was added" for name in fresh if name not in before]
        changed = [name for name in fresh if name in before]
        return some([*events, *changed]), some(events) or self._root_of(changed)

    def _root_of(self, names: Iterable[str]) -> str:
        return next((self._roots[name] for name in names if name in self._roots), "")


def _read(needed: str) -> dict[str, str]:
    return {name: version for version, _, name in (line.partition(" ") for line in needed.split("\n") if line)}
