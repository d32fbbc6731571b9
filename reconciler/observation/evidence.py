"""Brings the ledger up to date with what was observed: which Slurm job does each attempt, and how it ended."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain
from typing import cast

from reconciler.model.job import DEFAULT_RETRIES
from reconciler.model.ledger import Attempt, Ledger, Outcome, Run, Ticket
from reconciler.model.observation import Evidence, Record, Restart, Row, Survey
from reconciler.model.verdict import ExitCode
from reconciler.observation import packs
from reconciler.slurm.states import NOT_LAUNCHED, OUTCOMES, explain_failure, is_alive, phase, signature

_LAG = 300
"""Seconds for which accounting is asked who cancelled a job."""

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


class Rows:
    """Rows, found by the attempt that they belong to. A stranger's are never found, whatever their id or name."""

    def __init__(self, rows: Iterable[Row], survey: Survey) -> None:
        find_token = cache(survey.layout.token_pattern().search)  # The tasks of an array share their folder.
        self.ours: dict[Ticket, list[Row]] = {}
        self.others: dict[tuple[str, int | None], list[Row]] = {}
        for row in rows:
            if found := find_token(row.workdir):
                self.ours.setdefault((found[1], row.slot), []).append(row)
            else:
                self.others.setdefault((row.slurm_id, row.slot), []).append(row)

    @cached_property
    def arrays(self) -> set[tuple[str, str]]:
        return {(token, row.slurm_id) for (token, _), some in self.ours.items() for row in some}

    def of(self, attempt: Attempt) -> Sequence[Row]:
        if attempt.adopted:
            return [row for row in self._with_id((attempt.slurm_id, attempt.slot)) if row.name == attempt.adopted]
        rows = self.ours.get(attempt.carrier, ())
        return [row for row in rows if row.slurm_id == attempt.slurm_id or not _is_refusal(row)]

    def _with_id(self, key: tuple[str, int | None]) -> Sequence[Row]:
        """Also among rows with a token, as a job of a ledger that was given up can be adopted."""
        return self.others.get(key) or self._tokened.get(key, ())

    @cached_property
    def _tokened(self) -> dict[tuple[str, int | None], list[Row]]:
        by_id: dict[tuple[str, int | None], list[Row]] = {}
        for row in chain.from_iterable(self.ours.values()):
            by_id.setdefault((row.slurm_id, row.slot), []).append(row)
        return by_id


@dataclass(frozen=True, slots=True)
class Findings:
    ledger: Ledger
    survey: Survey
    rows: Mapping[Ticket, Row]
    """Of the Slurm job that does each attempt, while the controller knows it."""
    twins: Mapping[Ticket, Sequence[Row]]
    """Other queued jobs with an attempt's token, and queued packs that have no point left."""
    strangers: Sequence[Row]
    """The user's live jobs that are not in the ledger."""


def in_doubt(ledger: Ledger, survey: Survey) -> tuple[list[Attempt], list[Attempt]]:
    """The attempts whose records must be read, and those that accounting must be asked about."""
    queue = Rows(survey.rows, survey)
    records, accounts = [], []
    for attempt in ledger:
        rows = queue.of(attempt)
        has_moved = attempt.pack_size and packs.may_have_moved(attempt, rows)
        if not attempt.is_open:
            if has_moved or _ran_again(attempt, rows):
                records.append(attempt)
            elif _lacks_canceller(attempt) and survey.now - attempt.ended < _LAG:
                accounts.append(attempt)
        elif has_moved or not _is_alive_alone(attempt, rows):
            records.append(attempt)
            if not attempt.stop and (not rows or any(row.state == "CANCELLED" for row in rows)):
                accounts.append(attempt)
    return records, accounts


def worth_asking(attempts: Iterable[Attempt], records: Mapping[Ticket, Record]) -> list[Attempt]:
    """The attempts that have an id to ask accounting about, which is the claimant's if there is one."""
    claimed = (
        each._replace(slurm_id=records.get(each.ticket, Record()).claimant or each.slurm_id) for each in attempts
    )
    return [attempt for attempt in claimed if attempt.slurm_id]


