"""One pass over a project's clusters: observe, plan, guard, execute. It waits for no job, and for no other pass."""

from collections.abc import Mapping

from reconciler.engine.clusters import on_each
from reconciler.engine.execute import execute
from reconciler.engine.guard import guard
from reconciler.engine.journal import Busy
from reconciler.engine.ports import Progress, Secrets, Site, Source
from reconciler.engine.preview import preview
from reconciler.engine.publish import publish
from reconciler.model.plan import Execution, Report
from reconciler.model.request import Request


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
