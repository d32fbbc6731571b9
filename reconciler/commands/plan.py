"""plan: what a pass would do. It changes nothing."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from reconciler.engine.guard import refusals
from reconciler.engine.ports import SchedulerReader
from reconciler.engine.preview import Preview, preview
from reconciler.errors import causes
from reconciler.model.actions import Action, Submit, new_resources
from reconciler.model.job import Options
from reconciler.model.plan import Plan
from reconciler.model.request import Request
from reconciler.model.submission import Forecast
from reconciler.planner.packs import cuts, suggestions
from reconciler.slurm.packs import allocation
from reconciler.views.plan_actions import Check
from reconciler.views.plan_document import PlanDocument, plan_document
from reconciler.workspace.workspace import Workspace


def look(workspace: Workspace, request: Request) -> Preview:
    """What every command that only reads begins with."""
    workspace.connect()
    return preview(workspace.source, workspace.sites, request, workspace.secrets())


def plan(workspace: Workspace, request: Request, check: bool = False) -> PlanDocument:
    request = workspace.widened(request)
    return describe(workspace, request, look(workspace, request), check)


def describe(workspace: Workspace, request: Request, seen: Preview, check: bool = False) -> PlanDocument:
    """With what the guards and the site would say to it."""
    project = workspace.project
    document = plan_document(project, seen.plans, request.selection)
    if workspace.config_from:  # A pull request is applied only once it is on the branch.
        project = replace(project, config=replace(project.config, branch=""), unreviewed=False)
    refused = refusals(workspace.source, project, seen.plans, request)
    document["refusals"] = [f"{refusal.cause} {refusal.fix}" for refusal in refused]
    document["warnings"] += [advice for each in seen.plans for advice in suggestions(request.selection.of(each))]
    document["warnings"] += [cut for each in seen.plans for cut in cuts(each.submissions)]
    document["unreachable"] = causes(seen.failures)

    forecasts: dict[str, Mapping[str, Forecast]] = {}
    for each in seen.plans:
        scheduler = workspace.sites[each.cluster].scheduler
        forecasts[each.cluster] = (_forecasts(scheduler, each) if check else {}) | _indices_too_high(scheduler, each)
    for action in document["actions"]:
        if action["action"] != "cancel" and (forecast := forecasts[action["cluster"]].get(action["job"])):
            action["check"] = Check(start=forecast.start or None, fault=forecast.fault or None)
    return document


def _forecasts(scheduler: SchedulerReader, plan: Plan) -> dict[str, Forecast]:
    """By job. Slurm is asked once for each distinct set of resources."""
    from reconciler.submission.batches import trial_parts

    points = Counter(each.job.manifest for each in plan.submissions)
    asked = ((action.member[0], _asked_for(action, points)) for action in plan.actions)
    wanted = {job: tuple(sorted(options.items())) for job, options in asked if options is not None}
    if not (distinct := list(dict.fromkeys(wanted.values()))):
        return {}
    answers = dict(zip(distinct, scheduler.forecast([trial_parts(dict(each)) for each in distinct]), strict=True))
    return {job: answers[options] for job, options in wanted.items()}


def _asked_for(action: Action, points: Mapping[str, int]) -> Options | None:
    """A site may refuse a pack, and take each of its points. `points` counts the submissions of each manifest."""
    if isinstance(action, Submit) and (size := min(action.draft.pack_size, points[action.job.manifest])) > 1:
        return allocation(action.draft.options, size, min(action.draft.lanes, size))
    return new_resources(action)


def _indices_too_high(scheduler: SchedulerReader, plan: Plan) -> dict[str, Forecast]:
    unpacked = (each.job for each in plan.submissions if not each.draft.pack_size)
    highest = {job.name: job.indices[-1] for job in unpacked if job.indices}
    if not highest or (size := scheduler.max_array_size()) is None:
        return {}
    fault = f"Slurm would refuse it: the site's MaxArraySize is {size:,}, so indices must be below that"
    fix = "Count from 0 and add the rest in the job, or use a `matrix`, which goes in as many arrays as it needs."
    return {
        job: Forecast(fault=f"{fault}, and it has {index}. {fix}") for job, index in highest.items() if index >= size
    }
