"""plan --from-ledger: plans by a ledger in git alone, for a runner that cannot log in to the cluster."""

import time
from dataclasses import replace

from reconciler.engine.guard import check_selection
from reconciler.errors import Permanent
from reconciler.ledger.git import GitLedger
from reconciler.model.actions import Update
from reconciler.model.attempt import Attempt
from reconciler.model.layout import Layout
from reconciler.model.ledger import Ledger
from reconciler.model.observation import Evidence, Row, Survey
from reconciler.model.plan import Plan
from reconciler.model.project import ClusterConfig, Project
from reconciler.model.request import Request, Selection
from reconciler.observation.evidence import Findings, settle
from reconciler.planner import inputs
from reconciler.planner.admission import Surroundings
from reconciler.planner.guards import starting_ledger
from reconciler.planner.plan import plan
from reconciler.planner.selection import check_clusters, widened
from reconciler.views.amounts import duration
from reconciler.views.plan_document import PlanDocument, plan_document
from reconciler.workspace.workspace import Workspace


def plan_from_ledger(workspace: Workspace, selection: Selection) -> PlanDocument:
    """It knows what had finished by the ledger's last write, and takes every job that was alive then to be queued."""
    project, now = workspace.project, int(time.time())
    selection = widened(selection, project.jobs)
    request = Request(selection)
    if project.config.ledger != "git":
        raise Permanent(
            "This project's ledger is on the cluster, so it cannot be read without a login.",
            "`reconciler ledger move git` moves it. `plan --against REF` needs no ledger.",
        )
    check_clusters(selection, project.config)
    clusters = [cluster for name, cluster in project.config.clusters.items() if selection.holds_cluster(name)]
    findings = {cluster.name: _findings(workspace, cluster, now) for cluster in clusters}
    plans = [_plan(project, name, found, request) for name, found in findings.items()]
    check_selection(project, plans, findings, request)

    document = plan_document(project, plans, selection)
    document["ledger_written"] = {each.cluster: each.ledger.written or None for each in plans}
    document["warnings"] += [_age(each, now) for each in plans]
    return document


def _findings(workspace: Workspace, cluster: ClusterConfig, now: int) -> Findings:
    config = workspace.config
    layout = Layout.of(cluster.root, cluster.work_root, config.project, cluster.name)
    store = GitLedger(workspace.root, config.project, cluster.name)
    read = store.read(layout)
    if isinstance(read, Ledger):
        layout = Layout.of(cluster.root, cluster.work_root, config.project, cluster.name, _home(read, layout))
    survey = Survey(now, read.user if isinstance(read, Ledger) else "", layout)
    ledger = starting_ledger(read, survey, config, Request())
    ledger = ledger.recall(store.recall(layout, ledger, {job.name for job in workspace.project.jobs}))
    rows = [_as_queued(attempt, layout) for attempt in ledger if attempt.phase == "submitted"]
    return settle(ledger, replace(survey, rows=rows), Evidence())


def _home(ledger: Ledger, layout: Layout) -> str:
    """What `~` stands for on the cluster, if the attempts' folders tell."""
    below = layout.base.removeprefix("~") if layout.base.startswith("~") else None
    return next((each.base.removesuffix(below) for each in ledger if below and each.base.endswith(below)), "~")


def _as_queued(attempt: Attempt, layout: Layout) -> Row:
    workdir = "" if attempt.adopted else layout.attempt_folder(attempt.token)
    return Row(attempt.slurm_id, attempt.slurm_slot, "PENDING", workdir, attempt.adopted)


def _plan(project: Project, cluster: str, findings: Findings, request: Request) -> Plan:
    """The secrets are the controller's to have. What queued jobs wait for is not known, and so is not mended."""
    secrets = {name for job in project.jobs for name in job.handling.secrets}
    planned = plan(project, cluster, findings, request, Surroundings(secrets, inputs=_inputs(project, findings)))
    return replace(planned, actions=[each for each in planned.actions if not isinstance(each, Update) or each.updated])


def _inputs(project: Project, findings: Findings) -> dict[str, str]:
    """Each is taken to be there, and as the latest attempt that read it found it."""
    declared = inputs.paths(project.jobs, findings.survey.layout)
    attempts = sorted(findings.ledger, key=lambda attempt: attempt.created)
    stamps = (stamp.split(" ", 2) for attempt in attempts for stamp in attempt.inputs.values())
    return dict.fromkeys(declared, "0 0") | {path: f"{size} {modified}" for size, modified, path in stamps}


def _age(planned: Plan, now: int) -> str:
    if not (written := planned.ledger.written):
        return f"Cluster {planned.cluster} was not asked, and has no ledger yet, so every job counts as new."
    return (
        f"Cluster {planned.cluster} was not asked. This plan rests on its ledger, last written "
        f"{duration(max(now - written, 0))} ago: jobs that were alive then count as queued."
    )
