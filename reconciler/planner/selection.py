"""What a selection comes to. One that names what is not there is a slip, and must not pass for "nothing to do"."""

import difflib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from reconciler.errors import Permanent
from reconciler.model.job import Job, Need
from reconciler.model.plan import Plan
from reconciler.model.project import Config
from reconciler.model.request import Request, Selection, matches


class NoSuchJob(Permanent):
    """A name matches nothing."""


def widened(selection: Selection, jobs: Sequence[Job], indices: Collection[int] = ()) -> Selection:
    """With all that its jobs need, near or far, if it asks for that. `indices` narrow the jobs that it names.

    `jobs` has each job after those that it needs, so one walk backwards finds them all.
    """
    if not selection.with_needs:
        return selection
    own, by_name = replace(selection, needed={}), {job.name: job for job in jobs}
    needed: dict[str, frozenset[int | None]] = {}
    followed: set[Need] = set()
    for job in reversed(jobs):
        tasks = needed.get(job.name, frozenset())
        if own.holds_job(job):
            tasks |= {task for task in job.tasks if not indices or task in indices}
            if not indices:
                needed.pop(job.name, None)
            elif job.name in needed:
                needed[job.name] = tasks
        for need in job.needs if tasks else ():
            if need.by_index:
                needed |= {name: needed.get(name, frozenset()) | tasks for name in need.jobs}
            elif need not in followed:
                followed.add(need)
                needed |= {name: frozenset(by_name[name].tasks) for name in need.jobs}
    return replace(selection, needed=needed)


def check_clusters(selection: Selection, *configs: Config) -> None:
    known = list(dict.fromkeys(name for config in configs for name in config.clusters))
    for name in selection.clusters:
        if name not in known:
            raise Permanent(f"There is no cluster {name}.", f"The project has {', '.join(known)}.")


def check_names(selection: Selection, known: Mapping[str, str]) -> None:
    """`known` gives the manifest of each job, declared or on record."""
    for pattern in selection.names:
        if not any(matches(pattern, name, manifest) for name, manifest in known.items()):
            raise no_such_job(pattern, sorted({*known, *known.values()}, key=len))


def check_indices(request: Request, plans: Iterable[Plan]) -> None:
    if request.indices:
        own = replace(request.selection, needed={})
        present = {status.member[1] for plan in plans for status in own.of(plan)}
        if absent := request.indices - present:
            raise Permanent(f"No job that you named has the index {min(absent)}, so nothing was done.")


def named(jobs: Sequence[Job], name: str) -> list[Job]:
    """The job of that name, or else all that it stands for."""
    return [job for job in jobs if job.name == name] or [job for job in jobs if matches(name, job.name, job.manifest)]


def find_job(jobs: Sequence[Job], name: str) -> Job:
    """The one job that `name` stands for."""
    if not (found := named(jobs, name)):
        raise no_such_job(name, [job.name for job in jobs])
    if len(found) > 1:
        raise Permanent(f"{name} stands for {len(found):,} jobs.", f"Name one of them, such as {found[0].name}.")
    return found[0]


def no_such_job(name: str, names: Sequence[str], otherwise: str = "`reconciler status` lists them.") -> Permanent:
    close = difflib.get_close_matches(name, names[:5000], n=1)
    return NoSuchJob(f"There is no job {name}.", f"Did you mean {close[0]}?" if close else otherwise)
