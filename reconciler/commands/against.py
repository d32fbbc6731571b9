"""plan --against: compares two states of a project with no cluster at hand, as if the earlier's jobs were queued."""

import time
from dataclasses import replace
from functools import cache

from reconciler.errors import Invalid
from reconciler.model.actions import Action, Update
from reconciler.model.job import Job
from reconciler.model.layout import Layout
from reconciler.model.ledger import Ledger
from reconciler.model.observation import Evidence, Row, Survey
from reconciler.model.plan import Plan
from reconciler.model.project import Limits, Project
from reconciler.model.request import Request, Selection
from reconciler.observation.evidence import settle
from reconciler.planner.admission import Surroundings
from reconciler.planner.plan import plan
from reconciler.planner.selection import check_clusters, check_names, widened
from reconciler.views.plan_document import PlanDocument, plan_document
from reconciler.workspace.project import load_project
from reconciler.workspace.workspace import Workspace


def plan_against(workspace: Workspace, selection: Selection, commit: str) -> PlanDocument:
    """Runs no code of the repository, so the policy's edits are not in it."""
    root, name = workspace.root, workspace.name
    after = load_project(root, name=name, config_from=workspace.config_from, policy=False).project
    try:
        before, warnings = load_project(root, name=name, at=commit, policy=False).project, []
    except Invalid:
        before, warnings = replace(after, jobs=()), [f"{commit} holds no valid project, so every job counts as new."]
    check_clusters(selection, after.config, before.config)
    check_names(selection, {job.name: job.manifest for job in (*before.jobs, *after.jobs)})
    selection = widened(selection, after.jobs)

    clusters = filter(selection.holds_cluster, sorted(before.config.clusters.keys() | after.config.clusters.keys()))
    document = plan_document(after, [_compare(before, after, cluster, selection) for cluster in clusters], selection)
    document["against"] = commit
    document["warnings"] += warnings
    return document


def first_plan(project: Project, cluster: str) -> Plan:
    """What a first pass would do if nothing held any job back."""
    thawed = tuple(job._replace(handling=replace(job.handling, frozen=False)) for job in project.jobs)
    return _plan(replace(project, jobs=thawed), cluster, Ledger(), [], Selection())


def _compare(before: Project, after: Project, cluster: str, selection: Selection) -> Plan:
    first, layout = first_plan(before, cluster), _layout(after, cluster)
    drafts = (submit.draft for submit in first.submissions)
    attempts = [draft._replace(token=f"{n:016x}", slurm_id=str(n)) for n, draft in enumerate(drafts, 1)]
    rows = [Row(each.slurm_id, None, "PENDING", layout.attempt_folder(each.token)) for each in attempts]
    planned = _plan(after, cluster, first.ledger.put(attempts), rows, selection)
    # Slurm's ids and dependencies are made up here, so what rests on them is left out.
    actions = [_without_ids(each) for each in planned.actions if not isinstance(each, Update) or each.updated]
    return replace(planned, actions=actions, statuses=[], warnings=[])


def _plan(project: Project, cluster: str, ledger: Ledger, rows: list[Row], selection: Selection) -> Plan:
    findings = settle(ledger, Survey(_now(), "", _layout(project, cluster), rows), Evidence())
    secrets = {name for job in project.jobs for name in job.handling.secrets}
    unlimited = replace(
        project, jobs=tuple(map(_without_waiting, project.jobs)), config=replace(project.config, limits=Limits())
    )
    return plan(unlimited, cluster, findings, Request(selection), Surroundings(secrets))


def _without_waiting(job: Job) -> Job:
    """No job ends here, so `only: succeeded` would wait for ever."""
    if not any(need.only for need in job.needs):
        return job
    return job._replace(needs=tuple(replace(need, only=False) for need in job.needs))


@cache
def _now() -> int:
    """One moment for both states, or an occurrence of a schedule could pass between them."""
    return int(time.time())


def _layout(project: Project, cluster: str) -> Layout:
    config = project.config.clusters.get(cluster)
    root, work_root = (config.root, config.work_root) if config else ("~", "")
    return Layout.of(root, work_root, project.config.project, cluster)


def _without_ids(action: Action) -> Action:
    if isinstance(action, Update):
        return action._replace(attempt=action.attempt._replace(slurm_id=""), repoint=False, endings=())
    return action._replace(endings=())
