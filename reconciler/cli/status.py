"""status: how every job stands, read live."""

import time
from collections.abc import Iterator
from typing import Annotated

import typer

from reconciler.cli import options
from reconciler.cli.options import AsFormat, Clusters, Format, Jobs, Labels
from reconciler.cli.output import STYLES, say_gaps, show, show_json, show_table, table
from reconciler.views import escape, status_text
from reconciler.views.controller import controller_lines
from reconciler.views.faults import fault_lines
from reconciler.views.lines import Line
from reconciler.views.status_document import StatusDocument

app = typer.Typer()


@app.command(
    epilog=options.example("status --state failed", "status sample=S4", "status 'train*' --watch"),
    rich_help_panel="Seeing",
)
def status(
    context: typer.Context,
    jobs: Jobs = None,
    label: Labels = None,
    cluster: Clusters = None,
    state: options.States = None,
    unfold: options.Unfold = False,
    watch: Annotated[bool, typer.Option("--watch", help="Keep it live, until Ctrl-C.")] = False,
    verify: Annotated[bool, typer.Option("--verify", help="Check that every output is still there.")] = False,
    interval: Annotated[float, typer.Option(metavar="S", min=0.05, help="Seconds between looks.")] = 10,
    form: AsFormat = Format.text,
) -> None:
    """Show how every job stands, trouble first. A large sweep is one row, unless you name it."""
    selection = options.selection(jobs, label, cluster, states=state)
    workspace = options.workspace(context) if watch else options.logging_in(context)
    from reconciler.commands.status import keep_looking, status

    unfold = unfold or bool(jobs or state)
    if watch:
        try:
            _watch(keep_looking(workspace, selection, interval, verify), form, unfold)
        except KeyboardInterrupt:
            return
    document = status(workspace, selection, verify)
    raise typer.Exit(show_status(document, form, unfold))


def show_status(document: StatusDocument, form: Format, unfold: bool = False) -> int:
    """Gives the exit code."""
    if form is Format.json:
        show_json(document)
    elif form is Format.markdown:
        print(status_text.status_markdown(document, unfold), end="", flush=True)
    else:
        if document["jobs"]:
            show_table(status_text.HEADINGS, status_text.rows(document, unfold))
            show([Line("")])
        show([*status_text.troubles(document, with_reasons=False), Line(status_text.tally(document), "summary")])
        show(line for each in document["controllers"] for line in controller_lines(each))
    return say_gaps(document["unreachable"], document["diagnostics"])


def _watch(looks: Iterator[StatusDocument], form: Format, unfold: bool) -> None:
    from rich.console import Console, Group
    from rich.live import Live
    from rich.text import Text

    def picture(document: StatusDocument) -> Group:
        troubles = (Text(escape.line(f"{name}: {why}"), "red") for name, why in document["unreachable"].items())
        headline = Text(f"{time.strftime('%X')}  {status_text.tally(document)}", "bold")
        rows = status_text.rows(document, unfold)[: console.height]
        faults = fault_lines(document["diagnostics"])
        controllers = (line for each in document["controllers"] for line in controller_lines(each))
        notes = (Text(escape.line(line.text), STYLES[line.kind]) for line in (*faults, *controllers))
        return Group(headline, *troubles, *notes, table(status_text.HEADINGS, rows, console.width))

    console = Console()
    if form is Format.text and console.is_terminal and not console.is_dumb_terminal:
        with Live(picture(next(looks)), console=console, auto_refresh=False) as live:
            live.refresh()
            for document in looks:
                live.update(picture(document), refresh=True)
    last = None
    for document in looks:
        jobs = [(job["name"], job["state"], job["counts"], job["slurm_id"]) for job in document["jobs"]]
        if last != (last := (jobs, list(document["unreachable"]), document["diagnostics"])):
            show_status(document, form, unfold)
