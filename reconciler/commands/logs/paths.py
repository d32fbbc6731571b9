"""Finds attempts' logs."""

import posixpath
from collections.abc import Sequence

from reconciler.engine.ports import SiteReader
from reconciler.model.attempt import Attempt
from reconciler.model.layout import work_folder
from reconciler.model.observation import Record, Restart, Survey
from reconciler.slurm import filenames

_END = 4096
"""Bytes."""


def log_paths(site: SiteReader, survey: Survey, attempts: Sequence[Attempt], stderr: bool) -> list[str]:
    """Where a job has one log for both streams, `stderr` gives that."""
    patterns = [(stderr and attempt.stderr) or attempt.stdout for attempt in attempts]
    pairs = list(zip(patterns, attempts, strict=True))
    tickets = [each.ticket for pattern, each in pairs if filenames.needs_record(pattern, each) or _failed_in_pack(each)]
    records = site.storage.records(survey.layout, tickets) if tickets else {}
    paths = []
    for pattern, attempt in pairs:
        starts = records.get(attempt.ticket, Record()).restarts
        if _failed_in_pack(attempt) and not starts:  # Only its pack can say why.
            paths.append(survey.layout.pack_log(attempt.token, str(attempt.slurm_slot)))
        else:
            name = filenames.expand(pattern, attempt, survey.user, starts[-1] if starts else Restart())
            paths.append(posixpath.join(work_folder(attempt), name))
    return paths


def _failed_in_pack(attempt: Attempt) -> bool:
    return bool(attempt.pack_size) and attempt.outcome == "failed"


def ends_of_stderr(site: SiteReader, survey: Survey, attempts: Sequence[Attempt]) -> list[str]:
    """They are fetched to be shown and never stored, as a job may print anything."""
    tails = site.storage.tails(log_paths(site, survey, attempts, stderr=True), size=_END)
    # The first line of a long one is cut, perhaps inside a secret.
    return [tail.partition("\n")[2] or tail if len(tail.encode()) >= _END else tail for tail in tails]
