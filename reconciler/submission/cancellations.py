"""The jobs to end, gathered into as few requests to Slurm as will do."""

from collections import defaultdict
from collections.abc import Iterable

from reconciler.model.actions import Ending
from reconciler.model.observation import Row
from reconciler.model.submission import Target


def targets(endings: Iterable[Ending]) -> list[Target]:
    """Dependents come first: cancelling a job could release one that waits for any end of it."""
    jobs: dict[tuple[int, str], list[Row]] = defaultdict(list)
    for row in filter(None, (ending.row for ending in endings)):
        jobs[int(row.slurm_id), row.peer].append(row)
    return [Target.of(jobs[job]) for job in sorted(jobs, reverse=True)]