def settle(ledger: Ledger, survey: Survey, evidence: Evidence) -> Findings:
    queue, accounting = Rows(survey.rows, survey), Rows(evidence.accounting, survey)
    owners: dict[Ticket, Row] = {}
    twins: dict[Ticket, list[Row]] = {}
    changed, begun = [], packs.begun(ledger, evidence.records)
    for history in ledger.attempts.values():
        for before in history:
            rows = queue.of(before)
            if not (rows or before.is_open or _lacks_canceller(before)):
                continue
            if (
                before.seen
                and not (before.outcome or before.stop or before.pack_size)
                and _is_alive_alone(before, rows)
            ):
                owners[before.ticket] = rows[0]  # There is nothing to learn of it, as of most in a large sweep.
                continue
            record, newest = evidence.records.get(before.ticket, Record()), before is history[-1]
            attempt, row = _follow_claim(before, rows, record)
            if others := rows if attempt.pack_size else [each for each in rows if each is not row]:
                twins[attempt.ticket] = [twin for twin in others if phase(twin.state) == "queued"]
            account = [each for each in accounting.of(attempt) if each.slurm_id == attempt.slurm_id]
            if attempt.pack_size:
                attempt, row, account = _in_pack(
                    attempt, row, account, evidence, attempt.carrier in begun, newest, survey.now
                )
            if row:
                owners[attempt.ticket] = row
            if row and is_alive(row):
                attempt = _alive(attempt, row, newest)
            elif (attempt.is_open and (attempt.slurm_id or attempt.stop)) or (
                newest and row and _ran_again(attempt, rows)
            ):
                struck_out = attempt.slot is not None and (attempt.token, attempt.slurm_id) in queue.arrays
                attempt = _ended(attempt, row, account, record, struck_out, survey.now)
            if _lacks_canceller(attempt) and account and account[-1].cancelled_by:
                attempt = attempt._replace(detail=f"by {account[-1].cancelled_by}")
            if attempt is not before:
                changed.append(attempt)
    known = {attempt.carrier for attempt in ledger if attempt.pack_size}
    twins = packs.unused(twins, owners.values()) if known else twins
    orphans = (rows for key, rows in queue.ours.items() if not (key in owners or key in twins or key in known))
    unlisted = [row for rows in chain(queue.others.values(), orphans) for row in rows if is_alive(row)]
    adopted = {(row.slurm_id, row.slot) for row in owners.values()} if unlisted else set()
    strangers = [row for row in unlisted if (row.slurm_id, row.slot) not in adopted]
    return Findings(ledger.put(changed), survey, owners, twins, strangers)


def _in_pack(
    attempt: Attempt, row: Row | None, account: list[Row], evidence: Evidence, has_begun: bool, newest: bool, now: int
) -> tuple[Attempt, Row | None, list[Row]]:
    """Given the pack's row and account, gives those of the point."""
    record = evidence.records.get(attempt.ticket, Record())
    if newest and row and (packs.is_revived(attempt, [row]) or _ran_again(attempt, [row])):
        attempt = attempt._replace(outcome="", exit_code=None, detail="", ended=0)
    if not attempt.is_open:
        return attempt, None, account
    seen = packs.view(row, account, record, evidence.dropped.get(attempt.ticket), has_begun)
    if seen.is_displaced and not attempt.stop:
        ended = row.ended if row else now
        attempt = attempt._replace(
            outcome="displaced", ended=ended, runs=tuple(_runs(record, None, "displaced", ended))
        )
    return attempt, seen.row, list(seen.account)


def _is_alive_alone(attempt: Attempt, rows: Sequence[Row]) -> bool:
    """Whether the job on record is alive, and has no twin."""
    return len(rows) == 1 and rows[0].slurm_id == attempt.slurm_id and is_alive(rows[0])


