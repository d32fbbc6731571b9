"""One applying pass over all of a project's clusters, planned again whenever another pass gets in between."""

import random
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from reconciler.engine.execute import execute
from reconciler.engine.journal import Overtaken
from reconciler.engine.ports import Progress, Secrets, Site, Source
from reconciler.engine.preview import Preview, on_each, preview
from reconciler.errors import ReconcilerError
from reconciler.model.plan import Execution, Plan
from reconciler.model.request import Request
from reconciler.planner import guards

PATIENCE = 30
"""Seconds for which a pass gives way to others before it gives up."""


@dataclass(frozen=True, slots=True)
class Report:
    executions: Sequence[Execution]
    failures: Mapping[str, ReconcilerError] = field(default_factory=dict)
    """The clusters on which the pass could not be made, or not to its end."""

    def followed_by(self, later: "Report") -> "Report":
        """Two passes as one. For a member that both acted on, the later step stands."""
        merged = {each.plan.cluster: each for each in self.executions}
        for each in later.executions:
            first = merged.get(each.plan.cluster, each)
            steps = {step.member: step for step in (*first.plan.steps, *each.plan.steps)}
            plan = replace(each.plan, steps=list(steps.values()))
            merged[plan.cluster] = Execution(plan, {**first.results, **each.results})
        return Report(list(merged.values()), later.failures)


def run_pass(
    source: Source,
    sites: Mapping[str, Site],
    request: Request,
    secrets: Secrets,
    progress: Progress = lambda cluster, done, total: None,
    vet: Callable[[Sequence[Plan]], None] = lambda plans: None,
) -> Report:
    """`vet` sees the plans just before they are carried out, and may raise to refuse them."""
    done: dict[str, Execution] = {}
    begun = Report([])
    deadline = time.monotonic() + PATIENCE
    while True:
        seen = preview(source.project, sites, request, secrets, source.earlier)
        plans = {plan.cluster: plan for plan in seen.plans if plan.cluster not in done}
        failures: dict[str, ReconcilerError] = {name: Overtaken() for name in plans if seen.observations[name].busy}
        if not failures:
            check(source, list(plans.values()), request)
            vet(list(plans.values()))
            executions, failures = _execute(source, sites, seen, plans, request, secrets, progress)
            done |= executions
            cut_short = [error.done for error in failures.values() if isinstance(error, Overtaken) and error.done]
            begun = begun.followed_by(Report(cut_short))
            if cut_short and request.order == "retry-force":  # It is on record, and must not apply to its own result.
                request = replace(request, order="retry-latest")
        if not any(isinstance(error, Overtaken) for error in failures.values()) or time.monotonic() > deadline:
            if len(sites) == 1 and failures:
                raise next(iter(failures.values()))
            return begun.followed_by(Report(list(done.values()), {**seen.failures, **failures}))
        time.sleep(random.uniform(0.2, 0.8))


def check(source: Source, plans: Sequence[Plan], request: Request) -> None:
    for refusal in guards.refusals(source.project, plans, request, source.descends_from):
        raise refusal


def _execute(
    source: Source,
    sites: Mapping[str, Site],
    seen: Preview,
    plans: Mapping[str, Plan],
    request: Request,
    secrets: Secrets,
    progress: Progress,
) -> tuple[dict[str, Execution], dict[str, ReconcilerError]]:
    # A cancellation applies nothing of the manifests, so it neither needs the newest commit nor vouches for its own.
    commit = "" if request.order == "cancel" else source.project.checkout.commit

    def work(name: str) -> Execution:
        return execute(sites[name], source, plans[name], seen.observations[name], secrets, progress, commit)

    return on_each(plans, work)
