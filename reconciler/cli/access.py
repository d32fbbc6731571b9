"""shell and fetch: into a running job, and out with what a job left."""

from pathlib import Path
from typing import Annotated

import typer

from reconciler.cli import options
from reconciler.cli.options import ExitWith, Index, Job, Number
from reconciler.cli.output import say, show
from reconciler.cli.progress import transfer
from reconciler.errors import Permanent
from reconciler.views.amounts import size
from reconciler.views.lines import Line

app = typer.Typer()

_SHOWN = 10


@app.command(epilog=options.example("shell train", "shell train -- nvidia-smi"), rich_help_panel="Seeing")
def shell(
    context: typer.Context,
    name: Job,
    command: Annotated[
        list[str] | None, typer.Argument(metavar="[-- COMMAND...]", help="Run this instead of a shell.")
    ] = None,
    index: Index = None,
    node: Annotated[str, typer.Option(metavar="NAME", help="Which of the job's nodes.")] = "",
) -> None:
    """Open a shell inside a running job's allocation, in its work folder."""
    from reconciler.commands import access, lookup

    workspace = options.workspace(context)
    if code := access.enter(workspace, lookup.history(workspace, name, index), node, command or ()):
        raise ExitWith(code)


@app.command(epilog=options.example("fetch train", "fetch train checkpoints/ --to /tmp/run"), rich_help_panel="Seeing")
def fetch(
    context: typer.Context,
    name: Job,
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="[PATH]...", help="Of the work folder, instead of the outputs.")
    ] = None,
    to: Annotated[
        Path | None, typer.Option("--to", "--out", metavar="DIR", help="Where to.", show_default="outputs/JOB")
    ] = None,
    attempt: Number = None,
    index: Index = None,
    force: Annotated[bool, typer.Option("--force", help="Overwrite files that are here already.")] = False,
) -> None:
    """Download a job's outputs. Each job of a sweep gets a folder of its own."""
    from reconciler.commands import fetch, lookup

    workspace = options.workspace(context)
    histories = lookup.histories(workspace, name, index, archived=attempt is not None)
    download = fetch.prepare(workspace, histories, attempt, paths or (), to)
    if not force and (taken := fetch.in_the_way(download)):
        raise Permanent(f"{taken[0]} is here already, so nothing was fetched.", "Pass --force, or another --to.")
    with transfer(sum(download.sizes.values())) as advance:
        fetch.carry_out(workspace, download, advance)
    show(Line(f"{item.local}  {size(length)}") for item, length in download.sizes.items())
    for messages, kind in ((download.warnings, "warning"), (download.missing, "fault")):
        more = [f"… and {len(messages) - _SHOWN:,} more."] if len(messages) > _SHOWN else []
        for message in (*messages[:_SHOWN], *more):
            say(message, kind)
    raise typer.Exit(1 if download.missing else 0)
