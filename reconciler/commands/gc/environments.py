"""What `gc` may delete of all that `packages` leaves: paths, each with an attempt that accounts for it."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from reconciler.model.attempt import Attempt
from reconciler.model.ledger import Ledger
from reconciler.model.packages import Build, digest_of
from reconciler.model.plan import ENDED_BADLY, Plan
from reconciler.model.project import Project
from reconciler.planner.environments import declared_by
from reconciler.slurm.states import phase


def unused(project: Project, plan: Plan, ledger: Ledger, kept: Collection[Attempt]) -> dict[str, Attempt]:
    """A job that has ended needs its environment no more. Its retry would need the sources, to build that again."""
    layout, in_use = plan.survey.layout, _in_use(project, plan, ledger)
    may_be_built = set(map(digest_of, in_use | {each.packages for each in kept}))
    paths = {}
    for attempt in ledger:
        if attempt.packages and attempt.packages not in in_use and attempt.base.startswith("/"):
            paths[replace(layout, base=attempt.base).environment_folder(attempt.packages)] = attempt
            if (digest := digest_of(attempt.packages)) not in may_be_built:
                paths[layout.sources_folder(digest)] = attempt
            if not in_use:  # The rest of that folder may have been put there by hand.
                paths[f"{layout.tools_folder}/python"] = attempt
    return paths


def earlier_builds(plan: Plan, users: Mapping[str, Attempt], newest: Mapping[str, Build]) -> dict[str, Attempt]:
    """A job takes the newest build when it starts, so only one that has started can be using another."""
    started = {each.packages for pairs in plan.live.values() for each, row in pairs if phase(row.state) != "queued"}
    return {
        plan.survey.layout.build_folder(name, number): users[name]
        for name, build in newest.items()
        if name not in started
        for number in range(1, build.number)
    }


def _in_use(project: Project, plan: Plan, ledger: Ledger) -> set[str]:
    unfinished = [
        each.attempt for each in plan.statuses if each.attempt and each.state not in ("succeeded", *ENDED_BADLY)
    ]
    alive = [attempt for pairs in plan.live.values() for attempt, _ in pairs]
    names = {each.packages for each in (*unfinished, *alive, *(each for each in ledger if each.may_work))}
    return (names | {declared_by(job) for job in project.jobs if job.cluster == plan.cluster}) - {""}
