"""Queued jobs that keep a dependency which no pass will set anew: they are frozen, or hold on to old work."""

from collections.abc import Sequence

from reconciler.model.observation import Row
from reconciler.model.plan import Status
from reconciler.planner.facts import Facts
from reconciler.slurm import dependency
from reconciler.slurm.pending import NEVER_SATISFIED


def has_failed(row: Row) -> bool:
    """Whether the job's dependency can no longer be met."""
    return row.reason == NEVER_SATISFIED or any(dependency.read(row.dependency).values())


def why_blocked(row: Row, facts: Facts) -> str:
    """Empty unless its dependency has failed, and the rules give it neither a new one nor a replacement."""
    keeps_it = facts.frozen or (facts.edited and (facts.protected or facts.begun))
    if not (keeps_it and has_failed(row)):
        return ""
    cause = "it waits for an attempt that will never succeed"
    if facts.frozen or facts.protected:
        return f"{cause}; take `{'frozen' if facts.frozen else 'protect'}` out of its manifest, and a pass mends that"
    return f"{cause}; `reconciler retry --latest` replaces it"


def mark_those_behind(statuses: Sequence[Status]) -> Sequence[Status]:
    """Their manifests no longer say what they wait for, so Slurm's own dependencies must."""
    while waiting := {position: each.row for position, each in enumerate(statuses) if each.row and _may_strand(each)}:
        rows = (each.row for each in statuses if each.row and (each.state == "blocked" or each.stuck or each.behind))
        stalled = {(row.slurm_id, slot) for row in rows for slot in (row.slot, None)}
        marked = {
            position: f"it waits for job {term.slurm_id}, which cannot start"
            for position, row in waiting.items()
            for term in dependency.read(row.dependency)
            if (term.slurm_id, term.slot) in stalled
        }
        if not marked:
            break
        statuses = [
            each._replace(reason=marked[position], behind=True) if position in marked else each
            for position, each in enumerate(statuses)
        ]
    return statuses


def _may_strand(status: Status) -> bool:
    if status.state != "queued" or status.stuck or status.behind:
        return False
    return status.job is None or bool(status.outdated) or status.job.handling.frozen
