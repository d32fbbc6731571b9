"""The half of a pass that only reads: observe, and plan. `plan` and `status` stop after it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from reconciler.engine.clusters import Failures, on_each
from reconciler.engine.guard import check_selection
from reconciler.engine.observe import Observation, by_ledger_alone, observe
from reconciler.engine.planning import plan_cluster
from reconciler.engine.ports import SiteReader, Source
from reconciler.errors import Refused
from reconciler.model.plan import Plan
from reconciler.model.request import Request
from reconciler.planner.selection import check_clusters


@dataclass(frozen=True, slots=True)
class Preview:
    plans: Sequence[Plan]
    observations: Mapping[str, Observation]
    failures: Failures
    """The selected clusters that could not be read."""


def preview(source: Source, sites: Mapping[str, SiteReader], request: Request, secrets: Collection[str]) -> Preview:
    """All clusters are observed, selected or not, since a job that moves must be gone from one to start on another."""
    config, selection = source.project.config, request.selection
    check_clusters(selection, config)

    def look(name: str) -> Observation:
        jobs = [job for job in source.project.jobs if job.cluster == name] if selection.holds_cluster(name) else []
        return observe(sites[name], config, request, jobs)

    observations, unread = on_each(sites, look)
    heard = {name: each for name in unread if observations and (each := by_ledger_alone(sites[name], source.project))}
    known = observations | heard
    selected = list(filter(selection.holds_cluster, observations))
    plans, unplanned = on_each(selected, lambda name: plan_cluster(source, sites[name], known, request, secrets))

    failures = {name: error for name, error in (unread | unplanned).items() if selection.holds_cluster(name)}
    for error in failures.values():
        if isinstance(error, Refused) or (not plans and len(failures) == 1):
            raise error
    if not failures:
        findings = {name: observation.findings for name, observation in observations.items()}
        check_selection(source.project, list(plans.values()), findings, request)
    return Preview(list(plans.values()), observations, failures)
