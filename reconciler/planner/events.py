"""What has happened to attempts, and which of it is this pass's to announce.

An attempt's `told` says how much has been. It changes in a pass's first write, which only one pass can win, and so no
event is announced twice. A pass with no webhook leaves it as it is, and the events to the next pass that has one.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from reconciler.model.attempt import Attempt
from reconciler.model.event import Event, Kind
from reconciler.model.job import Job
from reconciler.model.ledger import Ledger
from reconciler.model.observation import Record
from reconciler.model.plan import Plan
from reconciler.model.request import Selection
from reconciler.planner import retries
from reconciler.planner.reasons import how_it_ended

_KINDS: Mapping[str, Kind] = {
    "succeeded": "succeeded",
    "preempted": "preempted",
    "cancelled": "cancelled",
    "unknown": "unknown",
    "requeued": "requeued",
}
"""Every other cause is a failure."""


class Happenings:
    """The events of a plan's attempts, from their very first."""

    def __init__(self, plan: Plan, selection: Selection) -> None:
        self._cluster, self._selection = plan.cluster, selection
        self._rows = {attempt.ticket: row for live in plan.live.values() for attempt, row in live}
        self._jobs = {status.job.name: status.job for status in plan.statuses if status.job}

    def is_selected(self, attempt: Attempt) -> bool:
        if job := self._jobs.get(attempt.job):
            return self._selection.holds_member(job, attempt.task)
        return self._selection.holds(attempt.job, attempt.manifest, self._cluster, {})

    def of(self, attempt: Attempt) -> Iterator[Event]:
        """Each restart, and then the end. What we ended ourselves is no news, nor what only moves to another pack."""
        if attempt.stop or attempt.outcome == "displaced":
            return
        causes = {number: _KINDS.get(run.cause, "requeued") for number, run in enumerate(attempt.runs[:-1], 1)}
        if row := self._rows.get(attempt.ticket):
            for number in range(1, row.restarts + 1):
                causes.setdefault(number, "preempted" if row.preempted and number == row.restarts else "requeued")
        for number, kind in causes.items():
            yield Event(kind, self._cluster, attempt, "requeued under the same id", number, will_retry=True)
        if attempt.outcome:
            reason = "succeeded" if attempt.has_succeeded else how_it_ended(attempt)
            again = _will_retry(attempt, self._jobs.get(attempt.job))
            yield Event(_KINDS.get(attempt.outcome, "failed"), self._cluster, attempt, reason, will_retry=again)


def claim(plan: Plan, stored: Ledger, selection: Selection) -> tuple[Plan, list[Event]]:
    """The plan with its events marked as told, and those events. `stored` is the ledger before it learned anything."""
    happenings, marked, events = Happenings(plan, selection), [], []
    was_open = {attempt.ticket for attempt in stored if attempt.is_open}
    for attempt in plan.ledger:
        if not (attempt.told or attempt.is_open or attempt.ticket in was_open):
            continue
        if happenings.is_selected(attempt):
            past = [event for event in happenings.of(attempt) if event.kind not in ("cancelled", "unknown")]
            restarts = max((event.restart for event in past), default=0)
            # Of an attempt that no webhook has followed, only the latest restart is news.
            events += [event for event in past if not 0 < event.restart < (attempt.told or restarts)]
            told = max(restarts + 1, attempt.told) if attempt.is_open else 0
        else:
            told = attempt.told or 1
        if told != attempt.told:
            marked.append(attempt._replace(told=told))
    return replace(plan, ledger=plan.ledger.put(marked)), events


def keeping_marks(ledger: Ledger, changed: Iterable[Attempt]) -> Iterator[Attempt]:
    """A pass's later writes are made from copies that are older than its claim."""
    for attempt in changed:
        told = 0
        for old in ledger.attempts.get(attempt.member, ()):
            if old.token == attempt.token:
                told = old.told
        yield attempt if attempt.told == told else attempt._replace(told=told)


def explained(event: Event, record: Record | None) -> Event:
    """Slurm forgets why it requeued a job, but the job itself may have noted it."""
    restarts = record.restarts if record and event.kind == "requeued" else ()
    if 0 < event.restart <= len(restarts) and restarts[event.restart - 1].preempted:
        return event._replace(kind="preempted")
    return event


def _will_retry(attempt: Attempt, job: Job | None) -> bool:
    return (
        job is not None and not (attempt.has_succeeded or job.handling.frozen) and retries.allow(job.handling, attempt)
    )
