"""A shell beside a running job."""

from collections.abc import Sequence

from reconciler.cluster import jobs
from reconciler.commands import lookup
from reconciler.commands.job_history import JobHistory
from reconciler.errors import Permanent
from reconciler.model.layout import work_folder
from reconciler.planner.editions import is_edition_of
from reconciler.script import variables
from reconciler.workspace.workspace import Workspace


def enter(workspace: Workspace, history: JobHistory, node: str, command: Sequence[str]) -> int:
    """Runs the command in the member's allocation and work folder, with its variables but not its secrets."""
    lookup.need_shell(workspace, history.cluster, "shell")
    running = [each for each in history.attempts if (row := history.live_row(each)) and row.state == "RUNNING"]
    if not running:
        state = f"{history.status.state}, not running" if history.status else "not running"
        raise Permanent(f"{history.name} is {state}, so it has no allocation to enter.")
    attempt, job = running[-1], history.status.job if history.status else None
    env = variables.identity(attempt)
    if job and is_edition_of(job, attempt) and not attempt.adopted:
        env |= variables.environment(job, attempt)
    return jobs.enter(workspace.shell(history.cluster), attempt.slurm_ref, node, work_folder(attempt), env, command)
