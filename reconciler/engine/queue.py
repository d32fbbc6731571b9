"""Updates and cancels jobs that are in the queue, after a fresh look at it.

Since the plan was made a job may have started, or its id gone to a stranger.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from reconciler.engine.observe import with_queue
from reconciler.engine.ports import Site
from reconciler.model.actions import Ending, Submit, Update
from reconciler.model.attempt import Attempt, Member
from reconciler.model.observation import Row
from reconciler.model.plan import Plan, Result
from reconciler.slurm.states import is_alive, phase
from reconciler.submission import cancellations, updates

Results = dict[Member, Result]

_NOTHING_TO_WAIT_FOR = "a job that it needs did not get into the queue"
_HINDERED = "another point has yet to leave its pack"
_OVERTAKEN = "it, or another task of its array, started meanwhile; the next pass updates those that are still queued"
_LEFT_MEANWHILE = "it left the queue meanwhile, and was not changed"


class Updated(NamedTuple):
    results: Results
    attempts: list[Attempt]
    """Those that have changed."""
    repointed: set[Member]


class Queue:
    """It looks once, and only when there is something to do."""

    def __init__(self, site: Site, plan: Plan) -> None:
        self._site, self._plan = site, plan

    def drop(self, endings: Sequence[Ending]) -> None:
        """Takes points out of their packs."""
        if (points := cancellations.of_points(endings)) and self._site.packs:
            self._site.packs.drop(self._plan.survey.layout, points)

    def update(
        self, actions: Sequence[Update], current: Mapping[Member, Attempt], dropped: Sequence[Ending]
    ) -> Updated:
        """A job that runs by now is left, as a shorter time limit could end it."""
        results, queued = Results(), []
        accounted_for = {each.attempt.ticket for each in actions} | {each.attempt.ticket for each in dropped}
        hindered = {each.slurm_ref for each in cancellations.other_points(self._plan, accounted_for)} if actions else ()
        for action in actions:
            if action.attempt.slurm_ref in hindered:
                results[action.member] = Result("deferred", action.attempt.slurm_ref, _HINDERED)
            elif self._holds(action.row, only_if_queued=True):
                queued.append(action)
                results[action.member] = Result("deferred", action.attempt.slurm_ref, _NOTHING_TO_WAIT_FOR)
            else:
                results[action.member] = Result("done", action.attempt.slurm_ref, _LEFT_MEANWHILE)
        single_out(self._site, queued, current)
        requests = updates.requests(queued, self._plan, current)
        refusals = self._site.scheduler.update([request for request, _ in requests]) if requests else []

        changed, repointed, afterwards = [], set(), self._look_again()
        for (request, group), refusal in zip(requests, refusals, strict=True):
            if refusal and not all(afterwards._holds(action.row, only_if_queued=True) for action in group):
                # Slurm refuses for a job that has just started, and may have updated the others of its array.
                results |= {each.member: Result("deferred", each.attempt.slurm_ref, _OVERTAKEN) for each in group}
                continue
            for action in group:
                results[action.member] = Result("declined" if refusal else "done", action.attempt.slurm_ref, refusal)
                if action.updated:
                    changed.append(action.attempt._replace(fixed=True) if refusal else action.updated._replace(seen=""))
                if "dependency" in request.options and not refusal:
                    repointed.add(action.member)
        return Updated(results, changed, repointed)

    def cancel(
        self, endings: Sequence[Ending], repointed: Collection[Member] = (), earlier: Sequence[Ending] = ()
    ) -> Results:
        results = {each.attempt.member: Result("done", each.row.slurm_ref if each.row else "") for each in endings}
        endings = cancellations.for_slurm(endings, self._plan, earlier)
        alive = list(filter(self._is_due, endings))
        if twins := updates.postpone_twins(alive):
            self._site.scheduler.update(twins)
            alive = list(filter(self._look_again()._is_due, alive))
        for only_if_queued in (True, False):
            if some := [ending for ending in alive if ending.only_if_queued == only_if_queued]:
                if waiting := updates.keep_waiting(some, self._plan, repointed):
                    self._site.scheduler.update(waiting)  # A refusal means that the job has left the queue.
                self._site.scheduler.cancel(cancellations.targets(some), only_if_queued)

        afterwards = self._look_again()
        for ending in alive:
            if ending.row and afterwards._holds(ending.row, ending.only_if_queued):
                message = "it was cancelled, but has not ended yet"
                results[ending.attempt.member] = Result("unsure", ending.row.slurm_ref, message)
        return results

    def _look_again(self) -> "Queue":
        return Queue(self._site, self._plan)

    def _is_due(self, ending: Ending) -> bool:
        """A twin that has started since, and is back in the queue, may hold a claim by now."""
        if not (ending.row and self._holds(ending.row, ending.only_if_queued)):
            return False
        return bool(ending.stop) or self._live[ending.row.slurm_ref, ending.row.workdir].restarts == ending.row.restarts

    def _holds(self, row: Row, only_if_queued: bool) -> bool:
        now = self._live.get((row.slurm_ref, row.workdir))
        return now is not None and now.state != "COMPLETING" and (not only_if_queued or phase(now.state) == "queued")

    @cached_property
    def _live(self) -> dict[tuple[str, str], Row]:
        rows = with_queue(self._site, self._plan.survey, self._plan.ledger).rows
        return {(row.slurm_ref, row.workdir): row for row in rows if is_alive(row)}


def single_out(site: Site, actions: Sequence[Submit | Update], current: Mapping[Member, Attempt]) -> None:
    """Comes before the dependencies that need it, as no later pass could tell that it was left undone."""
    if tasks := updates.single_out(actions, current):
        site.scheduler.update(tasks)  # A refusal means that the task has ended.
