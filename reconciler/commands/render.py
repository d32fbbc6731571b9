"""render: the script that a job would run, with what it asks of Slurm and where each value is written."""

from reconciler.commands.against import first_plan
from reconciler.planner.selection import find_job
from reconciler.script.render import render as script_of
from reconciler.submission.batches import trial_parts
from reconciler.views import escape
from reconciler.workspace.project import Loaded


def render(source: Loaded, name: str) -> str:
    project = source.project
    job = find_job(project.jobs, name)
    plan = first_plan(project, job.cluster)
    attempt = plan.current[job.name, job.tasks[0]]
    script = script_of(job, attempt, trial_parts(attempt.options), plan.survey.layout)
    return f"{script}\n{_as_comments(source.origins(job))}"


def _as_comments(origins: dict[str, str]) -> str:
    width = max(map(len, origins), default=0)
    lines = (escape.line(f"#   {key.ljust(width)}  {place}") for key, place in origins.items())
    return "".join(f"{line}\n" for line in ("# Where each value is written:", *lines))
