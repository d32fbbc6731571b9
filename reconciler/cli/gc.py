"""gc: free the space of versions that are no longer declared."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from reconciler.cli import options
from reconciler.cli.options import AsFormat, Clusters, Format, Jobs, Yes
from reconciler.cli.output import confirm, say, show_json, show_rows
from reconciler.errors import Permanent
from reconciler.model.request import Selection
from reconciler.views import garbage
from reconciler.views.amounts import size
from reconciler.views.lines import count

if TYPE_CHECKING:
    from reconciler.workspace.workspace import Workspace

app = typer.Typer()


@app.command(epilog=options.example("gc", "gc 'sweep.*' --dry-run"), rich_help_panel="Fixing")
def gc(
    context: typer.Context,
    jobs: Jobs = None,
    cluster: Clusters = None,
    yes: Yes = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list.")] = False,
    published: Annotated[
        bool, typer.Option("--published", help="Also what was published to a path that no manifest has any more.")
    ] = False,
    form: AsFormat = Format.text,
) -> None:
    """Delete the folders and logs of removed jobs and of old versions. It lists them and asks first."""
    from reconciler.commands.gc import delete, find

    workspace = options.workspace(context)
    items = find(workspace, selection := options.selection(jobs, None, cluster), published)
    asks = not (yes or dry_run)
    if items and (form is not Format.json or asks):
        show_rows(garbage.HEADINGS, garbage.rows(items), form, sys.stderr if form is Format.json else sys.stdout)
    if any(item["succeeded"] for item in items):
        say(garbage.RESULTS, "warning")
    total = size(sum(item["bytes"] for item in items))
    if not items or dry_run:
        say(f"{total} can be freed." if items else "There is nothing to delete.")
    else:
        if asks:
            confirm(f"Delete all this for good, to free {total}?")
        listed, items = len(items), delete(workspace, items)
        spared = " The rest has come into use meanwhile, and was left." * (len(items) < listed)
        say(f"Freed {size(sum(item['bytes'] for item in items))}.{spared}")
    folded = _fold(workspace, selection, dry_run)
    if form is Format.json:
        show_json(garbage.garbage_document(items, deleted=bool(items) and not dry_run, folded=folded))


def _fold(workspace: "Workspace", selection: Selection, dry_run: bool) -> int:
    """It loses nothing, so nobody is asked. It comes last, since it needs room."""
    from reconciler.commands.gc.folding import fold

    try:
        folded = fold(workspace, selection, dry_run)
    except Permanent as error:
        say(f"The records of settled attempts were not folded. {error.cause}", "warning")
        return 0
    if folded:
        say(f"The records of {count(folded, 'settled attempt')} {'can be' if dry_run else 'were'} folded.")
    return folded
