"""init: starts a project. It never overwrites a file."""

import os
from enum import StrEnum
from typing import Annotated

import typer

from reconciler.cli.options import Globals, example
from reconciler.cli.output import say, show
from reconciler.views.lines import Line

app = typer.Typer()


class Service(StrEnum):
    auto = "auto"
    github = "github"
    gitlab = "gitlab"
    none = "none"


@app.command(epilog=example("init --host me@login.example.org"), rich_help_panel="Getting started")
def init(
    context: typer.Context,
    host: Annotated[str, typer.Option(metavar="[USER@]NAME", help="The login node. Without it, this machine.")] = "",
    ci: Annotated[Service, typer.Option(help="`auto` is GitHub, unless the repository is on GitLab.")] = Service.auto,
    action: Annotated[str, typer.Option(metavar="OWNER/REPO@REF", help="Where the GitHub Action is.")] = "",
    package: Annotated[str, typer.Option(metavar="SPEC", help="What pip installs in CI, as a URL or a name.")] = "",
    controller: Annotated[
        bool, typer.Option("--controller", help="For a two-factor login: the cluster pulls, and CI only plans.")
    ] = False,
) -> None:
    """Start a project: reconciler.yaml, a first job and the CI workflow. Files that exist are left as they are."""
    from reconciler.commands.init import init

    given: Globals = context.obj
    started = init(given.folder, given.project, host, ci.value, action, package, controller)
    show(_line(os.path.relpath(path), was_written) for path, was_written in started.files.items())
    if started.advice:
        say("\n".join(["", *started.advice]))


def _line(path: str, was_written: bool) -> Line:
    return Line(f"Wrote {path}", "added") if was_written else Line(f"Kept {path}, which exists", "note")
