"""retry and cancel: a person's orders about particular jobs."""

from enum import StrEnum
from typing import Annotated

import typer

from reconciler.cli import options
from reconciler.cli.options import AllowMassCancel, AllowRollback, AsFormat, Clusters, Format, Indices, Jobs, Labels
from reconciler.cli.output import say, show_plan
from reconciler.cli.planning import plan_exit_code
from reconciler.cli.progress import progress
from reconciler.cli.reconcile import conclude
from reconciler.errors import Permanent
from reconciler.model.request import Overrides, Request

app = typer.Typer()

DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what it would do, and change nothing.")]
NeverAsks = Annotated[bool, typer.Option("--yes", "-y", help="Accepted for scripts' sake: this command never asks.")]


class Retryable(StrEnum):
    failed = "failed"
    cancelled = "cancelled"
    unknown = "unknown"
    retrying = "retrying"


@app.command(epilog=options.example("retry train", "retry --state failed --latest --dry-run"), rich_help_panel="Fixing")
def retry(
    context: typer.Context,
    jobs: Jobs = None,
    label: Labels = None,
    cluster: Clusters = None,
    index: Indices = "",
    with_needs: options.WithNeeds = False,
    state: Annotated[list[Retryable] | None, typer.Option(help="Only jobs, or indices, in this state.")] = None,
    latest: Annotated[
        bool, typer.Option("--latest", help="Also run outdated jobs again, even if they are alive or have succeeded.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="As --latest, even for jobs that are up to date.")] = False,
    remake: Annotated[
        bool, typer.Option("--remake", help="Make outputs that are gone again, theirs or those that they need.")
    ] = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="As --latest, with a copy of what the old code left in its work folder.")
    ] = False,
    fresh: Annotated[bool, typer.Option("--fresh", help="Start over, with an empty state and work folder.")] = False,
    dry_run: DryRun = False,
    unfold: options.Unfold = False,
    yes: NeverAsks = False,
    form: AsFormat = Format.text,
    allow_mass_cancel: AllowMassCancel = False,
    allow_mass_rerun: options.AllowMassRerun = False,
    allow_rollback: AllowRollback = False,
) -> None:
    """Run jobs that ended badly again, in the same folder and with fresh retries."""
    if not (jobs or label or state):
        raise Permanent("Which jobs?", "Name them, or pass --state failed or --label.")
    if resume and fresh:
        raise Permanent("--resume and --fresh exclude each other.", "Keep one.")
    request = Request(
        options.selection(jobs, label, cluster, with_needs),
        mode="retry",
        order="retry-force" if force else "retry-latest" if latest or resume else "retry",
        start="resume" if resume else "fresh" if fresh else "",
        states=frozenset(each.value for each in state or ()),
        indices=options.indices(index),
        overrides=Overrides(allow_mass_cancel, allow_rollback, allow_mass_rerun=allow_mass_rerun),
        remake=remake,
    )
    _give(context, request, form, dry_run, unfold)


@app.command(epilog=options.example("cancel 'sweep.lr=1e-2*'"), rich_help_panel="Fixing")
def cancel(
    context: typer.Context,
    jobs: Jobs = None,
    label: Labels = None,
    cluster: Clusters = None,
    index: Indices = "",
    dry_run: DryRun = False,
    unfold: options.Unfold = False,
    yes: NeverAsks = False,
    form: AsFormat = Format.text,
    allow_mass_cancel: AllowMassCancel = False,
) -> None:
    """Cancel jobs. They stay cancelled until you retry them or edit their work."""
    if not (jobs or label):
        raise Permanent("Which jobs?", "Name them, or pass --label. '*' names all.")
    request = Request(
        options.selection(jobs, label, cluster),
        mode="cancel",
        indices=options.indices(index),
        overrides=Overrides(allow_mass_cancel),
    )
    _give(context, request, form, dry_run, unfold)


def _give(context: typer.Context, request: Request, form: Format, dry_run: bool, unfold: bool) -> None:
    from reconciler.commands.orders import give, plan_order

    workspace = options.workspace(context)
    request = workspace.widened(request)
    if dry_run:
        document, spared = plan_order(workspace, request)
        show_plan(document, form, unfold=unfold)
        say("This was a dry run: nothing was done.", "note")
        code = plan_exit_code(document)
    else:
        with progress() as on_progress:
            report, spared = give(workspace, request, on_progress)
        code = conclude(workspace, report, request, form, unfold)
    for cause in spared:
        say(cause, "warning")
    raise typer.Exit(code or int(bool(spared)))
