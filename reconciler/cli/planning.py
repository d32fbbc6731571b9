"""plan, and apply, which carries out only what a plan showed."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reconciler.cli import options
from reconciler.cli.options import AllowMassCancel, AllowRollback, AsFormat, Clusters, Format, Jobs, Labels, NewLedger
from reconciler.cli.output import confirm, progress, say, show, show_plan
from reconciler.cli.reconcile import conclude
from reconciler.errors import Permanent, Refused, Temporary
from reconciler.model.plan import Plan
from reconciler.model.request import Request, Selection
from reconciler.views.plan_document import PlanDocument, plan_document
from reconciler.views.plan_text import plan_text

if TYPE_CHECKING:
    from reconciler.workspace.workspace import Workspace

app = typer.Typer()

_CHANGES_PENDING = 2

Approved = dict[str, str]
"""The digest of each action that a person saw, and the action in words."""


@app.command(
    epilog=options.example("plan --check", "plan --against origin/main --format markdown"), rich_help_panel="The loop"
)
def plan(
    context: typer.Context,
    jobs: Jobs = None,
    label: Labels = None,
    cluster: Clusters = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the plan, for `apply FILE`.")] = None,
    check: Annotated[bool, typer.Option("--check", help="Ask Slurm whether, and when, each job could start.")] = False,
    detailed_exitcode: Annotated[bool, typer.Option("--detailed-exitcode", help="Exit 2 on changes.")] = False,
    against: Annotated[str, typer.Option(metavar="REF", help="Compare with a commit, with no cluster.")] = "",
    form: AsFormat = Format.text,
    allow_mass_cancel: AllowMassCancel = False,
    allow_rollback: AllowRollback = False,
    new_ledger: NewLedger = False,
) -> None:
    """Show what a pass would do, and why. It changes nothing."""
    from reconciler.commands import operations

    if against and (check or out):
        raise Permanent("--against looks at no cluster, so its plan can be neither checked nor applied.")
    selection = options.selection(jobs, label, cluster)
    request = Request(
        selection, allow_mass_cancel=allow_mass_cancel, allow_rollback=allow_rollback, new_ledger=new_ledger
    )
    workspace = options.workspace(context)
    if against:
        document = operations.plan_offline(workspace, request, against)
    else:
        document = operations.plan(workspace, request, check)
    if out:
        out.write_text(json.dumps(document, indent=1) + "\n")
    show_plan(document, form)
    if out:
        say(f"Saved. `reconciler apply {out}` does exactly this, or refuses.")
    if code := plan_exit_code(document):
        raise typer.Exit(code)
    if detailed_exitcode and document["actions"]:
        raise options.ExitWith(_CHANGES_PENDING)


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
    yes: options.Yes = False,
    form: AsFormat = Format.text,
    allow_mass_cancel: AllowMassCancel = False,
    allow_rollback: AllowRollback = False,
    new_ledger: NewLedger = False,
) -> None:
    """Show the plan, ask, and carry it out. A saved plan is carried out without asking, unless it would now differ."""
    workspace, approved = options.workspace(context), None
    selection = options.selection(what, label, cluster)
    if what and len(what) == 1 and _is_file(what[0], workspace):
        if label or cluster:
            raise Permanent("A saved plan is carried out whole.", "Give --label and --cluster to `plan --out` instead.")
        selection, approved = _read(Path(what[0]), workspace.config.project)
    request = Request(
        selection, allow_mass_cancel=allow_mass_cancel, allow_rollback=allow_rollback, new_ledger=new_ledger
    )
    carry_out(workspace, request, form, ask=not yes, approved=approved)


def carry_out(
    workspace: "Workspace", request: Request, form: Format, ask: bool, approved: Approved | None = None
) -> None:
    """The cluster is read again after the question, since a person may take hours to answer."""
    from reconciler.commands import operations

    if approved is None and ask:
        document = operations.plan(workspace, request)
        approved = _actions(document)
        if document["refusals"]:
            raise Refused(document["refusals"][0])
        if approved:
            show(plan_text(document), sys.stdout if form is Format.text else sys.stderr)
            confirm("Carry this out?")

    begun = False

    def vet(plans: Sequence[Plan]) -> None:
        nonlocal begun
        if approved is None:
            return
        now = _actions(plan_document(workspace.project, plans, request.selection))
        # A pass that another one overtook plans again, and may then do what is left of the approved actions.
        if not (now.keys() <= approved.keys() if begun else now.keys() == approved.keys()):
            differences = [f"no longer: {approved[key]}" for key in approved if key not in now]
            differences += [f"now: {now[key]}" for key in now if key not in approved]
            listed = "".join(f"\n  {difference}" for difference in differences[:10])
            raise Refused(f"The plan is stale: the actions would now differ.{listed}", "Make a new plan.")
        begun = True

    with progress() as on_progress:
        report = operations.one_pass(workspace, request, on_progress, vet)
    conclude(workspace, report, request, form)


def _is_file(argument: str, workspace: "Workspace") -> bool:
    looks_like_one = "=" not in argument and ("/" in argument or argument.endswith((".json", ".plan")))
    if looks_like_one or Path(argument).is_file():
        return not any(argument in (job.name, job.manifest) for job in workspace.connect().project.jobs)
    return False


def _read(path: Path, project: str) -> tuple[Selection, Approved]:
    try:
        document = json.loads(path.read_bytes())
        if document["version"] != 1:
            raise Permanent(f"{path} is a plan of version {document['version']}.", "Upgrade reconciler here.")
        if document["project"] != project or "against" in document:
            raise Permanent(f"{path} is not a plan for the project {project} on its clusters.", "Make a new plan.")
        saved = document["selection"]
        selection = Selection(tuple(map(str, saved["names"])), dict(saved["labels"]), tuple(saved["clusters"]))
        return selection, _actions(document)
    except (ValueError, TypeError, KeyError, RecursionError):
        raise Permanent(f"{path} is not a saved plan.", "Make one with `reconciler plan --out FILE`.") from None


def _actions(document: PlanDocument) -> Approved:
    return {
        action["digest"]: f"{action['action']} {action['job']} ({action['reason']})" for action in document["actions"]
    }
