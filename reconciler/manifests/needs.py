"""Resolves `needs` to jobs, and puts every job after those that it needs."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from reconciler.manifests import limits
from reconciler.manifests.faults import did_you_mean
from reconciler.manifests.inputs import check_against_outputs
from reconciler.manifests.layers import Origin
from reconciler.manifests.pairing import Group, Unmet, Wanted, columns_of, resolve_need
from reconciler.manifests.variables import check_variables
from reconciler.model.job import Job, Need, variable_name
from reconciler.model.layout import common_outputs

_GUESSES = 20
"""How many unknown names get a "did you mean", which compares each with every job."""


class Declared(NamedTuple):
    """A manifest's jobs, whose needs are still names. It has no jobs if it has a fault that hides them."""

    name: str
    origin: Origin
    jobs: list[Job]
    wanted: list[tuple[Wanted, ...]]
    """For each job."""


def link(manifests: Mapping[str, Declared], unreadable: set[str], is_sound: bool) -> tuple[Job, ...]:
    """`unreadable` holds the likely names of files that could not be read, which are not reported again.

    Variables are checked only if all `is_sound` so far, since a key that was refused sets none.
    """
    linker = _Linker(manifests, unreadable)
    linked: dict[str, list[Job]] = {}
    room = limits.NEEDS
    by_name = {job.name: job for declared in manifests.values() for job in declared.jobs}
    writers = _writers(by_name.values())
    for name, declared in manifests.items():
        linked[name], unmet = [], linker.unmet
        for job in linker.link(declared):
            room -= _count_needs(job) if job.needs else 0
            if room < 0:
                message = f"With these, the project's members pass the limit of {limits.NEEDS:,} needs."
                declared.origin.error(("needs",), message, "Need one job that needs them all, or remove `each`.")
                return ()
            linked[name].append(job)
        check_against_outputs(linked[name], writers, declared.origin)
        _warn_of_common_files(declared)
        if is_sound and linker.unmet == unmet:
            check_variables(linked[name], by_name, declared.origin)
            _warn_of_unused(declared, linked[name], linker)
    return _in_order(linked, manifests)


def _writers(jobs: Collection[Job]) -> dict[tuple[str, str], Job]:
    if not any(job.inputs for job in jobs):
        return {}
    outputs = ((job, output) for job in jobs for output in job.work.outputs.values())
    return {(job.cluster, posixpath.join(job.work.workdir, output)): job for job, output in outputs}


def _warn_of_common_files(declared: Declared) -> None:
    """Members may well fill one folder together. Until they have run, only its name tells a file from a folder."""
    if not (common := common_outputs(declared.jobs)):
        return
    paths = {name: job.work.outputs[name] for job in declared.jobs for name in common.get(job.name, ())}
    for name, path in paths.items():
        if posixpath.splitext(path)[1][1:2].isalpha():
            message = f"Several points or indices write to `{path}`. If that is a file, they overwrite each other."
            fix = "Give each its own, with `${{ matrix.KEY }}` or `%a`."
            declared.origin.faults.warn(declared.origin.place("outputs", name), message, fix)


def _count_needs(job: Job) -> int:
    """All that need a whole matrix share one answer, but each index has an answer of its own."""
    of_each_member = sum(len(need.jobs) if need.by_index else 1 for need in job.needs)
    return of_each_member * (len(job.indices) or 1)