def _is_refusal(row: Row) -> bool:
    """Slurm keeps a failed record of a job that it refused for want of such a node, though it never queued it."""
    return row.state == "FAILED" and not row.nodes


def _follow_claim(attempt: Attempt, rows: Sequence[Row], record: Record) -> tuple[Attempt, Row | None]:
    """The claim decides between twins. Until there is one, every pass must pick the same job, or all get cancelled."""

    def likelihood(row: Row) -> tuple[bool, bool, bool, bool]:
        lost_the_claim = row.state == "FAILED" and row.exit_code == ExitCode.NOT_MINE
        worked = phase(row.state) != "queued" and bool(row.nodes)
        return not lost_the_claim, worked, is_alive(row), row.slurm_id == attempt.slurm_id

    slurm_id = record.claimant or attempt.slurm_id
    if rows and not record.claimant and (attempt.is_open or not attempt.slurm_id):
        slurm_id = rows[0].slurm_id if len(rows) == 1 else max(sorted(rows), key=likelihood).slurm_id
    row = next((row for row in rows if row.slurm_id == slurm_id), None)
    if slurm_id != attempt.slurm_id:
        peer = row.peer if row else attempt.peer
        attempt = attempt._replace(slurm_id=slurm_id, peer=peer, setback="", detail="", width=0)
    return attempt, row


def _alive(attempt: Attempt, row: Row, newest: bool) -> Attempt:
    # Someone may requeue a job that we saw end. If nothing has taken its place, it simply goes on.
    if attempt.outcome == "unknown" or (attempt.outcome not in ("", "succeeded") and newest and not attempt.stop):
        attempt = attempt._replace(outcome="", exit_code=None, detail="", ended=0)
    if attempt.stop == "withdrawn" and phase(row.state) == "running" and row.state != "COMPLETING":
        attempt = attempt._replace(stop="")
    return attempt if attempt.seen else attempt._replace(seen=signature(row))


def _ended(
    attempt: Attempt, row: Row | None, account: Sequence[Row], record: Record, struck_out: bool, now: int
) -> Attempt:
    last = record.restarts[-1] if record.restarts else Restart()
    if last.verdict == "early":  # It stepped aside for the retry of a job that it needs, and so was never begun.
        runs = tuple(_runs(record, row, "cancelled", last.ended))[:-1]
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
    runs = tuple(_runs(record, row, outcome, ended))
    did_work = bool(runs) and outcome != "bad_node"
    return attempt._replace(
        outcome=outcome,
        stop="" if outcome == "succeeded" or (attempt.stop == "withdrawn" and _ran_on(outcome, last)) else attempt.stop,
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


def _ran_again(attempt: Attempt, rows: Sequence[Row]) -> bool:
    """Whether someone requeued a job that we saw end badly, and it has ended once more since."""
    if attempt.outcome == "succeeded" or attempt.stop:
        return False
    return any(
        row.slurm_id == attempt.slurm_id and row.restarts and row.nodes and row.ended > attempt.ended
        for row in rows
        if not is_alive(row) and row.started >= attempt.ended
    )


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
    if row.state in ("PREEMPTED", "NODE_FAIL", "TIMEOUT") and (row.ended < last.started or was_requeued):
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


def _runs(record: Record, row: Row | None, outcome: Outcome, ended: int) -> Iterator[Run]:
    for each in record.restarts[:-1]:
        yield Run(each.started, each.ended, each.nodes, "preempted" if each.preempted else each.verdict or "requeued")
    if record.restarts:
        last = record.restarts[-1]
        yield Run(last.started, last.ended or ended, last.nodes, outcome)
    elif row and row.nodes:
        yield Run(row.started, ended, row.nodes, outcome)


def _lacks_canceller(attempt: Attempt) -> bool:
    return attempt.outcome == "cancelled" and not attempt.stop and not attempt.detail
