"""ci: all that the GitHub Action and the GitLab template do, so that neither has logic of its own."""

import json
import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

import typer

from reconciler.cli import options
from reconciler.cli.options import AllowMassCancel, AllowRollback, Format
from reconciler.cli.output import say, show_plan
from reconciler.cli.planning import plan_exit_code
from reconciler.cli.progress import progress
from reconciler.cli.reconcile import pass_exit_code, show_troubles
from reconciler.errors import Diagnostic, Invalid, Permanent, ReconcilerError
from reconciler.model.request import Overrides, Request
from reconciler.views import annotations
from reconciler.views.plan_markdown import faults_markdown, plan_markdown

if TYPE_CHECKING:
    from reconciler.commands.ci.pipeline import Pipeline
    from reconciler.workspace.workspace import Workspace

app = typer.Typer()

GITLAB_SUMMARY = "reconciler-summary.md"
GITLAB_REPORT = "reconciler-code-quality.json"


class Task(StrEnum):
    auto = "auto"
    validate = "validate"
    plan = "plan"
    reconcile = "reconcile"


class Connect(StrEnum):
    auto = "auto"
    always = "always"
    never = "never"


@dataclass(slots=True)
class _Outcome:
    markdown: str = ""
    diagnostics: Sequence[Diagnostic] = ()
    actions: int = 0
    exit_code: int = 0


@app.command(epilog=options.example("ci", "ci plan --connect never"), rich_help_panel="The loop")
def ci(
    context: typer.Context,
    task: Annotated[Task, typer.Argument(help="`auto` plans a pull request, and otherwise reconciles.")] = Task.auto,
    connect: Annotated[
        Connect, typer.Option(help="Whether a pull request's plan asks the clusters. `auto`: unless it is a fork's.")
    ] = Connect.auto,
    check: Annotated[bool, typer.Option(help="Ask Slurm about each job of a plan.")] = True,
    allow_mass_cancel: AllowMassCancel = False,
    allow_mass_rerun: options.AllowMassRerun = False,
    allow_rollback: AllowRollback = False,
) -> None:
    """In GitHub Actions or GitLab CI: annotate faults, keep the plan in one comment, and reconcile after a merge."""
    from reconciler.commands.ci.pipeline import Pipeline

    pipeline = Pipeline.of(os.environ)
    if task is Task.auto:
        task = Task.plan if pipeline.proposal else Task.reconcile
    if task is Task.reconcile and not pipeline.may_apply:
        raise Permanent(
            f"This run is for the event {pipeline.event}, whose files may not have been reviewed.",
            "Reconcile on a push to a branch, on a schedule, or when started by hand.",
        )
    request = Request(overrides=Overrides(allow_mass_cancel, allow_rollback, allow_mass_rerun=allow_mass_rerun))
    workspace, outcome = options.workspace(context), _Outcome()
    with _commands_stopped(pipeline):
        try:
            _work(task, pipeline, workspace, request, connect, check, outcome)
        except Invalid as invalid:
            outcome.diagnostics, outcome.exit_code = invalid.diagnostics, invalid.exit_code
            outcome.markdown = faults_markdown("The project is not valid", list(map(str, invalid.diagnostics)))
            say(str(invalid), "fault")
        except ReconcilerError as error:
            outcome.exit_code = error.exit_code
            outcome.markdown += faults_markdown(f"The {task} step failed", [f"{error.cause} {error.fix}"])
            say(f"Error: {error}", "fault")
    _publish(outcome, pipeline, workspace, comment=task is Task.plan)
    raise typer.Exit(outcome.exit_code)


def _work(
    task: Task,
    pipeline: "Pipeline",
    workspace: "Workspace",
    request: Request,
    connect: Connect,
    check: bool,
    outcome: _Outcome,
) -> None:
    from reconciler.commands.ci.review import Review
    from reconciler.commands.plan import plan
    from reconciler.commands.reconcile import document_of, reconcile

    review = Review.of(workspace, pipeline.proposal) if pipeline.proposal else None
    outcome.diagnostics = review.validate() if review else workspace.project.warnings
    if task is Task.validate:
        say("The project is valid.")
    elif task is Task.plan:
        document = review.plan(connect.value, check) if review else plan(workspace, request, check)
        show_plan(document, Format.text)
        outcome.markdown, outcome.exit_code = plan_markdown(document), plan_exit_code(document)
        outcome.actions = len(document["actions"])
    else:
        with progress() as on_progress:
            report = reconcile(workspace, request, on_progress)
        document = document_of(workspace, report, request.selection)
        show_plan(document, Format.text, applied=True)
        outcome.markdown, outcome.exit_code = plan_markdown(document, applied=True), pass_exit_code(report)
        outcome.actions = len(document["actions"])
        show_troubles(workspace, report, request.selection)


@contextmanager
def _commands_stopped(pipeline: "Pipeline") -> Iterator[None]:
    """GitHub's runner obeys commands in what a step prints, and a plan prints what the manifests say."""
    if pipeline.service != "github":
        yield
        return
    token, stderr = secrets.token_hex(16), os.dup(2)
    print(f"::stop-commands::{token}", flush=True)
    os.dup2(1, 2)  # The runner reads the two streams in no fixed order.
    try:
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
        print(f"::{token}::", flush=True)


def _publish(outcome: _Outcome, pipeline: "Pipeline", workspace: "Workspace", comment: bool) -> None:
    from reconciler.commands.ci.pipeline import TOKEN
    from reconciler.commands.ci.privacy import without_connections

    outcome.markdown = without_connections(outcome.markdown, os.environ)
    folder = Path(os.path.relpath(workspace.root, pipeline.top)).as_posix()
    if pipeline.service == "github":
        for diagnostic in outcome.diagnostics:
            print(annotations.github_annotation(diagnostic, folder), flush=True)
        _append("GITHUB_STEP_SUMMARY", outcome.markdown)
        _append("GITHUB_OUTPUT", f"actions={outcome.actions}\n")
    else:
        _create(pipeline.top / GITLAB_REPORT, json.dumps(annotations.gitlab_report(outcome.diagnostics, folder)))
        _create(pipeline.top / GITLAB_SUMMARY, outcome.markdown)
    if not (comment and pipeline.proposal and outcome.markdown) or pipeline.proposal.is_queued:
        return
    if pipeline.proposal.thread is None:
        say(f"{TOKEN} is not set, so the plan is not posted as a comment.", "note")
        return
    try:
        marker = f"<!-- reconciler plan: {quote(folder)} {quote(workspace.name)} -->"
        pipeline.proposal.thread.keep(marker, outcome.markdown)
    except ReconcilerError as error:
        say(f"The plan was not posted as a comment. {error}", "warning")
        # A fork's run is expected to lack the right. Otherwise an old plan may be standing there as if it were true.
        if not (pipeline.proposal.is_foreign and isinstance(error, Permanent)):
            outcome.exit_code = outcome.exit_code or error.exit_code


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with open(path, "a", encoding="utf-8") as file:
            file.write(text)


def _create(path: Path, text: str) -> None:
    path.unlink(missing_ok=True)  # A merge request could have put a link there.
    path.write_text(text, encoding="utf-8")