def _in_order(linked: Mapping[str, list[Job]], manifests: Mapping[str, Declared]) -> tuple[Job, ...]:
    needed = {name: _manifests_needed_by(jobs) for name, jobs in linked.items()}
    try:
        order = TopologicalSorter(needed).static_order() if any(needed.values()) else linked
        return tuple(job for name in order for job in linked[name])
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
        self.groups: dict[str, Group] = {}
        self.unmet = 0
        """How many needs could not be resolved."""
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
                yield job._replace(needs=self._needs(job, wanted, declared.origin))
            else:
                if (wanted, job.cluster) not in shared:
                    shared[wanted, job.cluster] = self._needs(job, wanted, declared.origin)
                yield job._replace(needs=shared[wanted, job.cluster])

    def _needs(self, job: Job, wanted: Iterable[Wanted], origin: Origin) -> tuple[Need, ...]:
        needs: dict[tuple[str, str], tuple[Need, Group]] = {}
        for want in wanted:
            try:
                if (want.name, want.alias) in needs:
                    raise Unmet(f"`{want.name}` is needed twice.", "Keep one.")
                if group := self._group(want.name):
                    needs[want.name, want.alias] = resolve_need(job, want, group), group
                    continue
            except Unmet as unmet:
                origin.error(("needs", want.position), *unmet.args)
            self.unmet += 1
        return tuple(_with_roles([needs[key] for key in sorted(needs)]))

    def _group(self, name: str) -> Group | None:
        if name in self.groups:
            return self.groups[name]
        if declared := self._manifests.get(name):
            if not declared.jobs:
                return None
            return self.groups.setdefault(name, Group(name, declared.jobs))
        if point := self._points.get(name):
            return self.groups.setdefault(name, Group(point.manifest, [point]))
        if some := self._some_points(name):
            return self.groups.setdefault(name, some)
        if name in self._unreadable:
            return None
        fix = "Name a job of this project; several go in a list."
        if name not in self._guesses and len(self._guesses) < _GUESSES:
            self._guesses[name] = did_you_mean(name, self._manifests, fix)
        raise Unmet(f"There is no job `{name}`.", self._guesses.get(name, fix))

    def _some_points(self, name: str) -> Group | None:
        """`merge.status=1` stands for the points of `merge` that have this value, in a key or another column."""
        for dot in re.finditer(r"\.(?=[^=]+=)", name):
            if name[: dot.start()] in self._manifests and (whole := self._group(name[: dot.start()])):
                values = dict(pair.partition("=")[::2] for pair in re.split(r",(?=[^,=]+=)", name[dot.end() :]))
                if all(key in columns_of(whole.jobs[0]) for key in values):
                    if some := whole.agreeing_with(values, tuple(values)):
                        return some
                    key = next(iter(values))
                    found = ", ".join(map(repr, list(dict.fromkeys(columns_of(job)[key] for job in whole.jobs))[:8]))
                    raise Unmet(f"There is no job `{name}`.", f"Values are compared as typed, and `{key}` is {found}.")
        return None


def _with_roles(needs: list[tuple[Need, Group]]) -> Iterator[Need]:
    """Trading `as: tumor` and `as: normal` changes the result and no code, so it must change the version."""
    for need, group in needs:
        others = (other for each, other in needs if each is not need)
        outputs = group.jobs[0].work.outputs.keys()
        if need.alias not in ("", need.manifest) and any(outputs & other.jobs[0].work.outputs for other in others):
            need = replace(need, role=variable_name(need.alias))
        yield need


def _warn_of_unused(declared: Declared, jobs: list[Job], linker: _Linker) -> None:
    """As when a sample is in one table and not in the other, and so is left out of the results without a word."""
    paired = {want.name: want for wanted in set(declared.wanted) for want in wanted if want.each}
    if not paired:
        return
    used = {name for need in {need for job in jobs for need in job.needs} for name in need.jobs}
    groups = {name: linker.groups[name] for name in paired if name in linker.groups}
    parts = Counter(group.manifest for group in groups.values())
    for name, want in paired.items():
        group = groups.get(name)
        if group and parts[group.manifest] > 1:  # As tumour and normal, they are meant to cover it between them.
            group = linker.groups.get(group.manifest, group)
        if group and (unused := [each for each in group.names if each not in used]):
            more = f" or {len(unused) - 1:,} more" if len(unused) > 1 else ""
            fix = f"If all are meant, make this matrix with `from: {{job: {group.manifest}, key: […]}}`."
            place = declared.origin.place("needs", want.position)
            declared.origin.faults.warn(place, f"No point here pairs with `{unused[0]}`{more}.", fix)
