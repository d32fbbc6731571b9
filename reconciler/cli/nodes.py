"""nodes: the nodes that the project avoids."""

from typing import Annotated

import typer

from reconciler.cli import options
from reconciler.cli.options import AsFormat, Clusters, Format
from reconciler.cli.output import say, show_json, show_rows
from reconciler.errors import Temporary
from reconciler.views import nodes as view

app = typer.Typer()


@app.command(epilog=options.example("nodes", "nodes --clear"), rich_help_panel="Seeing")
def nodes(
    context: typer.Context,
    cluster: Clusters = None,
    clear: Annotated[bool, typer.Option("--clear", help="Forget them, and every failure on a node so far.")] = False,
    form: AsFormat = Format.text,
) -> None:
    """List the nodes that the project avoids, because they failed a node_check or one job after another."""
    from reconciler.commands.nodes import nodes as find

    document = find(options.workspace(context), options.selection(None, None, cluster), clear)
    if form is Format.json:
        show_json(document)
    elif not document["nodes"]:
        say("No node is avoided.")
    elif clear:
        names = ", ".join(node["name"] for node in document["nodes"])
        say(f"Forgot {names}. The next pass lets the queued jobs run there again.")
    else:
        show_rows(view.HEADINGS, view.rows(document), form)
    for name, trouble in document["unreachable"].items():
        say(f"Cluster {name} is left out: {trouble}", "fault")
    raise typer.Exit(Temporary.exit_code if document["unreachable"] else 0)
