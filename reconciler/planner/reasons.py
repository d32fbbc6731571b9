"""The words for why a pass acts, and for how an attempt ended."""

from collections.abc import Callable, Mapping

from reconciler.model.ledger import Attempt
from reconciler.planner import retries
from reconciler.planner.decisions import Decision

_ENDS: Mapping[str, str] = {
    "preempted": "preempted",
    "node_fail": "its node failed",
    "timeout": "timed out",
    "oom": "out of memory",
    "failed": "failed",
    "cancelled": "cancelled",
    "succeeded": "ended",
}


def why(decision: Decision) -> str:
    """The reason that the decision's rule gives."""
    reason, attempt = decision.rule.reason, decision.situation.history.current
    if not reason.startswith("{"):
        return reason
    return WORDS[reason.strip("{}")](decision, attempt) if attempt else "new"


def how_it_ended(attempt: Attempt) -> str:
    if attempt.stop == "cancelled":
        return "cancelled with `reconciler cancel`"
    if attempt.outcome == "unknown":
        return attempt.detail
    words = _ENDS[attempt.outcome or "cancelled"]
    if attempt.outcome == "cancelled":
        return f"{words} {attempt.detail or 'by someone else'}"
    if attempt.outcome == "failed" and attempt.exit_code:
        words += f" with exit code {attempt.exit_code}"
    return f"{words} ({attempt.detail})" if attempt.detail else words


def retry(decision: Decision, attempt: Attempt) -> str:
    handling, ending = decision.situation.job.handling, how_it_ended(attempt)
    if retries.is_restart(handling, attempt):
        return f"{ending}; a service comes back"
    used, budget = retries.spent(attempt)[attempt.outcome], retries.budget(handling, attempt)
    return f"{ending}; retry {used}" if budget is None else f"{ending}; retry {used} of {budget}"


def _arrival(decision: Decision, attempt: Attempt) -> str:
    if attempt.stop == "withdrawn":
        return "its last attempt left the queue unstarted"
    return "declared again" if attempt.stop == "removed" else "replaces the last"


def _edit(decision: Decision, attempt: Attempt) -> str:
    job = decision.situation.job
    if attempt.revision != job.work.revision:
        return "revision changed"
    return "work changed" if attempt.fingerprint != job.fingerprint else "a job that it needs changed"


def _again(decision: Decision, attempt: Attempt) -> str:
    outdated = decision.situation.outdates(decision.attempt or attempt)
    return "the latest version was asked for" if outdated else "run again on request"


def _retried(decision: Decision, attempt: Attempt) -> str:
    if decision.facts.files_edited:
        return "retried on request, with its old files (--latest takes the new ones)"
    return "retried on request"


WORDS: Mapping[str, Callable[[Decision, Attempt], str]] = {
    "arrival": _arrival,
    "edit": _edit,
    "again": _again,
    "retried": _retried,
    "retry": retry,
}
