"""Resolves `needs` to jobs, and puts every job after those that it needs."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from reconciler.manifests import limits
from reconciler.manifests.faults import did_you_mean
from reconciler.manifests.layers import Origin
from reconciler.manifests.pairing import Group, Unmet, Wanted, resolve_need
from reconciler.model.job import Job, Need, variable_name

_GUESSES = 20
"""How many unknown names get a "did you mean", which compares each with every job."""


@dataclass(frozen=True, slots=True)
class Declared:
    """A manifest's jobs, whose needs are still names. It has no jobs if it has a fault that hides them."""

    name: str
    origin: Origin
    jobs: list[Job]
    wanted: list[tuple[Wanted, ...]]
    """For each job."""


def link(manifests: Mapping[str, Declared], unreadable: set[str]) -> tuple[Job, ...]:
    """`unreadable` holds the likely names of files that could not be read, which are not reported again."""
    linker = _Linker(manifests, unreadable)
    linked: dict[str, list[Job]] = {}
    room = limits.NEEDS
    for name, declared in manifests.items():
        linked[name] = []
        for job in linker.link(declared):
            room -= _count_needs(job)
            if room < 0:
                message = f"With these, the project's members pass the limit of {limits.NEEDS:,} needs."
                declared.origin.error(("needs",), message, "Need one job that needs them all, or remove `each`.")
                return ()
            linked[name].append(job)
    return _in_order(linked, manifests)


def _count_needs(job: Job) -> int:
    """All that need a whole matrix share one answer, but each index has an answer of its own."""
    of_each_member = sum(len(need.jobs) if need.by_index else 1 for need in job.needs)
    return of_each_member * (len(job.indices) or 1)


def _in_order(linked: Mapping[str, list[Job]], manifests: Mapping[str, Declared]) -> tuple[Job, ...]:
    order = TopologicalSorter({name: _manifests_needed_by(jobs) for name, jobs in linked.items()})
    try:
        return tuple(job for name in order.static_order() for job in linked[name])
    except CycleError as error:
        cycle = error.args[1][::-1]
        message = f"These jobs need each other: {' → '.join(cycle)}."
        manifests[cycle[0]].origin.error(("needs",), message, "Remove one of the needs.")
        return ()


def _manifests_needed_by(jobs: Iterable[Job]) -> list[str]:
    return sorted({need.manifest for job in jobs for need in job.needs})


class _Linker:
    def __init__(self, manifests: Mapping[str, Declared], unreadable: set[str]) -> None:
        self._manifests, self._unreadable = manifests, unreadable
        self._groups: dict[str, Group] = {}
        self._guesses: dict[str, str] = {}

    @cached_property
    def _points(self) -> dict[str, Job]:
        return {job.name: job for declared in self._manifests.values() for job in declared.jobs if job.point}

    def link(self, declared: Declared) -> Iterator[Job]:
        shared: dict[tuple[tuple[Wanted, ...], str], tuple[Need, ...]] = {}
        for job, wanted in zip(declared.jobs, declared.wanted, strict=True):
            if not wanted:
                yield job
            elif any(want.each for want in wanted):
                yield replace(job, needs=self._needs(job, wanted, declared.origin))
            else:
                if (wanted, job.cluster) not in shared:
                    shared[wanted, job.cluster] = self._needs(job, wanted, declared.origin)
                yield replace(job, needs=shared[wanted, job.cluster])

    def _needs(self, job: Job, wanted: Iterable[Wanted], origin: Origin) -> tuple[Need, ...]:
        needs: dict[str, Need] = {}
        inputs: dict[str, tuple[str, str]] = {}
        for want in wanted:
            try:
                if want.name in needs:
                    raise Unmet(f"`{want.name}` is needed twice.", "Keep one.")
                if group := self._group(want.name):
                    needs[want.name] = resolve_need(job, want, group)
                    _claim_inputs(group, inputs)
            except Unmet as unmet:
                origin.error(("needs", want.position), *unmet.args)
        return tuple(need for _, need in sorted(needs.items()))

    def _group(self, name: str) -> Group | None:
        if name in self._groups:
            return self._groups[name]
        if declared := self._manifests.get(name):
            if not declared.jobs:
                return None
            return self._groups.setdefault(name, Group(name, declared.jobs))
        if point := self._points.get(name):
            return self._groups.setdefault(name, Group(point.manifest, [point]))
        if name in self._unreadable:
            return None
        fix = "Name a job of this project; several go in a list."
        if name not in self._guesses and len(self._guesses) < _GUESSES:
            self._guesses[name] = did_you_mean(name, self._manifests, fix)
        raise Unmet(f"There is no job `{name}`.", self._guesses.get(name, fix))


def _claim_inputs(group: Group, inputs: dict[str, tuple[str, str]]) -> None:
    for output in group.jobs[0].work.outputs:
        variable = variable_name(f"RECONCILER_INPUT_{group.manifest}_{output}")
        if (other := inputs.setdefault(variable, (group.manifest, output))) != (group.manifest, output):
            message = f"`{output}` of `{group.manifest}` and `{other[1]}` of `{other[0]}` would share {variable}."
            raise Unmet(message, "Rename one of the outputs.")
