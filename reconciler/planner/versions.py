"""The version that the manifests declare for each member, whether or not a plan has an action for it."""

from collections.abc import Collection

from reconciler.model.attempt import Member
from reconciler.model.plan import Plan
from reconciler.planner.needs import Versions


def declared_versions(plan: Plan, renewed: Collection[Member] = ()) -> dict[Member, str]:
    """Of a plan for all jobs. The `renewed` members are taken to be at their declared version, whatever it says."""
    versions = Versions({each.job.name: each.job for each in plan.statuses if each.job}, plan.left_out)
    declared = {}
    for status in plan.statuses:
        if job := status.job:
            member = status.member
            declared[member] = versions.declared(job, member[1])
            is_delayed = status.state in ("waiting", "blocked") and member not in plan.live
            final = None if is_delayed or member in renewed else plan.current.get(member)
            versions.note(member, final.version if final else declared[member])
    return declared
