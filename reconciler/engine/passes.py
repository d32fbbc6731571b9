"""One pass over a project's clusters: observe, plan, guard, execute. It waits for no job, and for no other pass."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from reconciler.engine.clusters import Failures, on_each
from reconciler.engine.execute import execute
from reconciler.engine.guard import check_selection, guard
from reconciler.engine.journal import Busy
from reconciler.engine.observe import Observation, by_ledger_alone, observe
from reconciler.engine.planning import plan_cluster
from reconciler.engine.ports import Progress, Secrets, Site, SiteReader, Source
from reconciler.engine.publish import publish
from reconciler.errors import Refused
from reconciler.model.plan import Execution, Plan, Report
from reconciler.model.request import Request
from reconciler.planner.selection import check_clusters


@dataclass(frozen=True, slots=True)
class Preview:
    plans: Sequence[Plan]
    observations: Mapping[str, Observation]
    failures: Failures
    """The selected clusters that could not be read."""


def run_pass(
    source: Source, sites: Mapping[str, Site], request: Request, secrets: Secrets, progress: Progress
) -> Report:
    seen = preview(source, sites, request, secrets)
    plans = {plan.cluster: plan for plan in seen.plans}

    busy = {name for name in plans if seen.observations[name].busy}
    if busy and request.approval:  # It is for the whole, so no part may go ahead.
        busy = set(plans)
    free = [name for name in plans if name not in busy]
    if free:
        guard(source, seen.plans, request)

    # A cancellation applies nothing of the manifests, so it neither needs the newest commit nor vouches for its own.
    commit = "" if request.mode == "cancel" else source.project.checkout.commit

    def carry_out(name: str) -> Execution:
        execution = execute(sites[name], source, plans[name], seen.observations[name], secrets, progress, commit)
        return publish(sites[name].publisher, execution, secrets)

    executions, failures = on_each(free, carry_out)
    failures = seen.failures | {name: Busy() for name in busy} | failures
    return Report(list(executions.values()), failures, frozenset(plan.ledger.commit for plan in seen.plans))


def preview(source: Source, sites: Mapping[str, SiteReader], request: Request, secrets: Collection[str]) -> Preview:
    """The half of a pass that only reads.

    All clusters are observed, selected or not, since a job that moves must be gone from one to start on another.
    """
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
