"""The words for why a pass acts, and for how an attempt ended."""

from collections.abc import Callable, Mapping

from reconciler.model.attempt import Attempt
from reconciler.model.schedule import occurrence_text
from reconciler.planner import inputs, retries
from reconciler.planner.decisions import Decision
from reconciler.planner.flaws import FORCED
from reconciler.planner.rules import MENDED
from reconciler.slurm.exits import signal_of, without_echo
from reconciler.slurm.pending import explain_full_queue

_ENDS: Mapping[str, str] = {
    "preempted": "preempted",
    "node_fail": "its node failed",
    "timeout": "timed out",
    "oom": "out of memory",
    "failed": "failed",
    "cancelled": "cancelled",
    "stalled": "stalled",
    "transient": "failed",
    "bad_node": "failed its node check",
    "displaced": "its pack ended before it did",
    "succeeded": "ended",
}


def why(decision: Decision) -> str:
    """The reason that the decision's rule gives."""
    reason, attempt = decision.rule.reason, decision.situation.history.current
    if attempt and reason == MENDED:
        return reason + decision.situation.edited_files(attempt)
    if not reason.startswith("{"):
        return reason
    if attempt is None:
        return f"new: {_occurrence(decision, attempt)}" if decision.situation.job.scheduled else "new"
    return WORDS[reason.strip("{}")](decision, attempt)


def how_it_ended(attempt: Attempt) -> str:
    if attempt.stop == "cancelled":
        return "cancelled with `reconciler cancel`"
    if attempt.outcome == "unknown":
        return attempt.detail
    if attempt.futile:
        return "stopped, since three restarts in a row saved nothing in `checkpoint.path`"
    words = _ENDS[attempt.outcome or "cancelled"]
    if attempt.outcome == "cancelled":
        return f"{words} {attempt.detail or 'by someone else'}"
    if attempt.outcome in ("failed", "transient") and attempt.exit_code:
        signal = signal_of(attempt.exit_code)
        words = f"killed by {signal}" if signal else f"{words} with exit code {attempt.exit_code}"
    if attempt.bad_nodes:
        words += f" on {attempt.bad_nodes}"
    detail = without_echo(attempt.detail)
    return f"{words} ({detail})" if detail else words


def setback(draft: Attempt) -> str:
    """Why an attempt on record is not with Slurm."""
    return explain_full_queue(draft.detail) if draft.setback == "limit" else draft.detail


def retry(decision: Decision, attempt: Attempt) -> str:
    handling, ending = decision.situation.job.handling, how_it_ended(attempt)
    if retries.is_restart(handling, attempt):
        return f"{ending}; a service comes back"
    if attempt.outcome == "displaced":
        return ending
    used, budget = retries.spent(attempt)[attempt.outcome], retries.budget(handling, attempt)
    return f"{ending}; retry {used}" if budget is None else f"{ending}; retry {used} of {budget}"


def growth(decision: Decision, attempt: Attempt) -> str:
    more = decision.situation.growth.more.items()
    return f"{how_it_ended(attempt)}; " + ", ".join(f"{key} grows to {value}" for key, value in more)


def _arrival(decision: Decision, attempt: Attempt) -> str:
    if attempt.stop == "withdrawn":
        return "its last attempt left the queue unstarted"
    return "declared again" if attempt.stop == "removed" else "replaces the last"


def _edit(decision: Decision, attempt: Attempt) -> str:
    """What follows a colon is particular to the member, so that a view can fold points by what comes before it."""
    situation, cause = decision.situation, decision.cause
    job = situation.job
    if decision.voided:
        return f"back at a version whose result no longer counts: {decision.voided}"
    if attempt.revision != job.work.revision:
        return "revision changed"
    if names := inputs.changed(job, attempt):
        return "an input changed: " + ", ".join(f"{name} ({inputs.path_in(job.stamps[name])})" for name in names)
    if attempt.fingerprint != job.fingerprint:
        return f"work changed{situation.edited(attempt)}"
    since = f", since {cause.root}" if cause.root not in cause.changes else ""
    return f"a job that it needs changed: {cause.changes}{since}" if cause.changes else "a job that it needs changed"


def _loss(decision: Decision, attempt: Attempt) -> str:
    flaw = decision.situation.history.flaw(attempt)
    return f"its result is lost: {flaw.reason}" if flaw else "its result is lost"


def _again(decision: Decision, attempt: Attempt) -> str:
    is_outdated = decision.facts.edited or decision.facts.files_edited or decision.order != "retry-force"
    return "the latest version was asked for" if is_outdated else FORCED


def _occurrence(decision: Decision, attempt: Attempt | None) -> str:
    return f"its run of {occurrence_text(decision.situation.job.scheduled)}"


def _retried(decision: Decision, attempt: Attempt) -> str:
    if decision.facts.files_edited:
        return "retried on request, with its old files (--latest takes the new ones)"
    return "retried on request"


WORDS: Mapping[str, Callable[[Decision, Attempt], str]] = {
    "arrival": _arrival,
    "edit": _edit,
    "loss": _loss,
    "occurrence": _occurrence,
    "again": _again,
    "retried": _retried,
    "retry": retry,
    "growth": growth,
}
