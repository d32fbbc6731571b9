"""doctor: whether all is in place, and how to mend what is not."""

from typing import Annotated

import typer

from reconciler.cli import options
from reconciler.cli.options import AsFormat, Clusters, Format, Globals
from reconciler.cli.output import show, show_json
from reconciler.views import escape

app = typer.Typer()


@app.command(epilog=options.example("doctor", "doctor --trial"), rich_help_panel="Getting started")
def doctor(
    context: typer.Context,
    cluster: Clusters = None,
    trial: Annotated[bool, typer.Option("--trial", help="Also run a tiny job, to check a compute node.")] = False,
    trial_wait: Annotated[int, typer.Option(min=0, metavar="SECONDS", help="How long that job may queue.")] = 300,
    form: AsFormat = Format.text,
) -> None:
    """Check the project, the connection and the site, and say how to fix each fault. Only --trial submits a job."""
    from reconciler.commands.doctor import examine
    from reconciler.views.checks import doctor_text

    given: Globals = context.obj
    document = examine(
        given.folder, given.project, given.config_from, tuple(cluster or ()), trial_wait if trial else None
    )
    if form is Format.json:
        show_json(document)
    elif form is Format.markdown:
        print(escape.fenced(line.text for line in doctor_text(document)), flush=True)
    else:
        show(doctor_text(document))
    raise typer.Exit(0 if document["ok"] else 1)
