"""How often, and how soon, an attempt that ended is followed by another."""

from collections import Counter
from collections.abc import Mapping
from typing import cast

from reconciler.model.attempt import Attempt
from reconciler.model.job import Cause, Handling

INTERRUPTIONS = "preempted", "node_fail", "timeout", "stalled", "transient", "bad_node", "displaced"
"""The ends that say nothing against the work itself."""
_CAUSES: Mapping[str, Cause] = {"retry": "transient", "oom": "oom"}
QUICK = 60
"""A run of fewer seconds is a quick end."""
FIRST_PAUSE = 5
LONGEST_PAUSE = 600


def allow(handling: Handling, attempt: Attempt) -> bool:
    if attempt.stop or attempt.is_open or is_final(handling, attempt):
        return False
    if is_restart(handling, attempt):
        return True
    if attempt.has_succeeded or attempt.futile:
        return False
    limit = budget(handling, attempt)
    return limit is None or spent(attempt)[attempt.outcome] <= limit


def is_final(handling: Handling, attempt: Attempt) -> bool:
    """Whether `exit_codes` says that no retry would help."""
    return attempt.outcome == "failed" and handling.exit_codes.get(attempt.exit_code or 0) == "fail"


def reinterpreted(handling: Handling, attempt: Attempt) -> Attempt:
    """The wrapper does this too, but REST alone cannot read its record, and `exit_codes` may be newer than it."""
    cause = _CAUSES.get(handling.exit_codes.get(attempt.exit_code or 0, ""))
    if attempt.outcome != "failed" or not cause:
        return attempt
    return attempt._replace(
        outcome=cause, runs=(*attempt.runs[:-1], *(run._replace(cause=cause) for run in attempt.runs[-1:]))
    )


def is_restart(handling: Handling, attempt: Attempt) -> bool:
    """A service comes back after any end but a cancellation, and spends no retry."""
    return handling.service and attempt.outcome != "cancelled"


def budget(handling: Handling, attempt: Attempt) -> int | None:
    """For the cause of the attempt's end. None is no limit."""
    return handling.retries[cast(Cause, attempt.outcome)]


def spent(attempt: Attempt) -> Counter[str]:
    """The retries used once this attempt, if it has ended, is followed by another."""
    own: list[str] = [attempt.outcome] if attempt.outcome else []
    return Counter(attempt.spent) + Counter(attempt.requeues) + Counter(own)


def streak(attempt: Attempt) -> int:
    """Quick ends in a row, up to and including this one. A preemption is not the job's doing, and is no such end."""
    if attempt.outcome in ("", "displaced"):
        return attempt.streak
    seconds = sum(max(run.ended - run.started, 0) for run in attempt.runs)
    return attempt.streak + 1 if seconds < QUICK and attempt.outcome != "preempted" else 0


def due_at(attempt: Attempt) -> int:
    """When the back-off after this attempt is over. It begins with the second quick end, and doubles."""
    doublings = streak(attempt) - 2
    if doublings < 0:
        return attempt.ended
    return attempt.ended + min(FIRST_PAUSE << min(doublings, 10), LONGEST_PAUSE)
