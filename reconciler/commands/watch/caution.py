"""Which steps may be taken on a reading of the project that could be half-saved, or out of date."""

from collections.abc import Sequence
from dataclasses import replace

from reconciler.model.plan import Plan, Step
from reconciler.model.project import Project
from reconciler.model.request import Selection


def is_destructive(step: Step) -> bool:
    """Whether it ends a job, changes its resources, or runs again what has already had its turn."""
    if step.endings or step.options is not None:
        return True
    return step.verb == "submit" and step.draft is not None and step.draft.number > 1


def drops_jobs(before: Project, after: Project) -> bool:
    """A manifest that is cut short of its `name` would have a finished job run again as a new one."""
    return not {job.name for job in before.jobs} <= {job.name for job in after.jobs}


def without_destructive_steps(plans: Sequence[Plan], selection: Selection) -> Selection:
    """The part of `selection` that has only harmless steps before it."""
    steps = [step for plan in plans for step in plan.steps]
    harmless = {step.member[0] for step in steps} - {step.member[0] for step in steps if is_destructive(step)}
    if not harmless:
        return replace(selection, labels={"": ""})  # No job has this label, so the pass only records what it sees.
    return replace(selection, names=tuple(sorted(harmless)))


def gist(project: Project) -> Sequence[object]:
    """Equal for two readings of the same manifests, though a shipped file grows or the policy answers differently."""
    return [
        project.config,
        *(
            (job.name, job.cluster, job.fingerprint, job.needs, job.indices, job.throttle, job.handling)
            for job in project.jobs
        ),
        *(job.files.digest for job in project.jobs if job.handling.track_files),
        *(job.options for job in project.jobs if not job.policy_edits),
    ]
