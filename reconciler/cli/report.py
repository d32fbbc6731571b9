"""report: the project's past and present, as one page to open or to send."""

from pathlib import Path
from typing import Annotated

import typer

from reconciler.cli import options
from reconciler.cli.options import Clusters, Jobs, Labels
from reconciler.cli.output import say, say_gaps
from reconciler.errors import Permanent

app = typer.Typer()


@app.command(epilog=options.example("report --out report.html"), rich_help_panel="Seeing")
def report(
    context: typer.Context,
    out: Annotated[Path, typer.Option(metavar="FILE", dir_okay=False, help="Where to write it; - for stdout.")],
    jobs: Jobs = None,
    label: Labels = None,
    cluster: Clusters = None,
) -> None:
    """Write one HTML page: a timeline of attempts, the dependencies, the hours used and lost, and a table."""
    from reconciler.commands.history import report
    from reconciler.views.report.page import report_page

    if not out.parent.is_dir():
        raise Permanent(f"There is no folder {out.parent} to write the report in.", "Make it, or change --out.")
    document = report(options.workspace(context), options.selection(jobs, label, cluster))
    page = report_page(document)
    if out == Path("-"):
        print(page, end="", flush=True)
    else:
        out.write_text(page, encoding="ascii")
        say(f"Wrote {out}.")
    raise typer.Exit(say_gaps(document["unreachable"], document["diagnostics"]))
