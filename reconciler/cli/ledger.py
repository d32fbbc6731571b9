"""Commands for the ledger itself."""

from enum import StrEnum
from typing import Annotated

import typer

from reconciler.cli import options
from reconciler.cli.options import Clusters
from reconciler.cli.output import say

app = typer.Typer(
    help="Look after the ledger, which holds every attempt.",
    epilog=options.example("ledger recover"),
    no_args_is_help=True,
)


class Store(StrEnum):
    cluster = "cluster"
    git = "git"


@app.command(epilog=options.example("ledger recover"))
def recover(context: typer.Context, cluster: Clusters = None) -> None:
    """Rebuild a ledger that is damaged or gone. It submits and cancels nothing."""
    from reconciler.commands.ledger import recover_each

    for name, ledger in recover_each(options.workspace(context), options.selection(None, None, cluster)):
        if ledger:
            say(f"The ledger of {name} is rebuilt, with {len(list(ledger)):,} attempts. Read `reconciler plan` next.")
        else:
            say(f"The ledger of {name} is sound, and was left as it is.")


@app.command(epilog=options.example("ledger move git"))
def move(context: typer.Context, to: Annotated[Store, typer.Argument(help="The store to move it to.")]) -> None:
    """Move the ledger, with its whole history, between the cluster and the git remote. Jobs go on meanwhile."""
    from reconciler.commands.ledger import move_each

    workspace = options.workspace(context)
    for name, count in move_each(workspace, to.value):
        say(f"The ledger of {name} is there already." if count is None else f"Moved {count:,} attempts of {name}.")
    if workspace.config.ledger != to:
        say(f"Now set `ledger: {to}` in reconciler.yaml, and commit. Until then, every pass refuses.")
