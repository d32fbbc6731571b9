"""The commands that need no cluster: validate, render and schema."""

from dataclasses import asdict
from enum import StrEnum
from typing import Annotated

import typer

from reconciler.cli.options import AsFormat, Format, Job, example, workspace
from reconciler.cli.output import say, show, show_json
from reconciler.errors import Invalid
from reconciler.views import escape
from reconciler.views.lines import Line, count

app = typer.Typer()


class Kind(StrEnum):
    job = "job"
    project = "project"
    cluster = "cluster"


@app.command(epilog=example("validate --format json"), rich_help_panel="Offline")
def validate(context: typer.Context, form: AsFormat = Format.text) -> None:
    """Report every fault in the project, with its place and its fix."""
    try:
        project = workspace(context).project
        diagnostics, jobs, valid = project.warnings, len(project.jobs), True
    except Invalid as invalid:
        diagnostics, jobs, valid = invalid.diagnostics, 0, False
    errors = sum(each.severity == "error" for each in diagnostics)
    verdict = f"Valid: {count(jobs, 'job')}." if valid else f"Not valid: {count(errors, 'error')}."
    if form is Format.json:
        show_json({"version": 1, "valid": valid, "jobs": jobs, "diagnostics": list(map(asdict, diagnostics))})
    elif form is Format.markdown:
        print(*(f"- {escape.markdown(str(each))}" for each in diagnostics), "", f"**{verdict}**", sep="\n")
    else:
        for each in diagnostics:
            say(str(each), "fault" if each.severity == "error" else "warning")
        show([Line(verdict, "summary")])
    raise typer.Exit(0 if valid else 1)


@app.command(epilog=example("render train"), rich_help_panel="Offline")
def render(context: typer.Context, name: Job) -> None:
    """Print the script that a job would run, with what it asks of Slurm and where each value is written."""
    from reconciler.commands.render import render

    print(escape.lines(render(workspace(context).source, name)), end="")


@app.command(epilog=example("schema job > job.schema.json"), rich_help_panel="Offline")
def schema(
    kind: Annotated[
        Kind, typer.Argument(help="That of a manifest, of reconciler.yaml, or of a site profile.")
    ] = Kind.job,
) -> None:
    """Print the JSON Schema, for editors and other tools."""
    from reconciler.manifests.schema import schema_text

    print(schema_text(kind.value).rstrip())
