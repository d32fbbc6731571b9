"""Which occurrence each recurring job is at. That is part of its version, so the rules see the next run as new work.

A series moves on to its next occurrence only once all of it is at rest. So runs never overlap, and the jobs that need a
scheduled one are never cut short by its next run.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from reconciler.model.attempt import Attempt, Member
from reconciler.model.job import Job
from reconciler.model.ledger import Ledger
from reconciler.model.plan import Plan, Status
from reconciler.model.request import Request
from reconciler.planner import inputs

_UNDER_WAY = "queued", "running", "retrying"


class Series:
    """Jobs with one schedule, and all that need them."""

    def __init__(self, jobs: Sequence[Job], ledger: Ledger, now: int) -> None:
        self._jobs, self._now = jobs, now
        self._leaders = [job for job in jobs if job.handling.schedule]
        (self.schedule,) = {job.handling.schedule for job in self._leaders if job.handling.schedule}
        histories = [ledger.attempts.get((job.name, task), ()) for job in self._leaders for task in job.tasks]
        self._attempts = [attempt for history in histories for attempt in history if not attempt.is_void]
        self._newest = [newest for history in histories if (newest := _newest(history))]
        self._is_whole = len(self._newest) == len(histories)

    def occurrence(self, request: Request) -> int:
        """That of the run on record, unless it has to move. 0 while a run from before the schedule lasts."""
        due = max(((each.created, each.scheduled) for each in self._newest), default=(0, 0))[1]
        is_in_reach = self._is_in_reach(request)
        if is_in_reach and request.order == "retry-force" and self._leaders[0].cluster not in request.on_record:
            return self._now
        if not (due or self._is_whole):
            return self._upcoming()
        if not is_in_reach:
            return due
        if due > self._now:  # It stays, unless the schedule was edited.
            return due if any(job.handling.protect for job in self._jobs) else self._upcoming(besides=due)
        run = [each for each in self._newest if each.scheduled == due]
        never_sent = all(each.setback or each.stop in ("removed", "replaced") for each in run)
        return max(due, self.schedule.latest(self._now)) if due and never_sent else due

    def next_occurrence(self, due: int, statuses: Iterable[Status], request: Request) -> int:
        """`statuses` are its members', planned at `due`. Of those that have passed since, only the latest counts."""
        if request.mode not in ("reconcile", "tend") or not self._is_in_reach(request):
            return due
        latest = self.schedule.latest(self._now)
        if not all(_is_at_rest(status, request, is_overdue=latest > due) for status in statuses):
            return due
        return latest if 0 < due < latest else self._upcoming()

    def _is_in_reach(self, request: Request) -> bool:
        if request.indices or request.states or any(job.handling.frozen for job in self._leaders):
            return False
        return all(request.selection.holds_member(job, task) for job in self._leaders for task in job.tasks)

    def _upcoming(self, besides: int = 0) -> int:
        """A run that someone cancelled ahead of its time is skipped."""
        skipped = {each.scheduled for each in self._attempts if _was_cancelled(each)} - {besides}
        due = self.schedule.after(self._now)
        while due in skipped:
            due = self.schedule.after(due)
        return due


