"""Commands for the ledger itself."""

import typer

from reconciler.cli import options
from reconciler.cli.options import Clusters
from reconciler.cli.output import say

app = typer.Typer(
    help="Look after the ledger, which holds every attempt.",
    epilog=options.example("ledger recover"),
    no_args_is_help=True,
)


@app.command(epilog=options.example("ledger recover"))
def recover(context: typer.Context, cluster: Clusters = None) -> None:
    """Rebuild a ledger that is damaged or gone. It submits and cancels nothing."""
    from reconciler.engine.recover import recover as rebuild

    for name, site in options.workspace(context).sites.items():
        if cluster and name not in cluster:
            continue
        if ledger := rebuild(site):
            say(f"The ledger of {name} is rebuilt, with {len(list(ledger)):,} attempts. Read `reconciler plan` next.")
        else:
            say(f"The ledger of {name} is sound, and was left as it is.")
