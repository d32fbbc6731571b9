"""adopt: take over work that was started by hand."""

from typing import Annotated

import typer

from reconciler.cli import options
from reconciler.cli.options import Indices, Job
from reconciler.cli.output import say, show
from reconciler.errors import Permanent
from reconciler.views.lines import Line

app = typer.Typer()


@app.command(
    epilog=options.example("adopt train 81234", "adopt prepare --succeeded"), rich_help_panel="Getting started"
)
def adopt(
    context: typer.Context,
    name: Job,
    slurm_id: Annotated[str, typer.Argument(metavar="[SLURM_ID]", help="A job, an array or one of its tasks.")] = "",
    succeeded: Annotated[bool, typer.Option("--succeeded", help="Record the work as done, with no job.")] = False,
    index: Indices = "",
    workdir: Annotated[str, typer.Option(metavar="DIR", help="With --succeeded: where its outputs are.")] = "",
) -> None:
    """Take over a job that was started by hand, without restarting it, or record finished work."""
    from reconciler.commands.adopt import adopt_finished, adopt_job

    if bool(slurm_id) == succeeded:
        raise Permanent("Give either a Slurm id or --succeeded.", "`squeue --me` lists your jobs' ids.")
    if slurm_id and (index or workdir):
        raise Permanent("--index and --workdir go with --succeeded.", "Slurm knows both for a job that it has.")
    workspace = options.workspace(context)
    adopted = (
        adopt_finished(workspace, name, options.indices(index), workdir)
        if succeeded
        else adopt_job(workspace, name, slurm_id)
    )
    show([Line(adopted.summary, "summary")])
    for warning in adopted.warnings:
        say(warning, "warning")
