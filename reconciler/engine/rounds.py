"""Makes a pass again, on just the clusters where another pass got in its way or Slurm declined an update."""

import random
import time
from collections.abc import Mapping
from dataclasses import replace

from reconciler.engine.journal import Busy, Overtaken
from reconciler.engine.passes import run_pass
from reconciler.engine.ports import Progress, Secrets, Site, Source
from reconciler.errors import ReconcilerError
from reconciler.model.plan import Report
from reconciler.model.request import Request

PATIENCE = 30
"""Seconds for which a pass gives way to others before it gives up."""


def see_through(
    source: Source, sites: Mapping[str, Site], request: Request, secrets: Secrets, progress: Progress
) -> Report:
    """All the rounds as one report. A project with one cluster raises that cluster's failure."""
    deadline = time.monotonic() + PATIENCE
    # A job that cannot be updated is replaced straight away, unless that is more than was agreed to.
    may_replace = not (request.approval or request.unsettled)
    whole = latest = run_pass(source, sites, request, secrets, progress)
    while True:
        overtaken = {name: error for name, error in latest.failures.items() if isinstance(error, Overtaken)}
        cut_short = [error.done for error in overtaken.values() if error.done]
        whole = whole.followed_by(Report(cut_short, overtaken, was_taken_over=bool(cut_short)))
        declined = [each.plan.cluster for each in latest.executions if may_replace and each.was_declined]
        may_replace &= not declined
        if not (again := [*declined, *(overtaken if time.monotonic() < deadline else ())]):
            break
        if overtaken:
            time.sleep(random.uniform(0.2, 0.8))
        request = _rest_of(request, again, whole, latest)
        try:
            latest = run_pass(source, sites, request, secrets, progress)
        except ReconcilerError as error:
            if all(each.plan.cluster in again for each in whole.executions):
                raise
            latest = Report([], dict.fromkeys(again, error))  # What was done on the others must still be told.
        whole = whole.followed_by(latest)
    if len(sites) == 1 and whole.failures:
        raise next(iter(whole.failures.values()))
    return whole


def _rest_of(request: Request, clusters: list[str], whole: Report, latest: Report) -> Request:
    approval = request.approval
    if approval and (latest.executions or not any(isinstance(error, Busy) for error in latest.failures.values())):
        approval = replace(approval, begun=True)
    overrides = request.overrides
    if overrides.allow_rollback:  # The pass that got in may have applied a commit that the user has not seen.
        overrides = replace(overrides, allow_rollback=False, allow_rollback_from=whole.applied)
    return replace(
        request,
        selection=replace(request.selection, clusters=tuple(clusters)),
        overrides=overrides,
        approval=approval,
        on_record=frozenset(each.plan.cluster for each in whole.executions),
    )
