"""What may be claimed of runs that were cut short. Only a save that was seen keeps any of their work."""

from collections.abc import Iterable, Mapping, Sequence

from reconciler.model.attempt import Run

_NOT_LOST = "succeeded", "running", "unknown"
_ASKED_TO_SAVE = "timeout", "preempted", "requeued"
_RESUMED = *_ASKED_TO_SAVE, "stalled", "node_fail", "transient", "oom"

_ENDING = 30
"""Seconds between a save on request and the end of its run, for which no work is counted as lost."""


def lost_seconds(cause: str, started: int, seconds: int, saved: int | None) -> int:
    if cause in _NOT_LOST:
        return 0
    if saved is None or cause not in _RESUMED:
        return seconds
    lost = min(max(started + seconds - saved, 0), seconds)
    return 0 if cause in _ASKED_TO_SAVE and lost <= _ENDING else lost


def last_restart_was_unsaved(attempts: Iterable[tuple[Sequence[Run], Mapping[str, int]]]) -> bool:
    """Of the runs of one version and their saves, oldest first."""
    cut_short = [
        str(position) in saves for runs, saves in attempts for position, run in enumerate(runs) if run.cause in _RESUMED
    ]
    return cut_short[-1:] == [False]
