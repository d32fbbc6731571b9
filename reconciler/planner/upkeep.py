"""What a pass does to the ledger that is no decision about any job: renames, protection and archiving."""

from collections.abc import Mapping
from dataclasses import replace

from reconciler.model.attempt import Attempt
from reconciler.model.job import Handling, Job
from reconciler.model.ledger import Ledger
from reconciler.model.plan import Plan
from reconciler.model.project import Project
from reconciler.planner import inputs, keys, renames, retries, writers

ARCHIVE_AT = 1000
"""How many attempts that no decision needs may gather before they are moved to the archive."""


def refresh(ledger: Ledger, jobs: Mapping[str, Job]) -> Ledger:
    """Carries into the ledger what the manifests say that must outlast them."""
    renamed = keys.follow(renames.follow(ledger, jobs), jobs)
    attempts = inputs.with_baselines(renamed, jobs).attempts
    changed = {
        member: handled
        for member, history in attempts.items()
        if (job := jobs.get(member[0])) and (handled := _as_handled(history, job.handling)) is not history
    }
    return replace(ledger, attempts={**attempts, **changed} if changed else attempts)


def _as_handled(history: tuple[Attempt, ...], handling: Handling) -> tuple[Attempt, ...]:
    for attempt in history:
        if attempt.protect != handling.protect and attempt.is_open:
            history = tuple(each._replace(protect=handling.protect) if each.is_open else each for each in history)
            break
    return (*history[:-1], retries.reinterpreted(handling, history[-1])) if handling.exit_codes else history


def placement(ledger: Ledger, project: Project, cluster: str, away: Mapping[str, str]) -> dict[str, str]:
    """The manifests that are another cluster's, or that have moved here and may still be alive where they were."""
    if len(project.config.clusters) == 1 and not ledger.elsewhere:
        return {}
    places = {job.manifest: job.cluster if job.cluster != cluster else "" for job in project.jobs}
    places |= {job.manifest: there for job in project.jobs if (there := away.get(job.name) or away.get(job.manifest))}
    return {manifest: place for manifest, place in places.items() if place}


def archive(ledger: Ledger, plan: Plan) -> tuple[Ledger, Ledger | None]:
    """Splits off what is to be archived, if there is enough of it, and drops what came from the archive."""
    declared = {status.member: status.attempt for status in plan.statuses}
    last_runs = {status.last_run.ticket for status in plan.statuses if status.last_run}
    hot: list[Attempt] = []
    spare: list[Attempt] = []
    for member, history in ledger.attempts.items():
        stands = declared.get(member)
        newest = [each.token for each in history if not each.is_void][-2:] if member in declared else []
        for attempt in history:
            needed = attempt.token in newest or (stands and stands.token == attempt.token) or member in plan.live
            (hot if needed or not attempt.outcome or attempt.ticket in last_runs else spare).append(attempt)
    witnesses = writers.witnesses((each for each in hot if each.has_succeeded), spare) if spare else set()
    if witnesses:
        kept = witnesses.union(each.ticket for each in hot)
        hot = [each for each in ledger if each.ticket in kept]
    cold = [each for each in spare if each.ticket not in witnesses and each.ticket not in ledger.recalled]
    if len(cold) >= ARCHIVE_AT:
        return ledger.only(hot), ledger.only(cold)
    kept = {attempt.ticket for attempt in hot} if ledger.recalled else set()
    return ledger.only([each for each in ledger if each.ticket in kept or each.ticket not in ledger.recalled]), None
