"""Finds attempts' logs."""

import posixpath
from collections.abc import Sequence

from reconciler.engine.ports import SiteReader
from reconciler.model.layout import work_folder
from reconciler.model.ledger import Attempt
from reconciler.model.observation import Record, Restart, Survey
from reconciler.slurm import filenames

_END = 4096
"""Bytes."""


def log_paths(site: SiteReader, survey: Survey, attempts: Sequence[Attempt], stderr: bool) -> list[str]:
    """Where a job has one log for both streams, `stderr` gives that."""
    patterns = [(stderr and attempt.stderr) or attempt.stdout for attempt in attempts]
    pairs = list(zip(patterns, attempts, strict=True))
    tickets = [attempt.ticket for pattern, attempt in pairs if filenames.needs_record(pattern, attempt)]
    records = site.storage.records(survey.layout, tickets) if tickets else {}
    paths = []
    for pattern, attempt in pairs:
        starts = records.get(attempt.ticket, Record()).restarts or (Restart(),)
        paths.append(posixpath.join(work_folder(attempt), filenames.expand(pattern, attempt, survey.user, starts[-1])))
    return paths


def ends_of_stderr(site: SiteReader, survey: Survey, attempts: Sequence[Attempt]) -> list[str]:
    """They are fetched to be shown and never stored, as a job may print anything."""
    tails = site.storage.tails(log_paths(site, survey, attempts, stderr=True), size=_END)
    # The first line of a long one is cut, perhaps inside a secret.
    return [tail.partition("\n")[2] or tail if len(tail.encode()) >= _END else tail for tail in tails]
