"""reconcile: one pass, passes until the jobs have ended, or passes for ever."""

import os
import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from reconciler.cli import options
from reconciler.cli.options import AllowMassCancel, AllowRollback, AsFormat, Clusters, Format, Jobs, Labels, NewLedger
from reconciler.cli.output import progress, say, show, show_plan
from reconciler.cli.status import show_status
from reconciler.errors import Permanent, Temporary
from reconciler.model.plan import ENDED_BADLY
from reconciler.model.request import Request
from reconciler.views import status_text
from reconciler.views.plan_text import plan_text
from reconciler.views.status_document import selected, status_document

if TYPE_CHECKING:
    from reconciler.engine.passes import Report
    from reconciler.workspace.workspace import Workspace

app = typer.Typer()

JOB_ENDED_BADLY = 3
_LONGEST = 366 * 24 * 3600


def _of_watch(*names: str, metavar: str, help: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, rich_help_panel="With --watch")


@app.command(
    epilog=options.example("reconcile --wait --timeout 3600", "reconcile --watch --listen 9464"),
    rich_help_panel="The loop",
)
def reconcile(
    context: typer.Context,
    jobs: Jobs = None,
    label: Labels = None,
    cluster: Clusters = None,
    wait: Annotated[bool, typer.Option("--wait", help="Go on until every job has ended.")] = False,
    watch: Annotated[bool, typer.Option("--watch", help="Go on until stopped, and follow every change.")] = False,
    interval: Annotated[float | None, typer.Option(metavar="S", min=0.05, help="Seconds between passes.")] = None,
    timeout: Annotated[float | None, typer.Option(metavar="S", min=0, help="Give up after so long.")] = None,
    repo: Annotated[str, _of_watch(metavar="URL", help="Follow this repository, and not a folder.")] = "",
    ref: Annotated[str, _of_watch(metavar="BRANCH", help="Its branch, if not the default one.")] = "",
    listen: Annotated[str, _of_watch(metavar="[HOST:]PORT", help="Serve /metrics and /healthz.")] = "",
    webhook: Annotated[str, _of_watch(metavar="URL", help="Post job events here. Or set RECONCILER_WEBHOOK_URL.")] = "",
    form: AsFormat = Format.text,
    allow_mass_cancel: AllowMassCancel = False,
    allow_rollback: AllowRollback = False,
    new_ledger: NewLedger = False,
) -> None:
    """Make the cluster match the manifests, without asking."""
    from reconciler.commands import operations

    if wait and watch:
        raise Permanent("--wait ends with the jobs, and --watch does not.", "Choose one.")
    if not watch and (repo or ref or listen or webhook):
        raise Permanent("--repo, --ref, --listen and --webhook belong to a watch.", "Add --watch.")
    if ref and not repo:
        raise Permanent("--ref names a branch of --repo.", "Add --repo URL, or check the branch out.")
    if not all(seconds is None or seconds <= _LONGEST for seconds in (interval, timeout)):
        raise Permanent("--interval and --timeout take a number of seconds, of a year at most.")
    if not (wait or watch) and (interval or timeout is not None):
        raise Permanent("--interval and --timeout mean nothing to a single pass.", "Add --wait or --watch.")
    selection = options.selection(jobs, label, cluster)
    request = Request(
        selection, allow_mass_cancel=allow_mass_cancel, allow_rollback=allow_rollback, new_ledger=new_ledger
    )
    if watch:
        from reconciler.cli import watch as watching
        from reconciler.commands.watch.loop import INTERVAL

        webhook = webhook or os.environ.get("RECONCILER_WEBHOOK_URL", "")
        settings = watching.Settings(interval or INTERVAL, timeout, repo, ref, listen, webhook, form is Format.json)
        watching.watch(context.obj, request, settings)
        return
    workspace = options.workspace(context)
    if wait:
        _wait(workspace, request, form, interval, timeout)
    with progress() as on_progress:
        report = operations.one_pass(workspace, request, on_progress)
    conclude(workspace, report, request, form)


def conclude(workspace: "Workspace", report: "Report", request: Request, form: Format) -> None:
    """Shows what a pass did, and which jobs it leaves ended badly, and exits."""
    from reconciler.commands import operations

    show_plan(operations.applied(workspace, report, request.selection), form, applied=True)
    if request.order == "reconcile":
        show_troubles(workspace, report, request)
    raise typer.Exit(pass_exit_code(report))


def show_troubles(workspace: "Workspace", report: "Report", request: Request) -> None:
    from reconciler.commands import operations

    untouched = [
        replace(
            each.plan,
            statuses=[s for s in each.plan.statuses if s.state in ENDED_BADLY and s.member not in each.results],
        )
        for each in report.executions
    ]
    show(status_text.troubles(operations.status_of(workspace, untouched, request.selection, {})), sys.stderr)


def _wait(
    workspace: "Workspace", request: Request, form: Format, interval: float | None, timeout: float | None
) -> None:
    from reconciler.commands import operations
    from reconciler.commands.wait import wait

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
    statuses = [
        status
        for each in report.executions
        for status in selected(each.plan, request.selection)
        if status.job and status.member not in each.results
    ]
    ended_badly = any(status.state in ENDED_BADLY for status in statuses)
    never_ran = any(status.state == "waiting" for status in statuses)
    raise typer.Exit(pass_exit_code(report) or (JOB_ENDED_BADLY if ended_badly else int(never_ran)))


def pass_exit_code(report: "Report") -> int:
    statuses = {result.status for each in report.executions for result in each.results.values()}
    codes = {error.exit_code for error in report.failures.values()}
    if statuses & {"rejected", "declined"} or Permanent.exit_code in codes:
        return Permanent.exit_code
    return Temporary.exit_code if codes or "unsure" in statuses else 0
