"""Compares two states of a project with no cluster at hand, as if all the jobs of the earlier one were queued."""

from dataclasses import replace

from reconciler.model.layout import Layout
from reconciler.model.ledger import Attempt, Ledger
from reconciler.model.observation import Evidence, Row, Survey
from reconciler.model.plan import Plan
from reconciler.model.project import Limits, Project
from reconciler.model.request import Request
from reconciler.observation.evidence import settle
from reconciler.planner.plan import Context, plan


def plan_against(before: Project, after: Project, request: Request) -> list[Plan]:
    clusters = sorted(before.config.clusters.keys() | after.config.clusters.keys())
    wanted = [name for name in clusters if not request.selection.clusters or name in request.selection.clusters]
    return [_compare(before, after, name, request) for name in wanted]


def first_plan(project: Project, cluster: str) -> Plan:
    """What a first pass would do if nothing held any job back."""
    thawed = tuple(replace(job, handling=replace(job.handling, frozen=False)) for job in project.jobs)
    return _plan(replace(project, jobs=thawed), cluster, Ledger(), [], Request())


def _compare(before: Project, after: Project, cluster: str, request: Request) -> Plan:
    first = first_plan(before, cluster)
    drafts = [step.draft for step in first.steps if step.draft]
    attempts = [draft._replace(token=f"{n:016x}", slurm_id=str(n)) for n, draft in enumerate(drafts, 1)]
    layout = _layout(after, cluster)
    rows = [Row(each.slurm_id, None, "PENDING", layout.attempt_folder(each.token)) for each in attempts]
    planned = _plan(after, cluster, first.ledger.put(attempts), rows, request)
    # Slurm's ids and dependencies are made up here, so what rests on them is left out.
    steps = [
        step._replace(repoint=False, target=_nameless(step.target), endings=())
        for step in planned.steps
        if step.verb != "update" or step.options is not None
    ]
    return replace(planned, steps=steps, statuses=[], warnings=[])


def _plan(project: Project, cluster: str, ledger: Ledger, rows: list[Row], request: Request) -> Plan:
    findings = settle(ledger, Survey(0, "", _layout(project, cluster), rows), Evidence())
    secrets = {name for job in project.jobs for name in job.handling.secrets}
    unlimited = replace(project, config=replace(project.config, limits=Limits()))
    return plan(unlimited, cluster, findings, Context(request, secrets))


def _layout(project: Project, cluster: str) -> Layout:
    config = project.config.clusters.get(cluster)
    return Layout.of(
        config.root if config else "~", config.work_root if config else "", project.config.project, cluster
    )


def _nameless(attempt: Attempt | None) -> Attempt | None:
    return attempt._replace(slurm_id="") if attempt else None
