"""Slurm by its REST API."""

import re
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from urllib.parse import quote

from reconciler.cluster.bootstrap import Bootstrap
from reconciler.cluster.limits import unless_private
from reconciler.cluster.slurmrestd import Slurmrestd
from reconciler.errors import OutcomeUnknown, ReconcilerError, Temporary
from reconciler.model.attempt import Attempt
from reconciler.model.job import Job, Options
from reconciler.model.layout import Layout
from reconciler.model.observation import Row
from reconciler.model.submission import Forecast, JobUpdate, Receipt, Submission, Target
from reconciler.slurm import forecast, submit
from reconciler.slurm.capacity import Capacity
from reconciler.slurm.rest import jobs, nodes, payloads, replies
from reconciler.slurm.rest.jobs import Entry
from reconciler.slurm.states import is_alive, phase

_DEFAULT_ARRAY_LIMIT = 1001
_SLOTS_PER_CALL = 200
_ACCOUNTING_LAG = (0, 1, 2, 4)
"""Seconds to wait before each look for an array that has only just been submitted."""


class Rest:
    """`ours` matches the working directories of this project's jobs."""

    def __init__(self, server: Slurmrestd, bootstrap: Bootstrap, ours: re.Pattern[str]) -> None:
        self._server, self._bootstrap, self._ours = server, bootstrap, ours

    def queue(self, peers: Collection[str] = ()) -> list[Row]:
        if peers:
            raise Temporary(
                f"Some jobs were sent on to {', '.join(sorted(peers))}, and REST shows only its own cluster.",
                "Use SSH until they have ended.",
            )
        return [row for entry in self._entries() for row in entry.rows()]

    def accounting(self, attempts: Sequence[Attempt]) -> list[Row]:
        """Many sites have no accounting, and others lose it for hours, so its silence is no error."""
        return self._accounting([attempt.slurm_id for attempt in attempts])

    def objections(self, jobs: Sequence[Job]) -> list[str]:
        dialect, found = self._server.dialect, dict[str, None]()
        for job in jobs:
            for options in (job.options, *(part.options for part in job.work.components)):
                found |= {f"{job.manifest}: {fault}.": None for fault in payloads.faults(options, dialect)}
        return [*found, *self._bootstrap.objections(jobs)]

    def forecast(self, requests: Sequence[Sequence[Options]]) -> list[Forecast]:
        """Only the partitions can be checked. There is no trial: v0.0.38 takes `test_only`, and queues the job."""
        partitions = self._server.read("partitions", jobs.parse_partitions)

        def fault(parts: Sequence[Options]) -> str:
            named = {name for options in parts for name in options.get("partition", "").split(",") if name}
            if unknown := named - partitions.keys():
                return f"Slurm would refuse it: invalid partition {min(unknown)}"
            return forecast.over_limits(parts, partitions)

        return [Forecast(fault=fault(parts)) for parts in requests]

    def capacity(self) -> Capacity:
        read, now = self._server.read, self._server.now()
        return Capacity(
            unless_private(lambda: read("partitions", jobs.parse_partitions)) or {},
            unless_private(lambda: read("nodes", nodes.parse_nodes)) or (),
            unless_private(lambda: read("reservations", lambda body: nodes.parse_reservations(body, now))) or {},
        )

    def max_array_size(self) -> int | None:
        try:
            return self._server.read("conf", lambda body: int(body["slurm_conf"]["MaxArraySize"]))
        except Temporary:
            return None

    def array_limit(self) -> int:
        """Only v0.0.45 tells."""
        try:
            return self._server.read("conf", jobs.parse_array_limit)
        except Temporary:
            return _DEFAULT_ARRAY_LIMIT

    def submit(
        self, submissions: Sequence[Submission], layout: Layout, rate: float | None, progress: Callable[[int], None]
    ) -> list[Receipt]:
        receipts: list[Receipt] = []
        has_live_jobs = cache(self._has_live_jobs)
        for position, submission in enumerate(submissions):
            if rate and position:
                time.sleep(1 / rate)
            last = self._submit(submission, layout)
            # With nothing else in the queue, a single job is not over a limit that waiting would clear.
            if last.answer == "limit" and last.message != submit.NO_ROOM:
                is_alone = submit.size(submission) == 1 and not has_live_jobs()
                last = last._replace(answer="refused") if is_alone else last
            receipts.append(last)
            progress(position)
            if last.answer in ("unknown", "unsent"):  # Asking on would only load a controller that is in trouble.
                return receipts + [Receipt("unsent", message=last.message)] * (len(submissions) - len(receipts))
        return receipts

    def update(self, updates: Sequence[JobUpdate]) -> list[str]:
        """For each update, why Slurm refused it, or nothing."""
        entries = self._entries()
        return [self._update(update, entries) for update in updates]

    def cancel(self, targets: Sequence[Target], only_if_queued: bool) -> None:
        """The reply says little, so the caller must look at the queue to know."""
        dialect = self._server.dialect
        if dialect.has_bulk_calls:
            references = [reference for target in targets for reference in _references(target)]
            only = {"job_state": ["PENDING"]} if only_if_queued else {}
            if references:  # With none, the request would be about every job of the user.
                self._server.send("DELETE", "jobs", {"jobs": references, "signal": "KILL", **only})
            return
        for target in self._still_queued(targets) if only_if_queued else targets:
            for reference in _references(target, _SLOTS_PER_CALL if dialect.parses_options else 1):
                self._server.send("DELETE", _path(reference))

    def _entries(self) -> list[Entry]:
        entries = self._server.read("jobs", lambda body: jobs.parse_queue(body, self._server.owner, self._ours))
        return [jobs.mended(each, self._slots_of(each), entries) if each.cut else each for each in entries]

    def _slots_of(self, entry: Entry) -> set[int]:
        """An array's tasks, from whoever lists them in full. One that was left out would count as cancelled."""
        slurm_id = entry.row.slurm_id
        if self._server.dialect.has_bulk_calls:
            return self._server.read("jobs/state", jobs.parse_task_states, [("job_id", slurm_id)])
        if not self._ours.search(entry.row.workdir):
            return set()
        for pause in _ACCOUNTING_LAG:
            time.sleep(pause)
            rows = [row for row in self._accounting([slurm_id]) if row.workdir == entry.row.workdir]
            slots = {row.slot for row in rows if row.slot is not None and is_alive(row)}
            if slots.issuperset(entry.slots):
                return slots
        raise Temporary(
            f"slurmrestd cuts short the list of queued tasks of array {slurm_id}, and accounting does not have it.",
            "Nothing was decided. It clears as the tasks start, or if slurmrestd runs with SLURM_BITSTR_LEN=0.",
        )

    def _accounting(self, ids: Sequence[str]) -> list[Row]:
        rows = []
        try:
            for query in jobs.accounting_queries(ids, self._server.dialect):
                rows += self._server.read("jobs", jobs.parse_accounting, query, service="slurmdb")
        except ReconcilerError:
            pass
        return rows

    def _submit(self, submission: Submission, layout: Layout) -> Receipt:
        dialect = self._server.dialect
        try:
            script, parts = self._bootstrap.wrap(submission, layout.home, dialect)
            body = payloads.submission(parts, script, dialect)
        except ValueError as error:
            return Receipt("refused", message=str(error))
        try:
            return replies.receipt(self._server.send("POST", "job/submit", body))
        except Temporary as error:
            return Receipt("unknown" if isinstance(error, OutcomeUnknown) else "unsent", message=error.cause)

    def _has_live_jobs(self) -> bool:
        try:
            return any(map(is_alive, self.queue()))
        except ReconcilerError:
            return True

    def _update(self, update: JobUpdate, entries: Sequence[Entry]) -> str:
        target, dialect = update.target, self._server.dialect
        names = {each.row.name for each in entries if each.row.slurm_id == target.slurm_id}
        if dialect.parses_options and "job-name" in update.options and names != {update.options["job-name"]}:
            return f"the API {dialect} would ignore a new name"
        references = list(_references(target, _SLOTS_PER_CALL if dialect.parses_options else 1))
        if target.slots and dialect.version >= 40:
            # These versions update the controller's records, and cannot take a task out of one.
            wanted = set[int | None](target.slots)
            hit = [each for each in entries if each.row.slurm_id == target.slurm_id and wanted & set(each.slots)]
            if wanted != {slot for each in hit for slot in each.slots}:
                return f"the API {dialect} cannot update a part of a queued array"
            references = [each.raw_id for each in hit]
        of_tasks = dict(update.options)
        throttle = of_tasks.pop(submit.THROTTLE, None)
        requests = [(reference, of_tasks) for reference in references if of_tasks]
        if throttle is not None:  # It belongs to the array as a whole.
            requests.append((target.slurm_id, {submit.THROTTLE: throttle}))
        for reference, options in requests:
            reply = self._server.send("POST", _path(reference), payloads.update(options, dialect))
            if reply.unauthorised or not reply.body or re.search(submit.NO_ANSWER, reply.complaint):
                raise Temporary(f"An update got no answer: {reply.complaint}", "The next pass looks again.")
            if reply.errors:
                return reply.complaint
        return ""

    def _still_queued(self, targets: Sequence[Target]) -> Iterator[Target]:
        """Looks just before, as the scancel of these releases does."""
        queued = {(row.slurm_id, row.slot) for row in self.queue() if phase(row.state) == "queued"}
        for target in targets:
            slots = tuple(slot for slot in target.slots if (target.slurm_id, slot) in queued)
            if slots or (target.slurm_id, None) in queued:
                yield target._replace(slots=slots)


def _references(target: Target, size: int = _SLOTS_PER_CALL) -> Iterator[str]:
    for start in range(0, len(target.slots) or 1, size):
        yield submit.reference(target._replace(slots=target.slots[start : start + size]))


def _path(reference: str) -> str:
    return f"job/{quote(reference)}"
