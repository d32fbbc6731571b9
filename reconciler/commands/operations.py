"""The operations that the command line and the Python API share. Each ends in a document."""

import difflib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from reconciler.commands.against import plan_against
from reconciler.commands.logs.paths import last_words
from reconciler.engine.passes import Report, run_pass
from reconciler.engine.ports import Progress
from reconciler.engine.preview import Preview, preview
from reconciler.errors import Invalid, Permanent, ReconcilerError
from reconciler.model.job import Job, Options
from reconciler.model.ledger import Member
from reconciler.model.plan import Plan
from reconciler.model.request import Request, Selection, matches
from reconciler.model.submission import Forecast
from reconciler.planner import guards
from reconciler.submission import batches
from reconciler.views import escape
from reconciler.views.plan_document import Check, PlanDocument, plan_document
from reconciler.views.status_document import StatusDocument, selected, status_document
from reconciler.workspace.project import load_project
from reconciler.workspace.workspace import Workspace

_TAILS = 10


def look(workspace: Workspace, request: Request) -> Preview:
    workspace.connect()
    check_clusters(workspace, request.selection)
    seen = preview(workspace.project, workspace.sites, request, workspace.secrets(), workspace.source.earlier)
    if not seen.failures:
        _check_names(workspace, request.selection, seen.plans)
    return seen


def plan(workspace: Workspace, request: Request, check: bool = False) -> PlanDocument:
    seen = look(workspace, request)
    document = plan_document(workspace.project, seen.plans, request.selection)
    project = workspace.project
    if workspace.config_from:  # A pull request is applied only once it is on the branch.
        project = replace(project, config=replace(project.config, branch=""))
    refusals = guards.refusals(project, seen.plans, request, workspace.source.descends_from)
    document["refusals"] = [f"{refusal.cause} {refusal.fix}" for refusal in refusals]
    document["unreachable"] = causes(seen.failures)
    if check:
        forecasts = {each.cluster: _forecasts(workspace, each) for each in seen.plans}
        for action in document["actions"]:
            if forecast := forecasts[action["cluster"]].get(action["job"]):
                action["check"] = Check(start=forecast.start or None, fault=forecast.fault or None)
    return document


def plan_offline(workspace: Workspace, request: Request, against: str) -> PlanDocument:
    """Runs no code of the repository, so the policy's edits are not in it."""
    root, name, trusted = workspace.root, workspace.name, workspace.config_from
    after = load_project(root, name=name, config_from=trusted, policy=False).project
    try:
        before, warnings = load_project(root, name=name, at=against, policy=False).project, []
    except Invalid:
        before, warnings = replace(after, jobs=()), [f"{against} holds no valid project, so every job counts as new."]
    document = plan_document(after, plan_against(before, after, request), request.selection)
    document["against"] = against
    document["warnings"] += warnings
    return document


def one_pass(
    workspace: Workspace,
    request: Request,
    progress: Progress = lambda cluster, done, total: None,
    vet: Callable[[Sequence[Plan]], None] | None = None,
) -> Report:
    """Unless the plan is vetted, an update that Slurm declines becomes a replacement straight away."""
    workspace.connect()
    check_clusters(workspace, request.selection)

    def check(plans: Sequence[Plan]) -> None:
        if len(plans) == len(request.selection.clusters or workspace.sites):
            _check_names(workspace, request.selection, plans)
        if vet:
            vet(plans)

    arguments = workspace.source, workspace.sites, request, workspace.secrets(), progress
    report = run_pass(*arguments, check)
    if vet is None and any(r.status == "declined" for each in report.executions for r in each.results.values()):
        return report.followed_by(run_pass(*arguments))
    return report


def applied(workspace: Workspace, report: Report, selection: Selection) -> PlanDocument:
    results = {each.plan.cluster: each.results for each in report.executions}
    document = plan_document(workspace.project, [each.plan for each in report.executions], selection, results)
    document["unreachable"] = causes(report.failures)
    return document


def status(workspace: Workspace, request: Request) -> StatusDocument:
    seen = look(workspace, request)
    return status_of(workspace, seen.plans, request.selection, seen.failures)


def status_of(
    workspace: Workspace, plans: Sequence[Plan], selection: Selection, failures: Mapping[str, ReconcilerError]
) -> StatusDocument:
    stderr: dict[Member, str] = {}
    for each in plans:
        failed = {s.member[0]: s.attempt for s in selected(each, selection)[::-1] if s.state == "failed" and s.attempt}
        if attempts := list(failed.values())[::-1][:_TAILS]:
            tails = last_words(workspace.sites[each.cluster], each.survey, attempts)
            secrets = workspace.secrets().values()
            stderr |= {a.member: escape.redact(tail, secrets) for a, tail in zip(attempts, tails, strict=True)}
    document = status_document(workspace.project, plans, selection, stderr)
    document["unreachable"] = causes(failures)
    return document


def find_job(jobs: Sequence[Job], name: str) -> Job:
    """The one job that `name` stands for."""
    found = [job for job in jobs if job.name == name] or [job for job in jobs if matches(name, job.name, job.manifest)]
    if not found:
        raise no_such_job(name, [job.name for job in jobs])
    if len(found) > 1:
        raise Permanent(f"{name} stands for {len(found):,} jobs.", f"Name one of them, such as {found[0].name}.")
    return found[0]


def no_such_job(name: str, names: Sequence[str]) -> Permanent:
    close = difflib.get_close_matches(name, names[:5000], n=1)
    return Permanent(
        f"There is no job {name}.", f"Did you mean {close[0]}?" if close else "`reconciler status` lists them."
    )


def check_clusters(workspace: Workspace, selection: Selection) -> None:
    for name in selection.clusters:
        if name not in workspace.config.clusters:
            raise Permanent(f"There is no cluster {name}.", f"The project has {', '.join(workspace.config.clusters)}.")


def _check_names(workspace: Workspace, selection: Selection, plans: Sequence[Plan]) -> None:
    """A name that matches nothing is a slip, and must not pass for "nothing to do"."""
    if not selection.names:
        return
    known = {job.name: job.manifest for job in workspace.project.jobs}
    known |= {attempt.job: attempt.manifest for each in plans for attempt in each.ledger}
    for pattern in selection.names:
        if not any(matches(pattern, name, manifest) for name, manifest in known.items()):
            raise no_such_job(pattern, sorted({*known, *known.values()}, key=len))


def _forecasts(workspace: Workspace, plan: Plan) -> dict[str, Forecast]:
    """Slurm is asked once for each distinct set of resources."""
    wanted: dict[str, Options] = {}
    for step in plan.steps:
        if (options := step.draft.options if step.draft else step.options) is not None:
            wanted[step.member[0]] = options
    distinct = list({tuple(sorted(options.items())) for options in wanted.values()})
    if not distinct:
        return {}
    answers = workspace.sites[plan.cluster].scheduler.forecast([batches.trial_parts(dict(each)) for each in distinct])
    by_options = dict(zip(distinct, answers, strict=True))
    return {job: by_options[tuple(sorted(options.items()))] for job, options in wanted.items()}


def causes(failures: Mapping[str, ReconcilerError]) -> dict[str, str]:
    return {name: f"{error.cause} {error.fix}".strip() for name, error in failures.items()}
