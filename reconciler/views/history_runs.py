"""The runs of one attempt, pieced together from the ledger, the queue, the wrapper's record and accounting."""

from collections.abc import Iterator, Sequence

from reconciler.model.attempt import Attempt, Run
from reconciler.model.observation import Record, Restart, Row
from reconciler.slurm.states import OUTCOMES, phase

_VAGUE = ("requeued", "terminated")
"""What a wrapper says of a run that Slurm ended without telling it why."""


def runs_of(attempt: Attempt, row: Row | None, record: Record) -> tuple[Run, ...]:
    """The ledger has the runs only once the attempt has ended. One that goes on has the cause `running`."""
    if attempt.outcome or row is None:
        return attempt.runs
    restarts = list(record.restarts)
    if phase(row.state) != "running" or not row.started:
        return tuple(map(Restart.as_past_run, restarts))
    if restarts and restarts[-1].started < row.started and len(restarts) <= row.restarts:
        return (
            *map(Restart.as_past_run, restarts),
            Run(row.started, 0, row.nodes, "running"),
        )  # Its start is not on record yet.
    if restarts and restarts[-1].verdict and row.state == "COMPLETING":
        return tuple(map(Restart.as_past_run, restarts))
    return (*map(Restart.as_past_run, restarts[:-1]), Run(row.started, 0, row.nodes, "running"))


def end_of(run: Run) -> int | None:
    """None if nothing says when it ended. For an `unknown` run, the ledger may have only when a pass noticed."""
    return None if run.cause == "unknown" else run.ended or None


def is_vague(run: Run) -> bool:
    return run.cause in _VAGUE


def explained(runs: Sequence[Run], accounting: Sequence[Row]) -> Iterator[Run]:
    """Accounting keeps a row for each start, which tells a preemption from a node's failure or a requeue by hand."""
    for run in runs:
        yield _explain(run, accounting) if is_vague(run) else run


def _explain(run: Run, accounting: Sequence[Row]) -> Run:
    earlier = [row for row in accounting if 0 < row.started <= run.started]
    row = max(earlier, key=lambda row: row.started, default=None)
    if row and row.ended >= run.started:
        return run._replace(ended=run.ended or row.ended, cause=OUTCOMES.get(row.state, run.cause))
    return run._replace(cause="requeued")
