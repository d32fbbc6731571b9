"""What the plan of a `retry` or a `cancel` has, beyond that of a pass."""

from collections.abc import Iterator, Sequence

from reconciler.model.job import Need
from reconciler.model.plan import Plan
from reconciler.model.request import Request
from reconciler.views.plan_document import PlanDocument


def describe_order(document: PlanDocument, plans: Sequence[Plan], request: Request) -> None:
    if request.mode in ("retry", "cancel"):
        document["order"] = request.mode
    if request.mode == "retry":
        document["followers"] = list(dict.fromkeys(name for plan in plans for name in _followers(plan)))


def _followers(plan: Plan) -> Iterator[str]:
    """The jobs downstream of those that get a new version, which the retry itself does not touch."""
    submitted = {each.member for each in plan.submissions}
    renewed = {
        each.member[0]
        for each in plan.statuses
        if each.member in submitted and each.attempt and each.attempt.version != plan.current[each.member].version
    }
    is_renewed: dict[Need, bool] = {}
    for status in plan.statuses if renewed else ():
        job = status.job
        if not (job and status.outdated) or status.member in submitted:
            continue
        is_renewed |= {need: not renewed.isdisjoint(need.jobs) for need in job.needs if need not in is_renewed}
        stays = job.handling.frozen or (job.handling.on_change == "keep" and status.state in ("succeeded", "running"))
        if not stays and any(is_renewed[need] for need in job.needs):
            renewed.add(job.name)
            yield job.name
