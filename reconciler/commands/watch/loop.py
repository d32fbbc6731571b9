"""Passes for ever: on every change of the project, and on an interval.

A folder may be read in the middle of a save or a checkout, when jobs look removed or edited that are not. So only a
reading that is the latest, and has stayed the same for a while, may end a job or run one again. Any other may still
submit what is new and resubmit what was lost.
"""

import random
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Generic, Protocol, TypeVar

from reconciler.commands.watch import caution
from reconciler.engine.passes import Report
from reconciler.engine.ports import Source
from reconciler.errors import ReconcilerError, Refused
from reconciler.model.plan import Plan
from reconciler.model.request import Request

INTERVAL = 30.0
SETTLING = 4.0
"""Seconds for which a folder must read the same before it is believed in full."""
LONGEST_PAUSE = 300.0
_JITTER = 0.1

S = TypeVar("S", bound=Source)
Vet = Callable[[Sequence[Plan]], None]


class Subject(Protocol[S]):
    """A project that changes, and its clusters."""

    def read(self) -> S: ...

    def run_pass(self, source: S, request: Request, vet: Vet | None) -> Report: ...


class Audience(Protocol):
    def read(self, source: Source) -> None:
        """The project has been read, and is valid."""

    def applied(self) -> None:
        """Nothing stands in the way of the latest reading."""

    def postponed(self, seconds: float) -> None:
        """The latest reading has yet to settle."""

    def set_aside(self, why: ReconcilerError, tended: Source | None) -> None:
        """The project as it is now cannot be applied."""

    def passed(self, report: Report, seconds: float) -> None: ...

    def failed(self, error: ReconcilerError, pause: float) -> None: ...


class _Destructive(Exception):
    def __init__(self, plans: Sequence[Plan]) -> None:
        self.plans = plans


class Watch(Generic[S]):
    """It never sleeps: `step` returns when to call it again, and may be called sooner."""

    def __init__(self, subject: Subject[S], request: Request, audience: Audience, interval: float, settling: float):
        self._subject, self._request, self._audience = subject, request, audience
        self._interval, self._settling = interval, settling
        self._latest: S | None = None
        self._since = 0.0
        """From when the project has read as it does now."""
        self._applied: S | None = None
        self._owed = False
        """Whether a pass is owed to `_latest` as soon as it has settled."""
        self._due = 0.0
        self._failures = 0

    def step(self) -> float:
        """Reads the project, and makes a pass if that has changed or one is due. Returns the seconds to wait."""
        started = time.monotonic()
        changed = self._read()
        settled = not self._settling or started >= self._since + self._settling
        if started >= self._due or (self._latest and (changed or (self._owed and settled))):
            self._owed = False
            try:
                self._pass(settled, started)
            except ReconcilerError as error:
                self._failures += 1
                self._due = time.monotonic() + back_off(self._interval, self._failures)
                self._audience.failed(error, self._due - time.monotonic())
        wake = min(self._due, self._since + self._settling) if self._owed and self._latest else self._due
        return max(wake - time.monotonic(), 0)

    def _read(self) -> bool:
        before, self._latest = self._latest, None
        try:
            latest = self._latest = self._subject.read()
        except ReconcilerError as error:
            self._audience.set_aside(error, self._applied)
            return False
        if before and before.project == latest.project:
            return False
        if not before or caution.gist(before.project) != caution.gist(latest.project):
            self._since = time.monotonic()
        self._audience.read(latest)
        return True

    def _pass(self, settled: bool, started: float) -> None:
        report = self._apply(self._latest, settled) if self._latest else None
        if report is None and self._applied:
            report = self._tend(self._applied)
        if report and report.failures and not report.executions:
            raise next(iter(report.failures.values()))
        # From the start of this pass, so that a job which is lost just after the look waits one interval at most.
        self._failures, self._due = 0, max(started + _jittered(self._interval), time.monotonic() + self._interval / 4)
        if report:
            self._audience.passed(report, time.monotonic() - started)

    def _apply(self, source: S, settled: bool) -> Report | None:
        try:
            if not settled and self._applied and caution.drops_jobs(self._applied.project, source.project):
                raise _Destructive(())
            report = self._subject.run_pass(source, self._request, None if settled else _only_harmless)
        except _Destructive:
            self._owed = True
            self._audience.postponed(max(self._since + self._settling - time.monotonic(), 0))
            return None
        except Refused as refusal:
            self._audience.set_aside(refusal, self._applied)
            return None
        # A guard is lifted for what the user saw when they asked, and not for whatever comes days later.
        self._applied, self._request = source, Request(self._request.selection)
        self._audience.applied()
        return report

    def _tend(self, source: S) -> Report | None:
        request = Request(self._request.selection)
        for _ in range(2):
            try:
                return self._subject.run_pass(source, request, _only_harmless)
            except _Destructive as grave:
                request = replace(request, selection=caution.without_destructive_steps(grave.plans, request.selection))
        return None


def back_off(interval: float, failures: int) -> float:
    """The pause after so many failures in a row."""
    return _jittered(min(interval * (1 << min(failures - 1, 4)), max(interval, LONGEST_PAUSE)))


def _only_harmless(plans: Sequence[Plan]) -> None:
    if any(caution.is_destructive(step) for plan in plans for step in plan.steps):
        raise _Destructive(plans)


def _jittered(seconds: float) -> float:
    """Only ever shorter, since the interval is a promise."""
    return seconds * random.uniform(1 - _JITTER, 1)
