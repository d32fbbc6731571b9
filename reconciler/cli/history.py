"""history: every attempt and restart, and the way from a Slurm id to its commit."""

from typing import Annotated

import typer

from reconciler.cli import options
from reconciler.cli.options import AsFormat, Clusters, Format, Labels
from reconciler.cli.output import say_gaps, show, show_json, show_table
from reconciler.views.lines import Line

app = typer.Typer()


@app.command(epilog=options.example("history 'train*'", "history 4711_3"), rich_help_panel="Seeing")
def history(
    context: typer.Context,
    jobs: options.JobsOrIds = None,
    slurm_id: Annotated[
        list[str] | None, typer.Option("--slurm-id", metavar="ID", help="The attempt with this id: 12, or 12_3.")
    ] = None,
    label: Labels = None,
    cluster: Clusters = None,
    form: AsFormat = Format.text,
) -> None:
    """List every attempt and restart with its commit, cause, nodes and duration, also of jobs that were removed."""
    from reconciler.commands.history import history
    from reconciler.views import history_text

    document = history(options.workspace(context), options.selection(jobs, label, cluster), slurm_id or ())
    if form is Format.json:
        show_json(document)
    elif form is Format.markdown:
        print(history_text.history_markdown(document), end="", flush=True)
    else:
        if document["attempts"]:
            show_table(history_text.HEADINGS, history_text.rows(document))
            show([Line("")])
        show([Line(history_text.tally(document), "summary")])
    code = say_gaps(document["unreachable"], document["diagnostics"])
    # Only labels come from the manifests, so without those the history is whole in spite of a fault.
    raise typer.Exit(code if label or document["unreachable"] else 0)
