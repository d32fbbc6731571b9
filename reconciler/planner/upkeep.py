"""What a pass does to the ledger that is no decision about any job: renames, protection and archiving."""

from collections.abc import Mapping
from dataclasses import replace

from reconciler.model.job import Job
from reconciler.model.ledger import Attempt, Ledger
from reconciler.model.plan import Plan
from reconciler.model.project import Project

ARCHIVE_AT = 1000
"""How many attempts that no decision needs may gather before they are moved to the archive."""


def refresh(ledger: Ledger, jobs: Mapping[str, Job]) -> Ledger:
    """Carries into the ledger what the manifests say that must outlast them."""
    attempts = dict(ledger.attempts)
    renamed = {job.handling.renamed_from: job for job in jobs.values() if job.handling.renamed_from}
    for (name, task), history in ledger.attempts.items():
        if (job := renamed.get(name)) and (job.name, task) not in attempts:
            del attempts[name, task]
            history = tuple(each._replace(job=job.name, manifest=job.manifest) for each in history)
            attempts[job.name, task] = history
        else:
            job = jobs.get(name)
        if job and any(each.is_open and each.protect != job.handling.protect for each in history):
            protect = job.handling.protect
            attempts[job.name, task] = tuple(e._replace(protect=protect) if e.is_open else e for e in history)
    return replace(ledger, attempts=attempts)


def placement(ledger: Ledger, project: Project, cluster: str, away: Mapping[str, str]) -> dict[str, str]:
    """The manifests that are another cluster's, or that have moved here and may still be alive where they were."""
    if len(project.config.clusters) == 1 and not ledger.elsewhere:
        return {}
    places = {job.manifest: job.cluster if job.cluster != cluster else "" for job in project.jobs}
    places |= {job.manifest: there for job in project.jobs if (there := away.get(job.name) or away.get(job.manifest))}
    return {manifest: place for manifest, place in places.items() if place}


def shelve(ledger: Ledger, plan: Plan) -> tuple[Ledger, Ledger | None]:
    """Splits off what is to be archived, if there is enough of it, and drops what came from the archive."""
    declared = {standing.member: standing.attempt for standing in plan.standings}
    hot: list[Attempt] = []
    cold: list[Attempt] = []
    for member, history in ledger.attempts.items():
        stands = declared.get(member)
        newest = [each.token for each in history if each.stop != "void"][-2:] if member in declared else []
        for attempt in history:
            needed = attempt.token in newest or (stands and stands.token == attempt.token) or member in plan.live
            if needed or not attempt.outcome:
                hot.append(attempt)
            elif attempt.ticket not in ledger.recalled:
                cold.append(attempt)
    if len(cold) >= ARCHIVE_AT:
        return ledger.only(hot), ledger.only(cold)
    kept = {attempt.ticket for attempt in hot} if ledger.recalled else set()
    return ledger.only([each for each in ledger if each.ticket in kept or each.ticket not in ledger.recalled]), None