class Occurrences:
    def __init__(self, jobs: Mapping[str, Job], ledger: Ledger, now: int, request: Request) -> None:
        self._jobs, self._ledger, self._now, self._request = jobs, ledger, now, request
        members: dict[str, list[Job]] = {}
        for job in jobs.values():
            if job.series:
                members.setdefault(job.series, []).append(job)
        self._series = {name: Series(some, ledger, now) for name, some in members.items()}
        self._due = {name: series.occurrence(request) for name, series in self._series.items()}

    def jobs(self) -> dict[str, Job]:
        """Each at its occurrence."""
        recurred = {attempt.job for attempt in self._ledger if attempt.scheduled}
        jobs = dict(self._jobs)
        for job in (job for job in self._jobs.values() if job.series or job.name in recurred):
            if due := self._due[job.series] if job.series else self._last_occurrence(job, jobs):
                jobs[job.name] = self._at(job, due)
        return jobs

    def move_on(self, plan: Plan) -> bool:
        """Whether any series has moved on, given the plan for `jobs`, which must then be made again."""
        if not self._series:
            return False
        statuses: dict[str, list[Status]] = {name: [] for name in self._series}
        submitted = {each.member for each in plan.submissions}
        for status in plan.statuses:
            if status.job and status.job.series:
                is_replaced = status.member in submitted and self._is_held_by_the_past(status)
                statuses[status.job.series].append(status._replace(state="queued") if is_replaced else status)
        before = self._due
        self._due = {
            name: series.next_occurrence(before[name], statuses[name], self._request)
            for name, series in self._series.items()
        }
        return self._due != before

    def described(self, plan: Plan, first: Plan) -> Plan:
        """`first` was made before any series moved on. A result is not outdated just because another run is due."""
        if not self._series:
            return plan
        before = {status.member: status for status in first.statuses}
        statuses = [
            self._described(each, before[each.member]) if each.job and each.job.series else each
            for each in plan.statuses
        ]
        waits = [series.schedule.after(self._now) - self._now for series in self._series.values()]
        return replace(plan, statuses=statuses, look_again=min([*waits, *filter(None, [plan.look_again])]))

    def _is_held_by_the_past(self, status: Status) -> bool:
        """For a member that is being submitted: only its old job is blocked, or an earlier run was refused."""
        assert status.job
        if status.state == "rejected":
            return self._ledger.attempts[status.member][-1].scheduled != status.job.scheduled
        return status.state == "blocked"

    def _at(self, job: Job, due: int) -> Job:
        """Once its run has succeeded, what comes to its inputs is for the next occurrence."""
        stamps = job.stamps
        if stamps and job.series and self._request.mode != "retry":
            newest = [_newest(self._ledger.attempts.get((job.name, task), ())) for task in job.tasks]
            run = [each for each in newest if each and each.scheduled == due and each.has_succeeded]
            if run and len(run) == len(newest):
                stamps = inputs.as_read(job, run[0])
        return job._replace(scheduled=due, stamps=stamps)

    def _described(self, status: Status, before: Status) -> Status:
        assert status.job and before.job
        due, attempt = status.job.scheduled, status.attempt
        has_come = attempt and attempt.scheduled == due and due <= self._now and status.state != "queued"
        awaits_next_run = attempt and attempt.scheduled < before.job.scheduled and before.job.scheduled > self._now
        return status._replace(
            outdated="" if awaits_next_run and before.state == "waiting" else before.outdated,
            ahead=due > self._now,
            last_run=self._last_run(status.member),
            next_occurrence=self._series[status.job.series].schedule.after(self._now) if has_come or not due else due,
        )

    def _last_run(self, member: Member) -> Attempt | None:
        """The latest that has ended by itself."""
        history = reversed(self._ledger.attempts.get(member, ()))
        return next((each for each in history if each.scheduled and each.outcome and _has_run(each)), None)

    def _last_occurrence(self, job: Job, placed: Mapping[str, Job]) -> int:
        """A job that has lost its schedule stays at its last run, or catches up with those that it needs."""
        histories = (self._ledger.attempts.get((job.name, task), ()) for task in job.tasks)
        runs = (each for history in histories if history and history[-1].scheduled for each in history)
        own = max((each.scheduled for each in runs if each.scheduled <= self._now and _has_run(each)), default=0)
        return own and max([own, *(placed[name].scheduled for need in job.needs for name in need.jobs)])


def _is_at_rest(status: Status, request: Request, is_overdue: bool) -> bool:
    """A schedule must outlive a bad run, so a job that cannot be submitted holds it up only until the next is due."""
    job, attempt = status.job, status.attempt
    assert job
    if status.state in ("blocked", "rejected") or (status.state == "waiting" and (status.stuck or status.behind)):
        return is_overdue or status.state == "blocked" or not job.handling.schedule
    if status.state == "failed" and attempt and inputs.changed(job, attempt) and not is_overdue:
        return False  # It was queued ahead of what it is to read.
    if status.state in _UNDER_WAY:
        return status.behind or (job.handling.frozen and status.state == "retrying")
    is_left_out = job.handling.frozen or not request.selection.holds_member(job, status.member[1])
    has_ended = status.state not in ("new", "waiting") and attempt is not None and attempt.scheduled == job.scheduled
    return has_ended or is_left_out


def _newest(history: Sequence[Attempt]) -> Attempt | None:
    return next((attempt for attempt in reversed(history) if not attempt.is_void), None)


def _was_cancelled(attempt: Attempt) -> bool:
    return attempt.stop == "cancelled" or (attempt.outcome == "cancelled" and not attempt.stop)


def _has_run(attempt: Attempt) -> bool:
    """Or may yet: it was not taken out of the queue before it began."""
    return bool(attempt.runs) or not (attempt.stop or attempt.outcome == "cancelled")
