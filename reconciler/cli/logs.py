"""logs: what a job printed."""

import sys
from typing import Annotated

import typer

from reconciler.cli import options
from reconciler.cli.options import Job
from reconciler.errors import Permanent
from reconciler.model.plan import Request

app = typer.Typer()


@app.command(epilog=options.example("logs train --stderr"), rich_help_panel="Seeing")
def logs(
    context: typer.Context,
    name: Job,
    stderr: Annotated[bool, typer.Option("--stderr", help="Show stderr instead of stdout.")] = False,
) -> None:
    """Print a job's log."""
    from reconciler.engine.logs import log_paths
    from reconciler.wiring import operations

    workspace = options.workspace(context)
    job = operations.find_job(workspace.connect().project.jobs, name)
    plan = next(each for each in operations.look(workspace, Request()).plans if each.cluster == job.cluster)
    if not (attempt := next(each.attempt for each in plan.standings if each.job is job)):
        raise Permanent(f"{name} has not been submitted yet.")
    [path] = log_paths(workspace.sites[job.cluster], plan.survey, [attempt], stderr)
    sys.stdout.write(workspace.sites[job.cluster].storage.tails([path], 1 << 26)[0])
