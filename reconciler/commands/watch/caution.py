"""How far two readings of a project differ, of which the later could be half saved."""

from collections.abc import Sequence

from reconciler.model.project import Project
from reconciler.planner import resources


def drops_jobs(before: Project, after: Project) -> bool:
    """A manifest that is cut short of its `name` would have a finished job run again as a new one."""
    return not {job.name for job in before.jobs} <= {job.name for job in after.jobs}


def gist(project: Project) -> Sequence[object]:
    """Equal for two readings of the same manifests, though a shipped file grows or the policy answers differently."""
    return [
        project.config,
        *((job.name, job.cluster, job.fingerprint, job.needs, job.indices, job.handling) for job in project.jobs),
        *(job.files.digest for job in project.jobs if job.handling.track_files),
        *((resources.declared(job), job.policy) for job in project.jobs),
    ]
