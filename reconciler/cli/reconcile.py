"""reconcile: one pass, passes until the jobs have ended, or passes for ever."""

import gc
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from reconciler.cli import options
from reconciler.cli.builds import after_builds, show_builds, teller
from reconciler.cli.options import AllowMassCancel, AllowRollback, AsFormat, Clusters, Format, Jobs, Labels, NewLedger
from reconciler.cli.output import say, show, show_plan
from reconciler.cli.progress import progress
from reconciler.cli.status import show_status
from reconciler.errors import Permanent, Temporary
from reconciler.model.plan import ENDED_BADLY, Report
from reconciler.model.request import Overrides, Request, Selection
from reconciler.views import status_text
from reconciler.views.plan_actions import status_of
from reconciler.views.plan_order import describe_order
from reconciler.views.plan_text import plan_text
from reconciler.views.status_document import status_document

if TYPE_CHECKING:
    from reconciler.engine.ports import Progress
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
    with_needs: options.WithNeeds = False,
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
    allow_mass_rerun: options.AllowMassRerun = False,
    allow_rollback: AllowRollback = False,
    new_ledger: NewLedger = False,
) -> None:
    """Make the cluster match the manifests, without asking."""
    if wait and watch:
        raise Permanent("--wait ends with the jobs, and --watch does not.", "Choose one.")
    if not watch and (repo or ref or listen or webhook):
        fix = "Add --watch. RECONCILER_WEBHOOK_URL works for any pass."
        raise Permanent("--repo, --ref, --listen and --webhook belong to a watch.", fix)
    if ref and not repo:
        raise Permanent("--ref names a branch of --repo.", "Add --repo URL, or check the branch out.")
    if not all(seconds is None or seconds <= _LONGEST for seconds in (interval, timeout)):
        raise Permanent("--interval and --timeout take a number of seconds, of a year at most.")
    if not (wait or watch) and (interval or timeout is not None):
        raise Permanent("--interval and --timeout mean nothing to a single pass.", "Add --wait or --watch.")
    selection = options.selection(jobs, label, cluster, with_needs)
    request = Request(selection, overrides=Overrides(allow_mass_cancel, allow_rollback, new_ledger, allow_mass_rerun))
    if watch:
        from reconciler.cli import watch as watching
        from reconciler.commands.watch.loop import INTERVAL

        settings = watching.Settings(interval or INTERVAL, timeout, repo, ref, listen, webhook, form is Format.json)
        watching.watch(context.obj, request, settings)
        return
    workspace = options.workspace(context) if wait else options.logging_in(context)
    from reconciler.commands.reconcile import reconcile

    request = workspace.widened(request)
    if wait:
        raise typer.Exit(_wait(workspace, request, form, interval, timeout))
    with progress() as on_progress:
        report = reconcile(workspace, request, on_progress)
    raise typer.Exit(conclude(workspace, report, request, form))


def conclude(workspace: "Workspace", report: Report, request: Request, form: Format, unfold: bool = False) -> int:
    """Shows what a pass did, and which jobs it leaves ended badly. Gives the exit code."""
    from reconciler.commands.reconcile import document_of

    report = after_builds(workspace, request, report)
    document = document_of(workspace, report, request.selection)
    describe_order(document, report.plans, request)
    show_plan(document, form, applied=True, unfold=unfold)
    build_failed = any(each.state == "failed" for plan in report.plans for each in plan.environments)
    if request.mode == "reconcile" or build_failed:
        show_troubles(workspace, report, request.selection)
    return pass_exit_code(report)


def show_troubles(workspace: "Workspace", report: Report, selection: Selection) -> None:
    from reconciler.commands.status import troubles

    show(status_text.troubles(troubles(workspace, report, selection)), sys.stderr)


def _wait(workspace: "Workspace", request: Request, form: Format, interval: float | None, timeout: float | None) -> int:
    from reconciler.commands.reconcile import document_of, state_by_now, until_ended, untouched
    from reconciler.commands.status import status

    selection, report, told = request.selection, Report([], {}), ""
    tell, undone, warned = teller(), set[tuple[str, str | None, str]](), set[str]()
    for latest in _with_progress(partial(until_ended, workspace, request, interval, timeout)):
        if isinstance(latest, Temporary):
            say(f"Still waiting, though: {latest.cause}", "warning")
            continue
        report, document = latest, document_of(workspace, latest, selection)
        moved = any(status_of(action) == "done" for action in document["actions"])
        undone_before = undone
        undone = {(each["job"], each["indices"], status_of(each)) for each in document["actions"]}
        tally = status_text.tally(status_document(workspace.project, report.plans, selection, {}))
        if moved or document["publish"] or document["unreachable"] or undone - undone_before:
            document["warnings"] = [each for each in document["warnings"] if each not in warned]
            warned.update(document["warnings"])
            show(plan_text(document, applied=True), sys.stdout if form is Format.text else sys.stderr)
            told = "a plan"
        elif told != tally:
            say(told := tally, "note")
        show_builds(workspace, report, tell)

    show_status(status(workspace, selection), form)
    states = {state_by_now(each) for execution in report.executions for each in untouched(execution, selection)}
    never_ran = int(bool(states & {"waiting", "queued"}))
    return pass_exit_code(report) or (JOB_ENDED_BADLY if states & ENDED_BADLY else never_ran)


def _with_progress(passes: "Callable[[Progress], Iterator[Report | Temporary]]") -> Iterator[Report | Temporary]:
    """Each pass has a bar of its own, which is gone before its result is printed."""
    shown: Progress
    each = passes(lambda cluster, done, total: shown(cluster, done, total))
    while True:
        with progress() as shown:
            latest = next(each, None)
        if latest is None:
            return
        yield latest
        gc.collect()


def pass_exit_code(report: Report) -> int:
    statuses = {result.status for each in report.executions for result in each.results.values()}
    codes = {error.exit_code for error in report.failures.values()}
    if statuses & {"rejected", "declined"} or Permanent.exit_code in codes:
        return Permanent.exit_code
    return Temporary.exit_code if codes or "unsure" in statuses else 0
