"""Passes for ever: on every change of the project, and on an interval.

A folder may be read in the middle of a save or a checkout, when jobs look removed or edited that are not. So only a
reading that is the latest, and has stayed the same for a while, may end a job or run one again. Any other may still
submit what is new and resubmit what was lost.
"""

import math
import random
import time
from dataclasses import replace
from typing import Generic, Protocol, TypeVar

from reconciler.commands.watch import caution
from reconciler.engine.ports import Source
from reconciler.errors import ReconcilerError, Refused
from reconciler.model.plan import Report
from reconciler.model.request import Request
from reconciler.planner.guards import Unsettled

INTERVAL = 30.0
SETTLING = 4.0
"""Seconds for which a folder must read the same before it is believed in full."""
LONGEST_PAUSE = 300.0
_JITTER = 0.1

S = TypeVar("S", bound=Source)


class Subject(Protocol[S]):
    """A project that changes, and its clusters."""

    def read(self) -> S: ...

    def run_pass(self, source: S, request: Request) -> Report: ...


class Audience(Protocol):
    def read(self, source: Source) -> None:
        """The project has been read, and is valid."""

    def applied(self) -> None:
        """Nothing stands in the way of the latest reading."""

    def postponed(self, why: Unsettled, seconds: float) -> None:
        """The latest reading has yet to settle."""

    def set_aside(self, why: ReconcilerError, tended: Source | None) -> None:
        """The project as it is now cannot be applied."""

    def passed(self, report: Report, seconds: float) -> None: ...

    def failed(self, error: ReconcilerError, pause: float) -> None: ...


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
            report = self._subject.run_pass(self._applied, self._request.afterwards("tend"))
        if report and report.failures and not report.executions:
            raise next(iter(report.failures.values()))
        # From the start of this pass, so that a job which is lost just after the look waits one interval at most.
        now = time.monotonic()
        self._failures, self._due = 0, max(started + _jittered(self._interval), now + self._interval / 4)
        if report:
            self._due = min(self._due, now + (report.look_again or math.inf))
            self._audience.passed(report, now - started)

    def _apply(self, source: S, settled: bool) -> Report | None:
        try:
            if not settled and self._applied and caution.drops_jobs(self._applied.project, source.project):
                raise Unsettled
            report = self._subject.run_pass(source, replace(self._request, unsettled=not settled))
        except Unsettled as unsettled:
            self._owed = True
            self._audience.postponed(unsettled, max(self._since + self._settling - time.monotonic(), 0))
            return None
        except Refused as refusal:
            self._audience.set_aside(refusal, self._applied)
            return None
        self._applied, self._request = source, self._request.afterwards()
        self._audience.applied()
        return report


def back_off(interval: float, failures: int) -> float:
    """The pause after so many failures in a row."""
    return _jittered(min(interval * (1 << min(failures - 1, 4)), max(interval, LONGEST_PAUSE)))


def _jittered(seconds: float) -> float:
    """Only ever shorter, since the interval is a promise."""
    return seconds * random.uniform(1 - _JITTER, 1)
