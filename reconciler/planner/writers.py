"""Which members have written to one output path, as when a point is renamed or two jobs trade paths."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from reconciler.model import spec
from reconciler.model.attempt import Attempt, Member, Ticket
from reconciler.model.job import Job
from reconciler.model.layout import Layout, common_outputs, shared_paths
from reconciler.model.observation import Survey
from reconciler.planner.history import History


class Writers:
    def __init__(
        self,
        histories: Mapping[Member, History],
        specs: Mapping[str, spec.Spec],
        jobs: Mapping[str, Job],
        survey: Survey,
    ) -> None:
        self._specs = specs
        self._absolute = {key for key, each in specs.items() if spec.may_have_absolute_outputs(each)}
        by_path: dict[str, list[Attempt]] = {}
        for attempt in self._sharing(histories.values()):
            for path in self.paths(attempt):
                by_path.setdefault(path, []).append(attempt)
        contested = {path: some for path, some in by_path.items() if any(e.member != some[0].member for e in some)}
        # A path that several members declare is a common folder, which each only adds to.
        self._declared = set(_declared_paths(jobs.values(), survey.layout) if contested else ())
        declared = Counter(path for path, _ in self._declared)
        self._contested = {path: some for path, some in contested.items() if declared[path] < 2}
        self._common = common_outputs(jobs.values()) if contested and not survey.fileless else {}

    def paths(self, attempt: Attempt) -> Sequence[str]:
        """Its outputs that other versions can reach. The first release noted none, so its spec must tell."""
        if attempt.writes:
            return attempt.writes.split("\n")
        return shared_paths(spec.outputs(self._specs.get(attempt.spec, {}), attempt), attempt.workdir, attempt.task)

    def others(self, attempt: Attempt) -> Iterator[tuple[Attempt, str]]:
        """The attempts of other members that have started with one of its paths, each with that path."""
        for path in self.paths(attempt) if self._contested else ():
            yield from ((each, path) for each in self._contested.get(path, ()) if each.member != attempt.member)

    def is_declared(self, attempt: Attempt, path: str) -> bool:
        """Whether its manifest still has that path, which others have written to."""
        return (path, attempt.member) in self._declared

    def common_file(self, success: Attempt) -> str:
        """An output that other members of its manifest share, and that has turned out to be no folder."""
        names = self._common.get(success.job, ()) if success.writes else ()
        return next((name for name in names if name not in success.left), "")

    def _sharing(self, histories: Iterable[History]) -> Iterator[Attempt]:
        for history in histories:
            for attempt in history.attempts:
                if (attempt.writes or attempt.workdir or attempt.spec in self._absolute) and history.has_begun(attempt):
                    yield attempt


def came_after(other: Attempt, success: Attempt) -> bool:
    """An older attempt can outlast the success, if it is protected."""
    if other.created < success.created:
        return other.has_succeeded and other.ended > success.ended
    return other.created > success.created


def witnesses(successes: Iterable[Attempt], others: Collection[Attempt]) -> set[Ticket]:
    """Those of `others` without which these successes would pass for sound."""
    results: dict[str, list[Attempt]] = {}
    for success in successes:
        for path in filter(None, success.writes.split("\n")):
            results.setdefault(path, []).append(success)
    found: dict[str, Ticket] = {}
    for other in sorted(others, key=lambda each: each.created, reverse=True) if results else ():
        for path in other.writes.split("\n") if other.has_run else ():
            rivals = (each for each in results.get(path, ()) if each.member != other.member)
            if path not in found and any(each.untouched or came_after(other, each) for each in rivals):
                found[path] = other.ticket
    return set(found.values())


def _declared_paths(jobs: Iterable[Job], layout: Layout) -> Iterator[tuple[str, Member]]:
    for job in jobs:
        workdir = job.work.workdir and layout.absolute(job.work.workdir)
        for task in job.tasks:
            yield from ((path, (job.name, task)) for path in shared_paths(job.work.outputs.values(), workdir, task))
