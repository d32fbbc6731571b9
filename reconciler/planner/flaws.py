"""Why a success may no longer stand for its version, by what has happened to its own results since."""

import posixpath
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property

from reconciler.model import spec
from reconciler.model.layout import shared_paths
from reconciler.model.ledger import Attempt, Member, Ticket, member_name
from reconciler.planner.history import Flaw, History
from reconciler.slurm.states import phase

FORCED = "run again on request"
"""The reason of a forced rerun, and the only sign of one that the first release left."""


class Flaws:
    def __init__(self, histories: Mapping[Member, History], specs: Mapping[str, spec.Spec], jobs: Collection[str]):
        self._histories, self._specs, self._jobs = histories, specs, jobs
        self._strangers = self._last_strangers()

    def of(self, history: History, gone: str = "") -> History:
        """The history with its flaws. `gone` says what is missing of a result that is to be made again."""
        flaws: dict[Ticket, Flaw] = {}
        for position, attempt in enumerate(history.attempts):
            if attempt.has_succeeded and (flaw := self._flaw(history, position, gone)):
                flaws[attempt.ticket] = flaw
        return history._replace(flaws=flaws) if flaws else history

    def paths(self, attempt: Attempt) -> Sequence[str]:
        """Its outputs that other versions can reach. The first release noted none, so its spec must tell."""
        if attempt.writes:
            return attempt.writes.split("\n")
        return shared_paths(spec.outputs(self._specs.get(attempt.spec, {}), attempt), attempt)

    def rivals(self, history: History, position: int) -> Iterator[Attempt]:
        """The later attempts of other versions that have started with one of this attempt's output paths."""
        attempt = history.attempts[position]
        for later in _other_work(history, position):
            if _overlap(self.paths(attempt), self.paths(later)):
                yield later

    def _flaw(self, history: History, position: int, gone: str) -> Flaw | None:
        attempt = history.attempts[position]
        if attempt.voided:
            return Flaw("lost", attempt.voided)
        if position + 1 < len(history.attempts) and (flaw := self._by_later_attempts(history, position, gone)):
            return flaw
        if gone:
            return Flaw("lost", gone)
        if self._strangers and (flaw := self._by_strangers(attempt)):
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
            reason = f"attempt {rival.number} has since written to {_overlap(self.paths(attempt), self.paths(rival))}"
            return Flaw("lost", reason, reruns=bool(rival.writes) or not is_settled)
        if attempt.workdir and not gone and not self.paths(attempt):
            for other in _other_work(history, position):
                if other.workdir == attempt.workdir:
                    return Flaw("doubtful", f"attempt {other.number}, of other work, has run in {other.workdir} since")
        return None

    def _by_strangers(self, attempt: Attempt) -> Flaw | None:
        """A path that several declared members share is a common folder, which each only adds to."""
        for path in self.paths(attempt):
            stranger = self._strangers.get(path)
            if stranger and stranger.created > attempt.created and self._writers[path] == 1:
                return Flaw("lost", f"{member_name(stranger.member)} has since written to {path}")
        return None

    def _follows_other_work(self, history: History, position: int) -> bool:
        attempt = history.attempts[position]
        others = (each for each in history.attempts[:position] if each.version != attempt.version)
        return any(_has_begun(each, history) and _overlap(self.paths(each), self.paths(attempt)) for each in others)

    def _last_strangers(self) -> dict[str, Attempt]:
        """By path, the last attempt to write there of a job that is no longer declared."""
        gone = (history for (job, _), history in self._histories.items() if job not in self._jobs)
        writers = (each for history in gone for each in history.attempts if each.writes and _has_begun(each, history))
        return {path: each for each in sorted(writers, key=lambda each: each.created) for path in self.paths(each)}

    @cached_property
    def _writers(self) -> Counter[str]:
        declared = (history.current for (job, _), history in self._histories.items() if job in self._jobs)
        return Counter(path for attempt in declared if attempt for path in set(self.paths(attempt)))


def _other_work(history: History, position: int) -> Iterator[Attempt]:
    version = history.attempts[position].version
    return (each for each in history.attempts[position + 1 :] if each.version != version and _has_begun(each, history))


def _has_begun(attempt: Attempt, history: History) -> bool:
    if attempt.runs or attempt.outcome in ("unknown", "succeeded"):
        return True
    row = history.live_row(attempt)
    return row is not None and (phase(row.state) != "queued" or bool(row.restarts))


def _overlap(ours: Sequence[str], theirs: Sequence[str]) -> str:
    """The first of our paths that is one of theirs, holds one or lies in one."""
    return next((one for one in ours for other in theirs if _is_within(one, other) or _is_within(other, one)), "")


def _is_within(path: str, folder: str) -> bool:
    return posixpath.join(path, "").startswith(posixpath.join(folder, ""))
