"""usage: what the jobs used against what they asked for."""

from typing import Annotated

import typer

from reconciler.cli import options
from reconciler.cli.options import AsFormat, Clusters, Format, Jobs, Labels
from reconciler.cli.output import say, show, show_json, show_rows
from reconciler.errors import Temporary
from reconciler.views import usage as view
from reconciler.views.lines import Line

app = typer.Typer()


@app.command(epilog=options.example("usage", "usage train --write"), rich_help_panel="Seeing")
def usage(
    context: typer.Context,
    jobs: Jobs = None,
    label: Labels = None,
    cluster: Clusters = None,
    write: Annotated[bool, typer.Option("--write", help="Put the suggestions into the manifests.")] = False,
    form: AsFormat = Format.text,
) -> None:
    """Show the memory, time and CPU that jobs used against what they asked for, and suggest what to ask for."""
    from reconciler.commands.usage import usage

    document = usage(options.workspace(context), options.selection(jobs, label, cluster), write)
    if form is Format.json:
        show_json(document)
    else:
        show_rows(view.HEADINGS, view.rows(document), form)
        show([Line(""), *view.summary(document, write)])
    for name, trouble in document["unreachable"].items():
        say(f"Cluster {name} is left out: {trouble}", "fault")
    raise typer.Exit(Temporary.exit_code if document["unreachable"] else 0)
