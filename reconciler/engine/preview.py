"""The reading half of a pass: observes every cluster, and plans for each one that answered."""

from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TypeVar

from reconciler.engine.observe import Observation, observe
from reconciler.engine.ports import SiteReader
from reconciler.errors import ReconcilerError, Refused
from reconciler.model.plan import Plan
from reconciler.model.project import Project
from reconciler.model.request import Request
from reconciler.planner import moves
from reconciler.planner.plan import Context, plan

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Preview:
    plans: Sequence[Plan]
    observations: Mapping[str, Observation]
    failures: Mapping[str, ReconcilerError]
    """The clusters that could not be read."""


def preview(
    project: Project,
    sites: Mapping[str, SiteReader],
    request: Request,
    secrets: Collection[str],
    earlier: moves.Earlier = lambda since: (),
) -> Preview:
    """All clusters are observed, selected or not, since a job that moves must be gone from one to start on another."""
    observations, failures = on_each(sites, lambda name: observe(sites[name], project.config, request))
    wanted = [name for name in sites if not request.selection.clusters or name in request.selection.clusters]
    findings = {name: observation.findings for name, observation in observations.items()}
    away = {name: moves.away(project, name, findings, request, earlier) for name in wanted if name in findings}

    def plan_for(name: str) -> Plan:
        if objections := sites[name].scheduler.objections([job for job in project.jobs if job.cluster == name]):
            raise Refused("\n".join(objections[:20]), "Nothing was done.")
        planned = _plan_with_archive(project, sites[name], observations[name], Context(request, secrets, away[name]))
        return replace(planned, warnings=[*planned.warnings, *moves.stranded(project, away[name])])

    plans, more = on_each([name for name in wanted if name in observations], plan_for)
    failures = {name: error for name, error in (failures | more).items() if name in wanted}
    for error in failures.values():
        if isinstance(error, Refused) or (not plans and len(failures) == 1):
            raise error
    return Preview(list(plans.values()), observations, failures)


def on_each(names: Collection[str], work: Callable[[str], T]) -> tuple[dict[str, T], dict[str, ReconcilerError]]:
    """Works on the clusters side by side. One's failure does not stop the others."""

    def attempt(name: str) -> T | ReconcilerError:
        try:
            return work(name)
        except ReconcilerError as error:
            return error

    if len(names) > 1:
        with ThreadPoolExecutor(len(names)) as pool:
            results = dict(zip(names, pool.map(attempt, names), strict=True))
    else:
        results = {name: attempt(name) for name in names}
    failures = {name: result for name, result in results.items() if isinstance(result, ReconcilerError)}
    return {name: result for name, result in results.items() if not isinstance(result, ReconcilerError)}, failures


def _plan_with_archive(project: Project, site: SiteReader, observation: Observation, context: Context) -> Plan:
    """The archive is read only for jobs that are about to run a version which it might show to have succeeded."""
    findings, recalled = observation.findings, frozenset[str]()
    while True:
        planned = plan(project, site.name, findings, context)
        if not (findings.ledger.archive and (jobs := planned.unproven - recalled)):
            return planned
        past = site.ledger.recall(findings.survey.layout, findings.ledger, jobs)
        if not past.attempts:
            return planned
        findings, recalled = replace(findings, ledger=findings.ledger.recall(past)), recalled | jobs
