"""Why a result no longer follows from its manifest and inputs, where no pass runs it again by itself.

It serves one walk in dependency order: each member is noted before any that needs it is asked about.
"""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from reconciler.model.attempt import Attempt, Member, member_name
from reconciler.model.job import Job, Need
from reconciler.planner.flaws import Flaws
from reconciler.planner.history import History
from reconciler.planner.needs import members_of


class _Span(NamedTuple):
    start: float
    end: float
    member: Member


class _Summary(NamedTuple):
    """Of the members of one need."""

    outdated: Member | None
    last_success: _Span | None
    """The run by which the last of them first succeeded."""
    overwritten: list[_Span]
    """The times for which an output of theirs held another version."""


class Outdated:
    def __init__(self, jobs: Mapping[str, Job], flaws: Flaws) -> None:
        self._jobs, self._flaws = jobs, flaws
        self._outdated: set[Member] = set()
        self._final: dict[Member, tuple[History, str]] = {}
        self._summaries: dict[tuple[Need, int | None], _Summary] = {}

    def note(self, member: Member, history: History, version: str, stays_outdated: bool) -> None:
        self._final[member] = history, version
        if stays_outdated:
            self._outdated.add(member)

    def by_timing(self, job: Job, task: int | None, history: History, attempt: Attempt) -> str:
        """Whether the attempt ran at a time when what it needs was not as it is now."""
        row = history.live_row(attempt)
        started = attempt.runs[0].started if attempt.runs else row.started if row and row.nodes else 0
        for need in job.needs if started and not attempt.adopted else ():
            summary = self._summary(need, task)
            if (last := summary.last_success) and last.start >= started and last.end > started:
                return f"{member_name(last.member)} has succeeded since it ran"
            for span in summary.overwritten:
                if started < span.end and (attempt.ended or math.inf) > span.start:
                    return f"an output of {member_name(span.member)} held another version while it ran"
        return ""

    def by_needs(self, job: Job, task: int | None) -> str:
        for need in job.needs if self._outdated else ():
            if member := self._summary(need, task).outdated:
                return f"it needs {member_name(member)}, which is outdated"
        return ""

    def _summary(self, need: Need, task: int | None) -> _Summary:
        key = need, task if need.by_index else None
        if key not in self._summaries:
            members = members_of(need, task, self._jobs)
            successes = filter(None, map(self._first_success, members)) if need.allow_failed else ()
            self._summaries[key] = _Summary(
                outdated=next((member for member in members if member in self._outdated), None),
                last_success=max(successes, key=lambda span: span[:2], default=None),
                overwritten=[span for member in members if self._final[member][0].flaws for span in self._gaps(member)],
            )
        return self._summaries[key]

    def _first_success(self, member: Member) -> _Span | None:
        history, version = self._final[member]
        first = next((each for each in history.attempts if each.version == version and each.has_succeeded), None)
        return first and _Span(first.runs[-1].started if first.runs else first.ended, first.ended, member)

    def _gaps(self, member: Member) -> Iterator[_Span]:
        history, version = self._final[member]
        ours = [position for position, each in enumerate(history.attempts) if each.version == version]
        for rival in self._flaws.rivals(history, ours[0]) if ours else ():
            later = (history.attempts[position] for position in ours)
            mended = (each for each in later if each.number > rival.number and each.has_succeeded and each.runs)
            start = rival.runs[0].started if rival.runs else rival.created
            yield _Span(start, next((each.runs[-1].started for each in mended), math.inf), member)
