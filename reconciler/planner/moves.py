"""Which of a cluster's jobs may still be alive on another one, and so must wait.

A cluster that answers speaks for itself. For one that does not, there is what this cluster's ledger noted at its last
pass, and what the commits since then declared.
"""

from collections.abc import Iterable, Mapping

from reconciler.model.job import Job
from reconciler.model.project import Project
from reconciler.model.request import Request
from reconciler.observation.evidence import Findings
from reconciler.planner.renames import former_name
from reconciler.slurm.states import is_alive


def away(
    project: Project, here: str, findings: Mapping[str, Findings], request: Request, earlier: Iterable[Project]
) -> dict[str, str]:
    """The other cluster, by the name of each such job.

    `findings` has the clusters that answered. If some did not, `earlier` is the project as it has been since this
    cluster's last pass.
    """
    ledger, clusters = findings[here].ledger, project.config.clusters
    if len(clusters) == 1 and not ledger.elsewhere:
        return {}
    jobs = [job for job in project.jobs if job.cluster == here]
    alive = {name: there for there, found in findings.items() if there != here for name in _alive(found)}
    silent = clusters.keys() - findings.keys()
    alive |= {job.name: job.cluster for past in earlier for job in past.jobs if job.cluster in silent}
    # A matrix may span clusters, and then a note about its manifest is no sign of a move.
    placed = {(job.manifest, job.cluster) for job in project.jobs}
    for there, found in findings.items():
        moved = [job for job in jobs if (job.manifest, there) not in placed]
        alive |= dict.fromkeys(_resumable(moved, found), there)
    forgets = request.overrides.new_ledger
    noted = {
        manifest: there
        for manifest, there in ledger.elsewhere.items()
        if there not in findings and (manifest, there) not in placed and (there in clusters or not forgets)
    }
    return {job.name: place for job in jobs if (place := _whereabouts(job, alive, noted))}


def stranded(project: Project, held: Mapping[str, str]) -> list[str]:
    """Warnings about jobs that wait for a cluster which will never be asked."""
    return [
        f"Jobs have moved here from {there}, which reconciler.yaml no longer names, and may still be alive there. "
        f"Name {there} again until a pass has ended them. If it is gone for good, pass --new-ledger once."
        for there in sorted(set(held.values()) - project.config.clusters.keys())
    ]


def _alive(findings: Findings) -> Iterable[str]:
    for attempt in findings.ledger:
        row = findings.rows.get(attempt.ticket)
        never_sent = not attempt.slurm_id and attempt.setback
        if (row and is_alive(row)) or not (attempt.outcome or never_sent):
            yield attempt.job


def _resumable(moved: Iterable[Job], findings: Findings) -> Iterable[str]:
    """Until the old cluster's ledger has the move on record, a pass of an older commit could resubmit these there."""
    ledger = findings.ledger
    for job in moved:
        if ledger.elsewhere.get(job.manifest) is None:
            histories = (ledger.attempts.get((job.name, task)) for task in job.tasks)
            ends = {history[-1].outcome for history in histories if history and not history[-1].stop}
            retried = {cause for cause, budget in job.handling.retries.items() if budget != 0}
            if ends & retried or (ends and job.handling.service):
                yield job.name


def _whereabouts(job: Job, alive: Mapping[str, str], noted: Mapping[str, str]) -> str | None:
    former, former_manifest = former_name(job), job.handling.renamed_from
    return alive.get(job.name) or alive.get(former) or noted.get(job.manifest) or noted.get(former_manifest)
