"""doctor: whether all is in place, and how to mend what is not."""

import typer

from reconciler.cli import options
from reconciler.cli.options import AsFormat, Clusters, Format, Globals
from reconciler.cli.output import show, show_json
from reconciler.views import escape

app = typer.Typer()


@app.command(epilog=options.example("doctor", "doctor --format json"), rich_help_panel="Getting started")
def doctor(context: typer.Context, cluster: Clusters = None, form: AsFormat = Format.text) -> None:
    """Check the project, the connection and the site, and say how to fix each fault. It submits nothing."""
    from reconciler.commands.doctor import examine
    from reconciler.views.checks import doctor_text

    given: Globals = context.obj
    document = examine(given.folder, given.project, given.config_from, tuple(cluster or ()))
    if form is Format.json:
        show_json(document)
    elif form is Format.markdown:
        print(escape.fenced(line.text for line in doctor_text(document)), flush=True)
    else:
        show(doctor_text(document))
    raise typer.Exit(0 if document["ok"] else 1)
