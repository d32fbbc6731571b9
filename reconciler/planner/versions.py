"""The version that the manifests declare for each member, whether or not a plan has a step for it."""

from collections.abc import Collection

from reconciler.model.ledger import Member
from reconciler.model.plan import Plan
from reconciler.planner.needs import Needs, Outlook


def declared_versions(plan: Plan, renewed: Collection[Member] = ()) -> dict[Member, str]:
    """Of a plan for all jobs. The `renewed` members are taken to be at their declared version, whatever it says."""
    needs = Needs({each.job.name: each.job for each in plan.statuses if each.job})
    versions = {}
    for status in plan.statuses:
        if not (job := status.job):
            continue
        member = status.member
        version = versions[member] = needs.upstream(job, member[1]).version(job)
        held = status.state in ("waiting", "blocked") and member not in plan.live
        final = None if held or member in renewed else plan.current.get(member)
        needs.note(member, Outlook(final.version if final else version, "done"))
    return versions
