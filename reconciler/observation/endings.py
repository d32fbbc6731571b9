"""How an attempt ended, by its own record and by what Slurm says of its job."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import cast

from reconciler.model.attempt import Attempt, Outcome, Run, Stop
from reconciler.model.job import DEFAULT_RETRIES
from reconciler.model.observation import Record, Restart, Row
from reconciler.model.verdict import ExitCode
from reconciler.slurm.states import NOT_LAUNCHED, OUTCOMES, explain_failure, is_alive

_NO_EVIDENCE = "Slurm has forgotten it, and nothing says how it ended"

_VERDICTS: Mapping[int | None, Outcome] = {
    ExitCode.TIMED_OUT: "timeout",
    ExitCode.PREEMPTED: "preempted",
    ExitCode.ALREADY_DONE: "succeeded",
    ExitCode.NOT_MINE: "unknown",
}
_CHECKS: Mapping[int | None, Outcome] = {ExitCode.STALLED: "stalled", ExitCode.BAD_NODE: "bad_node"}

_UNKNOWN_TO_SLURM = "oom", "stalled", "transient", "bad_node"
"""The verdicts of a job that, to Slurm, has only failed. It says `oom` of the step alone."""


def with_end(
    attempt: Attempt, row: Row | None, account: Sequence[Row], record: Record, struck_out: bool, now: int
) -> Attempt:
    """`struck_out` says that its array is in the queue, without it."""
    last = record.restarts[-1] if record.restarts else Restart()
    if last.verdict == "early":  # It stepped aside for the retry of a job that it needs, and so was never begun.
        runs = tuple(runs_of(record, row, "cancelled", last.ended))[:-1]
        return attempt._replace(outcome="cancelled", stop=attempt.stop or "withdrawn", ended=last.ended, runs=runs)
    row = row or _final(account, last)
    if attempt.unrecorded and row and (row.state, row.exit_code) == ("FAILED", ExitCode.STEPPED_ASIDE):
        return attempt._replace(outcome="cancelled", stop=attempt.stop or "withdrawn", ended=row.ended or now)
    last = _unjudged(last, row)
    outcome = _adopted_outcome(row) if attempt.adopted else _outcome(row, last, attempt.checked)
    if outcome == "unknown" and (attempt.stop or (struck_out and not record.claimant)):
        outcome = "cancelled"  # A task that is cancelled while its array is queued leaves no row of its own.
    if outcome == "unknown" == attempt.outcome:
        return attempt
    ended = (row.ended if row else 0) or last.ended or now
    runs = tuple(runs_of(record, row, outcome, ended))
    did_work = bool(runs) and outcome != "bad_node"
    return attempt._replace(
        outcome=outcome,
        stop=_stop(attempt, outcome, last),
        exit_code=last.exit_code if last.exit_code is not None else _exit_code(row) if did_work else None,
        detail=_detail(attempt, outcome, row, last),
        ended=ended,
        runs=runs,
        left=dict(last.left),
        untouched=last.untouched,
        bad_nodes=last.bad_nodes if outcome == "bad_node" else "",
        saves=record.saves,
        futile=last.futile,
        requeues=dict(Counter(each.verdict for each in record.restarts[:-1] if each.requeued_itself)),
    )


def _stop(attempt: Attempt, outcome: Outcome, last: Restart) -> Stop:
    if outcome == "succeeded" or (attempt.stop == "withdrawn" and _ran_on(outcome, last)):
        return ""
    if outcome == "cancelled" and attempt.slurm_id in attempt.cancelled_twins.split():
        return attempt.stop or "withdrawn"  # It won the claim just as we cancelled it, so it must be sent again.
    return attempt.stop


def _ran_on(outcome: Outcome, last: Restart) -> bool:
    """Whether a withdrawal came too late, so that the attempt ended in its own way."""
    return outcome != "cancelled" and bool(last.verdict)


def _unjudged(last: Restart, row: Row | None) -> Restart:
    """A job can be killed while it waits for Slurm's answer. Work that had ended well before that was not cut short."""
    if last.verdict or not (last.exited and row and row.ended > last.exited + 2):
        return last
    return last._replace(verdict="succeeded") if last.exit_code == 0 and not last.missing else last


def _final(account: Sequence[Row], last: Restart) -> Row | None:
    """Accounting lags: its last row may be about an earlier start, or show as final a run that was requeued."""
    if not account or is_alive(account[-1]):
        return None
    row = account[-1]
    was_requeued = last.requeued_itself or last.verdict == "requeued"
    # The times alone do not tell: work can start after its job's end, while the signal is on its way.
    is_earlier = row.ended < last.started and len(account) <= last.number
    if row.state in ("PREEMPTED", "NODE_FAIL", "TIMEOUT") and (is_earlier or was_requeued):
        return None
    return row


def _adopted_outcome(row: Row | None) -> Outcome:
    """It ran without our wrapper, so its exit code is the work's own, and carries no verdict."""
    said = OUTCOMES[row.state] if row else "unknown"
    return "preempted" if row and row.preempted and said in ("succeeded", "failed") else said


def _outcome(row: Row | None, last: Restart, checked: bool) -> Outcome:
    said = OUTCOMES[row.state] if row else "unknown"
    # Work that finished stays finished, whatever befell its job in the moment between its record and its exit.
    if last.verdict == "succeeded" and said != "oom" and (last.asked_slurm or not (row and row.preempted)):
        return "succeeded"
    if row is None:
        known = last.verdict in DEFAULT_RETRIES and not last.requeued_itself
        return cast(Outcome, last.verdict) if known else "unknown"
    if said in ("succeeded", "failed"):
        if said == "failed" and row.exit_code in _VERDICTS:
            return _VERDICTS[row.exit_code]
        if row.preempted or last.verdict == "preempted":
            return "preempted"
        if last.verdict in _UNKNOWN_TO_SLURM:
            return cast(Outcome, last.verdict)
        if checked and row.exit_code in _CHECKS:
            return _CHECKS[row.exit_code]
    return said


def _exit_code(row: Row | None) -> int | None:
    """Slurm gives a job that it could not launch the signal 53, which no process got."""
    return None if row is None or row.exit_code == NOT_LAUNCHED else row.exit_code


def _detail(attempt: Attempt, outcome: Outcome, row: Row | None, last: Restart) -> str:
    if outcome == "unknown":
        return "another job with its token holds the claim" if row else _NO_EVIDENCE
    if outcome != "failed":
        return ""
    if last.missing:
        return f"missing output: {last.missing}"
    if row and row.exit_code == ExitCode.OUTPUT_MISSING and not attempt.adopted:
        return "an output is missing"
    return explain_failure(row) if row else ""


def runs_of(record: Record, row: Row | None, outcome: Outcome, ended: int) -> Iterator[Run]:
    yield from map(Restart.as_past_run, record.restarts[:-1])
    if record.restarts:
        last = record.restarts[-1]
        yield Run(last.started, last.ended or ended, last.nodes, outcome)
    elif row and row.nodes:
        yield Run(row.started, ended, row.nodes, outcome)
