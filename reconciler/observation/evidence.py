"""Brings the ledger up to date with what was observed: which Slurm job does each attempt, and if it has ended."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, filterfalse

from reconciler.model.attempt import Attempt, Ticket
from reconciler.model.ledger import Ledger
from reconciler.model.observation import Evidence, Record, Row, Survey
from reconciler.model.verdict import ExitCode
from reconciler.observation import packs
from reconciler.observation.endings import runs_of, with_end
from reconciler.observation.rows import Rows
from reconciler.slurm.states import is_alive, phase, signature

_LAG = 300
"""Seconds for which accounting is asked who cancelled a job."""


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
    for attempt in filterfalse(queue.going_on, ledger):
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
            if before.seen and (row := queue.going_on(before)):
                owners[before.ticket] = row  # There is nothing to learn of it, as of most in a large sweep.
                continue
            rows = queue.of(before)
            if not (rows or before.is_open or _lacks_canceller(before)):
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
                attempt = with_end(attempt, row, account, record, struck_out, survey.now)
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
            outcome="displaced", ended=ended, runs=tuple(runs_of(record, None, "displaced", ended))
        )
    return attempt, seen.row, list(seen.account)


def _is_alive_alone(attempt: Attempt, rows: Sequence[Row]) -> bool:
    """Whether the job on record is alive, and has no twin."""
    return len(rows) == 1 and rows[0].slurm_id == attempt.slurm_id and is_alive(rows[0])


def _follow_claim(attempt: Attempt, rows: Sequence[Row], record: Record) -> tuple[Attempt, Row | None]:
    """The claim decides between twins. Until there is one, every pass must pick the same job, or all get cancelled."""

    def likelihood(row: Row) -> tuple[bool, bool, bool, bool]:
        lost_the_claim = row.state == "FAILED" and row.exit_code == ExitCode.NOT_MINE
        worked = phase(row.state) != "queued" and bool(row.nodes)
        is_on_record = row.slurm_id == attempt.slurm_id
        if attempt.pack_size:  # That a pack has worked says nothing of a point that it has not claimed.
            return not lost_the_claim, is_alive(row), is_on_record, worked
        return not lost_the_claim, worked, is_alive(row), is_on_record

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
    runs_on = phase(row.state) == "running" and row.state != "COMPLETING"
    if runs_on and attempt.stop == "withdrawn":
        attempt = attempt._replace(stop="")
    if runs_on and attempt.slurm_id in attempt.cancelled_twins.split():
        attempt = attempt._replace(cancelled_twins="")
    return attempt if attempt.seen else attempt._replace(seen=signature(row))


def _ran_again(attempt: Attempt, rows: Sequence[Row]) -> bool:
    """Whether someone requeued a job that we saw end badly, and it has ended once more since."""
    if attempt.outcome == "succeeded" or attempt.stop:
        return False
    return any(
        row.slurm_id == attempt.slurm_id and row.restarts and row.nodes and row.ended > attempt.ended
        for row in rows
        if not is_alive(row) and row.started >= attempt.ended
    )


def _lacks_canceller(attempt: Attempt) -> bool:
    return attempt.outcome == "cancelled" and not attempt.stop and not attempt.detail
