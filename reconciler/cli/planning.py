"""plan, and apply, which carries out only what a plan showed."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reconciler.cli import options
from reconciler.cli.options import AllowMassCancel, AllowRollback, AsFormat, Clusters, Format, Jobs, Labels, NewLedger
from reconciler.cli.output import confirm, say, show, show_plan
from reconciler.errors import Permanent, Refused, Temporary
from reconciler.model.request import Approval, Overrides, Request
from reconciler.views.plan_document import PlanDocument, approval_of
from reconciler.views.plan_text import plan_text

if TYPE_CHECKING:
    from reconciler.workspace.workspace import Workspace

app = typer.Typer()

_CHANGES_PENDING = 2


@app.command(
    epilog=options.example("plan --check", "plan --against origin/main --format markdown"), rich_help_panel="The loop"
)
def plan(
    context: typer.Context,
    jobs: Jobs = None,
    label: Labels = None,
    cluster: Clusters = None,
    with_needs: options.WithNeeds = False,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the plan, for `apply FILE`.")] = None,
    check: Annotated[bool, typer.Option("--check", help="Ask Slurm whether, and when, each job could start.")] = False,
    detailed_exitcode: Annotated[bool, typer.Option("--detailed-exitcode", help="Exit 2 on changes.")] = False,
    against: Annotated[str, typer.Option(metavar="REF", help="Compare with a commit, with no cluster.")] = "",
    from_ledger: Annotated[bool, typer.Option("--from-ledger", help="Go by `ledger: git`, with no cluster.")] = False,
    unfold: options.Unfold = False,
    form: AsFormat = Format.text,
    allow_mass_cancel: AllowMassCancel = False,
    allow_mass_rerun: options.AllowMassRerun = False,
    allow_rollback: AllowRollback = False,
    new_ledger: NewLedger = False,
) -> None:
    """Show what a pass would do, and why. It changes nothing."""
    if against and from_ledger:
        raise Permanent("--against compares with a commit, and --from-ledger with the ledger.", "Choose one.")
    if (against or from_ledger) and (check or out):
        option = "--against" if against else "--from-ledger"
        raise Permanent(f"{option} looks at no cluster, so its plan can be neither checked nor applied.")
    selection = options.selection(jobs, label, cluster, with_needs)
    request = Request(selection, overrides=Overrides(allow_mass_cancel, allow_rollback, new_ledger, allow_mass_rerun))
    document = _plan(context, request, check, against, from_ledger)
    if out:
        from reconciler.commands import saved_plan

        saved_plan.save(document, out)
    show_plan(document, form, unfold=unfold)
    if out:
        say(f"Saved. `reconciler apply {out}` does exactly this, or refuses.")
    if code := plan_exit_code(document):
        raise typer.Exit(code)
    if detailed_exitcode and (document["actions"] or document["publish"]):
        raise options.ExitWith(_CHANGES_PENDING)


def _plan(context: typer.Context, request: Request, check: bool, against: str, from_ledger: bool) -> PlanDocument:
    if from_ledger:
        from reconciler.commands.from_ledger import plan_from_ledger

        return plan_from_ledger(options.workspace(context), request.selection)
    if against:
        from reconciler.commands.against import plan_against

        return plan_against(options.workspace(context), request.selection, against)
    workspace = options.logging_in(context)
    from reconciler.commands.plan import plan

    return plan(workspace, request, check)


def plan_exit_code(document: PlanDocument) -> int:
    if any(action.get("check", {}).get("fault") for action in document["actions"]):
        return Permanent.exit_code
    return Temporary.exit_code if document["unreachable"] else 0


@app.command(epilog=options.example("apply", "apply plan.json"), rich_help_panel="The loop")
def apply(
    context: typer.Context,
    what: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FILE | JOB...]", help="A saved plan, or jobs.", autocompletion=options.job_names),
    ] = None,
    label: Labels = None,
    cluster: Clusters = None,
    with_needs: options.WithNeeds = False,
    yes: options.Yes = False,
    form: AsFormat = Format.text,
    allow_mass_cancel: AllowMassCancel = False,
    allow_mass_rerun: options.AllowMassRerun = False,
    allow_rollback: AllowRollback = False,
    new_ledger: NewLedger = False,
) -> None:
    """Show the plan, ask, and carry it out. A saved plan is carried out without asking, unless it would now differ."""
    from reconciler.cli.progress import progress
    from reconciler.cli.reconcile import conclude
    from reconciler.commands import saved_plan
    from reconciler.commands.reconcile import reconcile

    workspace = options.workspace(context)
    overrides = Overrides(allow_mass_cancel, allow_rollback, new_ledger, allow_mass_rerun)
    request = Request(options.selection(what, label, cluster, with_needs), overrides=overrides)
    if what and len(what) == 1 and saved_plan.is_meant_by(what[0], workspace):
        if label or cluster or with_needs:
            fix = "Give --label, --cluster and --with-needs to `plan --out` instead."
            raise Permanent("A saved plan is carried out whole.", fix)
        selection, approval = saved_plan.read(Path(what[0]), workspace.config.project)
        request = replace(request, selection=selection, approval=approval)
    elif not yes:
        request = replace(request, approval=_ask(workspace, request, form))
    request = workspace.widened(request)
    # The cluster is read again after the question, since a person may take hours to answer.
    with progress() as on_progress:
        report = reconcile(workspace, request, on_progress)
    raise typer.Exit(conclude(workspace, report, request, form))


def _ask(workspace: "Workspace", request: Request, form: Format) -> Approval:
    from reconciler.commands.plan import plan

    document = plan(workspace, request)
    if document["refusals"]:
        raise Refused(document["refusals"][0])
    if document["actions"] or document["publish"]:
        show(plan_text(document), sys.stdout if form is Format.text else sys.stderr)
        confirm("Carry this out?")
    return approval_of(document)
