"""Passes until every selected job has ended."""

import time
from collections.abc import Callable

from reconciler.engine.passes import Report
from reconciler.errors import Temporary
from reconciler.model.plan import Execution, Status
from reconciler.model.request import Selection
from reconciler.slurm.states import NEVER_SATISFIED

LONGEST_PAUSE = 30.0


def wait(
    one_pass: Callable[[], Report],
    selection: Selection,
    interval: float | None,
    timeout: float | None,
    on_report: Callable[[Report], None] = lambda report: None,
    on_trouble: Callable[[Temporary], None] = lambda trouble: None,
) -> Report:
    """Returns the last pass's report. A cluster that answered once is waited for when it stops answering.

    Without an `interval`, pauses start short and grow, so that a quick job is quickly done and a long one costs little.
    """
    started = time.monotonic()
    answered = False
    while True:
        try:
            report = one_pass()
        except Temporary as trouble:
            if not answered:
                raise
            on_trouble(trouble)
        else:
            answered = True
            on_report(report)
            lasting = any(not isinstance(error, Temporary) for error in report.failures.values())
            if lasting or not (report.failures or any(_goes_on(each, selection) for each in report.executions)):
                return report
        elapsed = time.monotonic() - started
        if timeout is not None and elapsed >= timeout:
            raise Temporary(f"Not every job has ended after {timeout:g} s.", "They go on. Run this again to wait more.")
        pause = interval or min(1 + elapsed / 10, LONGEST_PAUSE)
        time.sleep(pause if timeout is None else min(pause, timeout - elapsed))


def _goes_on(execution: Execution, selection: Selection) -> bool:
    if any(result.status not in ("rejected", "deferred") for result in execution.results.values()):
        return True
    return any(
        _is_unfinished(status)
        for status in execution.plan.statuses
        if status.job and selection.holds_job(status.job) and status.member not in execution.results
    )


def _is_unfinished(status: Status) -> bool:
    assert status.job
    if status.state == "queued":
        return not (status.row and status.row.reason == NEVER_SATISFIED)
    if status.state == "running":
        return not status.job.handling.service
    return status.state in ("retrying", "waiting") and not status.stuck
