"""Getting at one job: its log, and a shell beside it."""

import posixpath
from collections.abc import Callable, Sequence

from reconciler.cluster import jobs
from reconciler.cluster.files import Files
from reconciler.commands import lookup
from reconciler.commands.job_history import JobHistory
from reconciler.commands.logs.follow import Reader, Sink
from reconciler.commands.logs.paths import log_paths
from reconciler.errors import Permanent
from reconciler.model.layout import work_folder
from reconciler.model.ledger import Attempt
from reconciler.planner.editions import is_edition_of
from reconciler.script import recipe
from reconciler.slurm import filenames
from reconciler.workspace.workspace import Workspace


def log_reader(
    workspace: Workspace, cluster: str, stderr: bool, lines: int | None, sink: Sink, tell: Callable[[str], None]
) -> Reader:
    lookup.need_shell(workspace, cluster, "logs")
    shell = workspace.shell(cluster)

    def path_of(history: JobHistory, attempt: Attempt) -> str:
        pattern = (stderr and attempt.stderr) or attempt.stdout
        if attempt.adopted and filenames.needs_record(pattern, attempt):  # It has no wrapper to keep a record.
            details = jobs.describe(shell, attempt.slurm_id).get(attempt.slot)
            if not (details and details.start):
                raise Permanent(f"Slurm has forgotten what {pattern} stood for.", f"Look in {attempt.workdir}.")
            return posixpath.join(attempt.workdir, filenames.expand(pattern, attempt, details.user, details.start))
        return log_paths(workspace.sites[cluster], history.survey, [attempt], stderr)[0]

    return Reader(Files(shell), path_of, sink, tell, lines, stderr)


def enter(workspace: Workspace, history: JobHistory, node: str, command: Sequence[str]) -> int:
    """Runs the command in the member's allocation and work folder, with its variables but not its secrets."""
    lookup.need_shell(workspace, history.cluster, "shell")
    running = [each for each in history.attempts if (row := history.live_row(each)) and row.state == "RUNNING"]
    if not running:
        state = f"{history.status.state}, not running" if history.status else "not running"
        raise Permanent(f"{history.name} is {state}, so it has no allocation to enter.")
    attempt, job = running[-1], history.status.job if history.status else None
    env = recipe.identity(attempt)
    if job and is_edition_of(job, attempt) and not attempt.adopted:
        env |= recipe.environment(job, attempt)
    return jobs.enter(workspace.shell(history.cluster), attempt.slurm_ref, node, work_folder(attempt), env, command)
