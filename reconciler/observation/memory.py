"""Finds the jobs that Slurm's `OverMemoryKill` ended. It kills the wrapper too, and says why only in the job's log."""

import posixpath
import re
from collections.abc import Iterable, Mapping

from reconciler.model.attempt import Attempt, Ticket
from reconciler.model.layout import work_folder
from reconciler.model.observation import Record, Survey
from reconciler.observation.rows import Rows
from reconciler.slurm import filenames

_KILLED = 128 + 9
_SLURM_SAYS = re.compile(r"StepId=\S+ exceeded (virtual )?memory limit|Exceeded job memory limit")


def suspects(attempts: Iterable[Attempt], records: Mapping[Ticket, Record], survey: Survey) -> list[Attempt]:
    """Those that were killed with no word from their wrapper."""
    silent = [
        attempt
        for attempt in attempts
        if (restarts := records.get(attempt.ticket, Record()).restarts) and not restarts[-1].verdict
    ]
    queue = Rows(survey.rows if silent else (), survey)
    return [each for each in silent if any((row.state, row.exit_code) == ("FAILED", _KILLED) for row in queue.of(each))]


def log_of(attempt: Attempt, record: Record, survey: Survey) -> str:
    if attempt.pack_size:
        return survey.layout.pack_log(attempt.token, str(attempt.slurm_slot))
    name = filenames.expand(attempt.stderr or attempt.stdout, attempt, survey.user, record.restarts[-1])
    return posixpath.join(work_folder(attempt), name)


def explained(record: Record, last_words: str) -> Record:
    if not _SLURM_SAYS.search(last_words):
        return record
    return record._replace(restarts=(*record.restarts[:-1], record.restarts[-1]._replace(verdict="oom")))
