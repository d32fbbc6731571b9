"""reconcile: one pass, passes until the jobs have ended, or passes for ever."""

import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from reconciler.cli import options
from reconciler.cli.options import AllowMassCancel, AllowRollback, AsFormat, Clusters, Format, Jobs, Labels, NewLedger
from reconciler.cli.output import progress, say, show, show_plan
from reconciler.cli.status import show_status
from reconciler.errors import Permanent, Temporary
from reconciler.model.plan import ENDED_BADLY, Request
from reconciler.views import status_text
from reconciler.views.plan_text import plan_text
from reconciler.views.status_document import selected, status_document

if TYPE_CHECKING:
    from reconciler.engine.passes import Report
    from reconciler.wiring.workspace import Workspace

app = typer.Typer()

JOB_ENDED_BADLY = 3


@app.command(epilog=options.example("reconcile --wait --timeout 3600"), rich_help_panel="The loop")
def reconcile(
    context: typer.Context,
    jobs: Jobs = None,
    label: Labels = None,
    cluster: Clusters = None,
    wait: Annotated[bool, typer.Option("--wait", help="Go on until every job has ended.")] = False,
    interval: Annotated[float | None, typer.Option(metavar="S", min=0.05, help="Seconds between passes.")] = None,
    timeout: Annotated[float | None, typer.Option(metavar="S", min=0, help="Give up after so long.")] = None,
    form: AsFormat = Format.text,
    allow_mass_cancel: AllowMassCancel = False,
    allow_rollback: AllowRollback = False,
    new_ledger: NewLedger = False,
) -> None:
    """Make the cluster match the manifests, without asking."""
    from reconciler.wiring import operations

    if not wait and (interval or timeout is not None):
        raise Permanent("--interval and --timeout mean nothing to a single pass.", "Add --wait or --watch.")
    selection = options.selection(jobs, label, cluster)
    request = Request(
        selection, allow_mass_cancel=allow_mass_cancel, allow_rollback=allow_rollback, new_ledger=new_ledger
    )
    workspace = options.workspace(context)
    if wait:
        _wait(workspace, request, form, interval, timeout)
    with progress() as on_progress:
        report = operations.one_pass(workspace, request, on_progress)
    conclude(workspace, report, request, form)


def conclude(workspace: "Workspace", report: "Report", request: Request, form: Format) -> None:
    """Shows what a pass did, and which jobs it leaves ended badly, and exits."""
    from reconciler.wiring import operations

    show_plan(operations.applied(workspace, report, request.selection), form, applied=True)
    if request.order == "reconcile":
        untouched = [
            replace(
                each.plan,
                standings=[s for s in each.plan.standings if s.state in ENDED_BADLY and s.member not in each.results],
            )
            for each in report.executions
        ]
        document = operations.status_of(workspace, untouched, request.selection, {})
        show(status_text.troubles(document), sys.stderr)
    raise typer.Exit(_exit_code(report))


def _wait(
    workspace: "Workspace", request: Request, form: Format, interval: float | None, timeout: float | None
) -> None:
    from reconciler.engine.wait import wait
    from reconciler.wiring import operations

    tally = ""

    def one_pass() -> "Report":
        nonlocal request
        with progress() as on_progress:
            report = operations.one_pass(workspace, request, on_progress)
        # A guard is lifted for what the user saw when they asked, and not for whatever comes hours later.
        request = Request(request.selection)
        return report

    def on_report(report: "Report") -> None:
        nonlocal tally
        document = operations.applied(workspace, report, request.selection)
        plans = [each.plan for each in report.executions]
        moved = any(action.get("result", {}).get("status") == "done" for action in document["actions"])
        if moved or document["unreachable"] or (not tally and document["actions"]):
            show(plan_text(document, applied=True), sys.stdout if form is Format.text else sys.stderr)
            tally = "changed"
        elif tally != (tally := status_text.tally(status_document(workspace.project, plans, request.selection, {}))):
            say(tally, "note")

    def on_trouble(trouble: Temporary) -> None:
        say(f"Still waiting, though: {trouble.cause}", "warning")

    report = wait(one_pass, request.selection, interval, timeout, on_report, on_trouble)
    show_status(operations.status(workspace, request), form)
    standings = [
        standing
        for each in report.executions
        for standing in selected(each.plan, request.selection)
        if standing.job and standing.member not in each.results
    ]
    ended_badly = any(standing.state in ENDED_BADLY for standing in standings)
    never_ran = any(standing.state == "waiting" for standing in standings)
    raise typer.Exit(_exit_code(report) or (JOB_ENDED_BADLY if ended_badly else int(never_ran)))


def _exit_code(report: "Report") -> int:
    statuses = {result.status for each in report.executions for result in each.results.values()}
    codes = {error.exit_code for error in report.failures.values()}
    if statuses & {"rejected", "declined"} or Permanent.exit_code in codes:
        return Permanent.exit_code
    return Temporary.exit_code if codes or "unsure" in statuses else 0
