"""retry and cancel: a person's orders about particular jobs."""

import re
from enum import StrEnum
from typing import Annotated

import typer

from reconciler.cli import options
from reconciler.cli.options import AllowMassCancel, AllowRollback, AsFormat, Clusters, Format, Indices, Jobs, Labels
from reconciler.cli.output import say
from reconciler.cli.planning import carry_out
from reconciler.errors import Permanent
from reconciler.model.plan import Status
from reconciler.model.request import Request
from reconciler.views.status_document import selected

app = typer.Typer()

NeverAsks = Annotated[bool, typer.Option("--yes", "-y", help="Accepted for scripts' sake: this command never asks.")]


class Retryable(StrEnum):
    failed = "failed"
    cancelled = "cancelled"
    unknown = "unknown"
    retrying = "retrying"


@app.command(epilog=options.example("retry train", "retry --state failed --latest"), rich_help_panel="Fixing")
def retry(
    context: typer.Context,
    jobs: Jobs = None,
    label: Labels = None,
    cluster: Clusters = None,
    index: Indices = "",
    state: Annotated[list[Retryable] | None, typer.Option(help="Only jobs, or indices, in this state.")] = None,
    latest: Annotated[
        bool, typer.Option("--latest", help="Also run outdated jobs again, even if they are alive or have succeeded.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="As --latest, even for jobs that are up to date.")] = False,
    yes: NeverAsks = False,
    form: AsFormat = Format.text,
    allow_mass_cancel: AllowMassCancel = False,
    allow_rollback: AllowRollback = False,
) -> None:
    """Run jobs that ended badly again, in the same folder and with fresh retries."""
    if not (jobs or label or state):
        raise Permanent("Which jobs?", "Name them, or pass --state failed or --label.")
    request = Request(
        options.selection(jobs, label, cluster),
        order="retry-force" if force else "retry-latest" if latest else "retry",
        states=frozenset(each.value for each in state or ()),
        indices=options.indices(index),
        allow_mass_cancel=allow_mass_cancel,
        allow_rollback=allow_rollback,
    )
    _give(context, request, form, must_act=bool(jobs) and not state)


@app.command(epilog=options.example("cancel 'sweep.lr=1e-2*'"), rich_help_panel="Fixing")
def cancel(
    context: typer.Context,
    jobs: Jobs = None,
    label: Labels = None,
    cluster: Clusters = None,
    index: Indices = "",
    yes: NeverAsks = False,
    form: AsFormat = Format.text,
    allow_mass_cancel: AllowMassCancel = False,
) -> None:
    """Cancel jobs. They stay cancelled until you retry them or edit their work."""
    if not (jobs or label):
        raise Permanent("Which jobs?", "Name them, or pass --label. '*' names all.")
    request = Request(
        options.selection(jobs, label, cluster),
        order="cancel",
        indices=options.indices(index),
        allow_mass_cancel=allow_mass_cancel,
    )
    _give(context, request, form, must_act=False)


def _give(context: typer.Context, request: Request, form: Format, must_act: bool) -> None:
    from reconciler.commands import operations

    workspace = options.workspace(context)
    arrays = {job.name for job in workspace.connect().project.jobs if job.indices}
    for name in request.selection.names:
        # `status` spells an index so, and as a glob it would name another job.
        if (found := re.fullmatch(r"(.+)\[([0-9,-]+)\]", name)) and found[1] in arrays:
            raise Permanent(f"{name} would be read as a glob.", f"Write {found[1]} --index {found[2]}.")
    plans = operations.look(workspace, request).plans
    statuses = [s for plan in plans for s in selected(plan, request.selection) if request.reaches(s.member)]
    if plans and (absent := request.indices - {each.member[1] for each in statuses}):
        raise Permanent(f"No job that you named has the index {min(absent)}, so nothing was done.")
    guarded = [each for each in statuses if _is_guarded(each, request)]
    held = any(each.state == "waiting" for each in statuses)
    if statuses and not any(plan.steps for plan in plans) and (guarded or (must_act and not held)):
        raise _why_not((guarded or statuses)[0], request)
    try:
        carry_out(workspace, request, form, ask=False)
    except typer.Exit as done:
        for cause in dict.fromkeys(_why_not(each, request).cause for each in guarded):
            say(cause, "warning")
        raise typer.Exit(done.exit_code or int(bool(guarded))) from None


def _is_guarded(status: Status, request: Request) -> bool:
    handling = status.job.handling if status.job else None
    alive = status.state in ("queued", "running", "blocked", "new", "waiting", "retrying")
    return handling is not None and request.order == "cancel" and alive and (handling.protect or handling.frozen)


def _why_not(status: Status, request: Request) -> Permanent:
    name, handling = status.member[0], status.job.handling if status.job else None
    ends_it = request.order in ("cancel", "retry-force") or (request.order == "retry-latest" and status.outdated)
    if handling and (handling.frozen or (handling.protect and ends_it)):
        key = "frozen" if handling.frozen else "protect"
        return Permanent(f"{name} has `{key}: true`, so it was left alone.", "Take that out of its manifest first.")
    fix = "--force runs it again, and then the jobs that need it." if status.state == "succeeded" else status.reason
    if status.outdated and request.order == "retry":
        fix = "It is outdated: --latest runs the newest version."
    state = "has succeeded" if status.state == "succeeded" else f"is {status.state}"
    return Permanent(f"{name} {state}, so there is nothing to {request.order.partition('-')[0]}.", fix)
