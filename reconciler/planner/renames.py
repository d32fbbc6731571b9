"""Moves attempts to the name that their job has now."""

from collections.abc import Mapping
from dataclasses import replace

from reconciler.model.attempt import Attempt, Member
from reconciler.model.job import Job
from reconciler.model.layout import home_of, plain
from reconciler.model.ledger import Ledger
from reconciler.planner.editions import is_edition_of


def follow(ledger: Ledger, jobs: Mapping[str, Job]) -> Ledger:
    """By `renamed_from`, or by the home that a job keeps: that finds its archived past, and undoes a rename."""
    if not (strays := {member: history for member, history in ledger.attempts.items() if member[0] not in jobs}):
        return ledger
    renamed = {job.handling.renamed_from: job.manifest for job in jobs.values() if job.handling.renamed_from}
    homes = ledger.homes()
    by_home = {plain(homes.get(name) or home_of(name)): job for name, job in jobs.items()}
    attempts = dict(ledger.attempts)
    for (name, task), history in strays.items():
        last = history[-1]
        if manifest := renamed.get(last.manifest):
            heir: Member = manifest + name.removeprefix(last.manifest), task
        elif (job := by_home.get(plain(last.home))) and any(is_edition_of(job, each) for each in history):
            heir, manifest = (job.name, task), job.manifest
        else:
            continue
        moved = tuple(each._replace(job=heir[0], manifest=manifest) for each in attempts.pop((name, task)))
        own = attempts.get(heir, ())
        attempts[heir] = (*moved, *own) if last.ticket in ledger.recalled else _joined(own, moved)
    return replace(ledger, attempts=attempts)


def former_name(job: Job) -> str:
    return job.handling.renamed_from and job.handling.renamed_from + job.name.removeprefix(job.manifest)


def _joined(earlier: tuple[Attempt, ...], later: tuple[Attempt, ...]) -> tuple[Attempt, ...]:
    """The name was another job's before, whose attempts become the past of this one."""
    if not earlier:
        return later
    past = (each._replace(stop="void") if each.is_draft else each for each in earlier)
    return (*past, *(each._replace(number=earlier[-1].number + each.number) for each in later))
