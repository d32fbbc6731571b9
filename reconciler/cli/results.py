"""results: the metrics that jobs left, beside their points' keys."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from reconciler.cli import options
from reconciler.cli.options import Clusters, Format, Jobs, Labels
from reconciler.cli.output import say_gaps, show_json, show_rows

app = typer.Typer()


class ResultsFormat(StrEnum):
    text = "text"
    json = "json"
    markdown = "markdown"
    csv = "csv"


Sort = Annotated[
    list[str] | None,
    typer.Option(metavar="KEY", help="By this metric or matrix key: lowest first, or -KEY for highest."),
]
Metrics = Annotated[list[str] | None, typer.Option(metavar="GLOB", help="Only these metrics become columns.")]
AsFormat = Annotated[ResultsFormat, typer.Option("--format", help="JSON and CSV go alone to stdout.")]


@app.command(epilog=options.example("results train --sort loss", "results --format csv"), rich_help_panel="Seeing")
def results(
    context: typer.Context,
    jobs: Jobs = None,
    label: Labels = None,
    cluster: Clusters = None,
    sort: Sort = None,
    metric: Metrics = None,
    form: AsFormat = ResultsFormat.text,
) -> None:
    """Show the metrics that jobs left, beside each point's keys."""
    from reconciler.commands.results import results
    from reconciler.views.results.table import Table, as_csv, rows

    document = results(options.workspace(context), options.selection(jobs, label, cluster), sort or ())
    table = Table.of(document["jobs"], metric or ())
    if form is ResultsFormat.json:
        show_json(document)
    elif form is ResultsFormat.csv:
        sys.stdout.buffer.write(as_csv(document["jobs"], table).encode())
    else:
        show_rows(*rows(document["jobs"], table), Format(form.value))
    raise typer.Exit(say_gaps(document["unreachable"], document["diagnostics"]))
