"""Adoption from end to end: look, put on record, and say what the user should know about the result."""

import re
import secrets
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from reconciler.cluster import jobs as slurm_jobs
from reconciler.cluster.files import Files
from reconciler.commands import lookup
from reconciler.commands.adopt.adoption import Adoption
from reconciler.commands.plan import look
from reconciler.engine.guard import guard
from reconciler.engine.journal import Journal
from reconciler.engine.observe import examine
from reconciler.errors import Permanent
from reconciler.model.attempt import Attempt
from reconciler.model.job import Job
from reconciler.model.layout import output_path, result_folder
from reconciler.model.ledger import Ledger
from reconciler.model.plan import Plan
from reconciler.model.request import Request
from reconciler.planner.selection import find_job, named, no_such_job
from reconciler.slurm import ranges, units
from reconciler.slurm.details import Details
from reconciler.workspace.workspace import Workspace


class Adopted(NamedTuple):
    summary: str
    warnings: Sequence[str]


def adopt_job(workspace: Workspace, name: str, slurm_ref: str) -> Adopted:
    if not (given := re.fullmatch(r"([0-9]{1,10})(?:_([0-9]{1,7})|\+0)?", slurm_ref)):
        raise Permanent(f"{slurm_ref} is not a Slurm id.", "Write it as squeue does: 12, or 12_3 for an array's task.")
    slurm_id, slot = given[1], int(given[2]) if given[2] else None
    declared = workspace.connect().project.jobs
    _check_declared(declared, name)
    job = find_job(declared, name)
    has_shell = lookup.has_shell(workspace, job.cluster)
    details = slurm_jobs.describe(workspace.shell(job.cluster), slurm_id) if has_shell else {}
    plan, adopted = _record(workspace, job.cluster, lambda adoption: adoption.of_job(job, slurm_id, slot, details))

    warnings = list(_unmet_needs([job], plan))
    folder = adopted[0].workdir
    if folder and (not job.work.workdir or plan.survey.layout.absolute(job.work.workdir).rstrip("/") != folder):
        warnings.append(
            f"It runs in {folder}, but a later attempt would run elsewhere, and not find its files. To keep it there, "
            f"set `workdir: {folder}`, and adopt it again before the next pass, which would otherwise replace it."
        )
    if (asked := next(iter(details.values()), None)) and (differences := list(_differences(job, asked))):
        warnings.append(f"It has {' and '.join(differences)}. A resubmission would get what the manifest says.")
    if unknown := [each.task for each in adopted if each.outcome == "unknown" and each.task is not None]:
        warnings.append(
            f"Nothing says how the indices {ranges.compress(unknown)} ended, so they are left alone. Settle them with "
            f"`reconciler adopt {job.name} --succeeded --index …` or `reconciler retry {job.name} --state unknown`."
        )
    ends = Counter(each.outcome or "alive" for each in adopted)
    counts = f" ({', '.join(f'{n:,} {end}' for end, n in ends.items())})" if set(ends) != {"alive"} else ""
    return Adopted(f"Adopted Slurm job {slurm_ref} as {job.name}{counts}.", warnings)


def adopt_finished(workspace: Workspace, name: str, indices: frozenset[int], workdir: str) -> Adopted:
    """`name` may stand for many jobs, such as a whole matrix."""
    declared = workspace.connect().project.jobs
    _check_declared(declared, name)
    jobs = named(declared, name)
    if len({job.cluster for job in jobs}) > 1:
        raise Permanent(f"{name} stands for jobs of several clusters.", "Adopt those of one cluster at a time.")
    if workdir and not f"{workdir}/".startswith(("/", "~/")):
        raise Permanent(f"--workdir {workdir} is relative.", "Write an absolute path on the cluster.")
    members = [(job.name, task) for job in jobs for task in _tasks(job, indices)]
    plan, adopted = _record(workspace, jobs[0].cluster, lambda adoption: adoption.of_finished(members, workdir))
    if not adopted:
        return Adopted(f"{name} is on record as succeeded already.", ())

    warnings = list(_unmet_needs(jobs, plan))
    outputs = {job.name: job.work.outputs.values() for job in jobs}
    paths = [output_path(result_folder(each), path, each.task) for each in adopted for path in outputs[each.job]]
    if paths and lookup.has_shell(workspace, plan.cluster):
        there = Files(workspace.shell(plan.cluster)).lengths(paths)
        if missing := [path for path in paths if path not in there]:
            warnings.append(f"The output {missing[0]} is not there, so put it there before another job needs it.")
    count = f" ({len(adopted):,} members)" if len(members) > 1 else ""
    return Adopted(f"Recorded {name} as succeeded{count}. It runs only if its work is edited.", warnings)


def _check_declared(jobs: Sequence[Job], name: str) -> None:
    if named(jobs, name):
        return
    if namesake := next((job for job in jobs if Path(job.path).stem == name), None):
        raise Permanent(f"There is no job {name}.", f"{namesake.path} calls its job {namesake.manifest}.")
    raise no_such_job(name, [job.name for job in jobs], "Write its manifest first, or use `reconciler convert`.")


def _record(
    workspace: Workspace, cluster: str, decide: Callable[[Adoption], list[Attempt]]
) -> tuple[Plan, list[Attempt]]:
    """The guards of a pass apply: the next one would replace a job that was adopted from a stale checkout."""
    site, checkout, seen = workspace.sites[cluster], workspace.project.checkout, look(workspace, Request())
    if cluster in seen.failures:
        raise seen.failures[cluster]
    plan = next(replace(each, actions=()) for each in seen.plans if each.cluster == cluster)
    guard(workspace.source, [plan], Request())
    observation = seen.observations[cluster]
    adoption = Adoption(plan, observation.findings, checkout, secrets.token_hex(8))
    if adopted := decide(adoption):
        # What has ended is settled now, while Slurm still remembers it.
        adopted = list(examine(site, plan.survey, Ledger().put(adopted)).ledger)
        Journal(site.ledger, observation).begin(replace(plan, ledger=adoption.ledger_with(adopted)), checkout.commit)
    return plan, adopted


def _differences(job: Job, details: Details) -> Iterator[str]:
    """What may have been given on sbatch's command line. Slurm does not keep a script's arguments to compare."""
    memory = job.options.get("mem") or job.options.get("mem-per-cpu")
    for name, ours, theirs, parse in (
        ("time", job.options.get("time"), details.time_limit, units.parse_duration),
        ("memory", memory, details.memory, units.parse_memory),
    ):
        with suppress(ValueError):
            if ours and parse(ours) != parse(theirs):
                yield f"{name} {theirs}, not {ours}"


def _tasks(job: Job, indices: frozenset[int]) -> Sequence[int | None]:
    if extra := indices - set(job.indices):
        raise Permanent(f"{job.name} has no index {ranges.compress(extra)}.")
    return sorted(indices) or job.tasks


def _unmet_needs(jobs: Sequence[Job], plan: Plan) -> Iterator[str]:
    new = {each.member[0] for each in plan.statuses if each.state == "new"} - {job.name for job in jobs}
    for manifest in sorted({need.manifest for job in jobs for need in job.needs if not new.isdisjoint(need.jobs)}):
        yield f"It needs {manifest}, which the next pass would submit. If that has been done already, adopt it too."
