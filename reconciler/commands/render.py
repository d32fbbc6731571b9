"""render: the script that a job would run, with what it asks of Slurm."""

from reconciler.commands.against import first_plan
from reconciler.model.project import Project
from reconciler.planner.selection import find_job
from reconciler.script.render import render as script_of
from reconciler.submission.batches import trial_parts


def render(project: Project, name: str) -> str:
    job = find_job(project.jobs, name)
    plan = first_plan(project, job.cluster)
    attempt = plan.current[job.name, job.tasks[0]]
    return script_of(job, attempt, trial_parts(attempt.options), plan.survey.layout)
