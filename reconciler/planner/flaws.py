"""Why a success may no longer stand for its version, by what has happened to its own results since."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import replace

from reconciler.model.attempt import Attempt, Ticket, member_name
from reconciler.planner.history import Flaw, History
from reconciler.planner.writers import Writers, came_after

FORCED = "run again on request"
"""The reason of a forced rerun, and the only sign of one that the first release left."""


class Flaws:
    def __init__(self, writers: Writers) -> None:
        self._writers, self._paths = writers, writers.paths

    def of(self, history: History, gone: str = "") -> History:
        """The history with its flaws. `gone` says what is missing of a result that is to be made again."""
        flaws: dict[Ticket, Flaw] = {}
        for position, attempt in enumerate(history.attempts):
            if attempt.has_succeeded and (flaw := self._flaw(history, position, gone)):
                flaws[attempt.ticket] = flaw
        return replace(history, flaws=flaws) if flaws else history

    def rivals(self, history: History, position: int) -> Iterator[Attempt]:
        """The later attempts of other versions that have started with one of this attempt's output paths."""
        attempt = history.attempts[position]
        for later in _other_work(history, position):
            if _overlap(self._paths(attempt), self._paths(later)):
                yield later

    def _flaw(self, history: History, position: int, gone: str) -> Flaw | None:
        attempt = history.attempts[position]
        if attempt.voided:
            return Flaw("lost", attempt.voided)
        if position + 1 < len(history.attempts) and (flaw := self._by_later_attempts(history, position, gone)):
            return flaw
        if gone:
            return Flaw("lost", gone)
        if flaw := self._by_other_members(attempt):
            return flaw
        if attempt.untouched and self._follows_other_work(history, position):
            return Flaw("doubtful", f"it did not write its output {attempt.untouched}, which an earlier version left")
        return None

    def _by_later_attempts(self, history: History, position: int, gone: str) -> Flaw | None:
        attempt, later = history.attempts[position], history.attempts[position + 1 :]
        # An upgrade reruns nothing, so what the first release has gone back to is only shown as outdated.
        is_settled = attempt in history.reinstated() and not gone
        if forced := [each for each in later if (each.forced or each.why == FORCED) and not each.is_void]:
            reason = f"attempt {forced[-1].number} was forced since, which voids this result"
            return Flaw("superseded", reason, reruns=forced[-1].forced or not is_settled)
        if rival := next(self.rivals(history, position), None):
            reason = f"attempt {rival.number} has since written to {_overlap(self._paths(attempt), self._paths(rival))}"
            return Flaw("lost", reason, reruns=bool(rival.writes) or not is_settled)
        if attempt.workdir and not gone and not self._paths(attempt):
            for other in _other_work(history, position):
                if other.workdir == attempt.workdir:
                    return Flaw("doubtful", f"attempt {other.number}, of other work, has run in {other.workdir} since")
        return None

    def _by_other_members(self, attempt: Attempt) -> Flaw | None:
        for other, path in self._writers.others(attempt):
            if came_after(other, attempt):
                reason = f"{member_name(other.member)} has since written to {path}"
                # Old work that is kept must not take back a path that is now another's, or they would take turns.
                return Flaw("lost", reason, reruns=bool(other.writes) and self._writers.is_declared(attempt, path))
        if name := self._writers.common_file(attempt):
            return Flaw("doubtful", f"its output {name} is one file for several points or indices, which each write it")
        return None

    def _follows_other_work(self, history: History, position: int) -> bool:
        attempt = history.attempts[position]
        own = (each for each in history.attempts[:position] if each.version != attempt.version)
        has_own = any(history.has_begun(each) and _overlap(self._paths(each), self._paths(attempt)) for each in own)
        return has_own or any(self._writers.others(attempt))


def _other_work(history: History, position: int) -> Iterator[Attempt]:
    version = history.attempts[position].version
    return (each for each in history.attempts[position + 1 :] if each.version != version and history.has_begun(each))


def _overlap(ours: Sequence[str], theirs: Sequence[str]) -> str:
    """The first of our paths that is one of theirs, holds one or lies in one."""
    return next((one for one in ours for other in theirs if _is_within(one, other) or _is_within(other, one)), "")


def _is_within(path: str, folder: str) -> bool:
    return posixpath.join(path, "").startswith(posixpath.join(folder, ""))
