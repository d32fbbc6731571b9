"""What the wrapper is told about a job's `watchdog`. See watchdog.sh."""

from reconciler.model.job import Job
from reconciler.model.layout import Layout, declared_path
from reconciler.model.ledger import Attempt
from reconciler.script import programs


def for_wrapper(job: Job, attempt: Attempt, layout: Layout) -> list[str]:
    """The program that the wrapper is to source, and its arguments."""
    if not (watchdog := job.handling.watchdog):
        return []
    file = declared_path(watchdog.file, attempt, layout) if watchdog.file else ""
    settings = [str(watchdog.silence), str(watchdog.first), watchdog.progress, file]
    return [programs.path("watchdog", layout), *settings, programs.path("watched_task", layout)]
