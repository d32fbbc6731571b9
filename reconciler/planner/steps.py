"""Turns a ruling about one member into a step: the attempt to submit or update, and the jobs to end."""

from typing import NamedTuple

from reconciler.model.ledger import Attempt, Member, Stop
from reconciler.model.plan import Ending, Step
from reconciler.observation.evidence import Findings
from reconciler.planner.dependencies import Dependencies
from reconciler.planner.drafts import Drafts, differences, same_submission
from reconciler.planner.history import History
from reconciler.planner.lifecycle import SUBMITS, Case, Ruling, interrupts, options_in_force
from reconciler.planner.needs import Upstream
from reconciler.slurm import dependency
from reconciler.slurm.states import phase


class Subject(NamedTuple):
    """All that is known about one declared member."""

    member: Member
    case: Case
    history: History
    upstream: Upstream


class Steps:
    def __init__(self, findings: Findings, drafts: Drafts, dependencies: Dependencies, tidy: bool) -> None:
        """Only a pass that is `tidy` also clears up after earlier ones. A user's order does just what it says."""
        self._findings, self._drafts, self._dependencies, self._tidy = findings, drafts, dependencies, tidy
        self._twin_ids = {row.slurm_id for rows in findings.twins.values() for row in rows} if tidy else set()
        self.closed: list[Attempt] = []
        """Attempts given up before Slurm had them, which is a change to the ledger and none to the cluster."""

    def submit(self, subject: Subject, ruling: Ruling) -> Step:
        member, case, history, upstream = subject
        endings = self._leftovers(history, case)
        if history.current and case.row and ruling.move in ("replace", "requeue"):
            endings.append(Ending(history.current, "replaced" if ruling.move == "replace" else "withdrawn", case.row))
        draft = self._drafts.make(case, member[1], ruling, history.attempts)
        if history.successor and same_submission(history.successor, draft):
            draft = history.successor
        else:
            endings += self._void(history.successor)
        changes = self._drafts.changes(history.current, draft)
        if draft.slurm_id:  # An earlier pass got as far as submitting it.
            return Step("cancel", member, case.job, f"replaced by {draft.slurm_ref}", changes, endings=tuple(endings))
        verb = SUBMITS[ruling.move]
        return Step(verb, member, case.job, ruling.why, changes, draft, tuple(endings), awaits=upstream.awaits)

    def cancel(self, subject: Subject, ruling: Ruling, on_request: bool) -> Step | None:
        member, case, history, _ = subject
        endings = self._leftovers(history, case)
        if on_request and not case.row and (history.successor or ruling.state == "new"):
            # Something must go on record, or the next pass would submit it.
            unsent = history.successor or self._drafts.make(case, member[1], ruling, history.attempts)
            endings.append(Ending(unsent, "cancelled", None))
        else:
            endings += self._void(history.successor)
        if history.current and (case.row or ruling.state == "retrying"):
            stop: Stop = "cancelled" if on_request else "replaced"
            endings.append(Ending(history.current._replace(ordered=""), stop, case.row))
        return Step("cancel", member, case.job, ruling.why, endings=tuple(endings)) if endings else None

    def tend(self, subject: Subject, ruling: Ruling) -> Step | None:
        """For a member whose attempt stays. If its ruling is to submit, that has been held back."""
        member, case, history, upstream = subject
        endings = self._leftovers(history, case)
        if self._tidy and ruling.move not in SUBMITS:
            endings += self._void(history.successor)
        step = Step("update", member, case.job, "", endings=tuple(endings), awaits=upstream.awaits)
        if history.current and ruling.state == "queued":
            step = step._replace(target=history.current, repoint=self._falls_short(subject, history.current))
            if ruling.move == "update":
                changes = differences(options_in_force(history.current, case.options), case.options)
                return step._replace(reason=ruling.why, changes=changes, options=case.options)
            if step.repoint:
                return step._replace(reason="the jobs that it waits for have changed")
        if not endings:
            return None
        twins = not any(ending.stop for ending in endings)
        reason = "a twin: another job has the same attempt" if twins else "left over from an earlier pass"
        return Step("cancel", member, case.job, reason, endings=tuple(endings))

    def remove(self, member: Member, history: History, reason: str, protected: bool) -> Step | None:
        """For a member that is no longer declared."""
        endings = self._leftovers(history, None)
        if history.successor and history.successor.is_draft:
            endings += self._void(history.successor)
        for attempt, row in () if protected else history.live:
            if attempt.is_wanted and not attempt.outcome and row.state != "COMPLETING":
                endings.append(Ending(attempt, "removed", row))
        return Step("cancel", member, None, reason, endings=tuple(endings)) if endings else None

    def _falls_short(self, subject: Subject, attempt: Attempt) -> bool:
        _, case, _, upstream = subject
        if not (case.row and case.job.needs and attempt.version == case.version) or attempt.adopted:
            return False
        if upstream.bad or upstream.later:
            return False
        if self._twin_ids and any(term.slurm_id in self._twin_ids for term in dependency.read(case.row.dependency)):
            return True  # This pass cancels what it waits for.
        return self._dependencies.falls_short(upstream.awaits, case.row, case.options.get("dependency", ""))

    def _leftovers(self, history: History, case: Case | None) -> list[Ending]:
        """Jobs in the queue that no longer speak for their member: twins, and attempts that were given up."""
        if not self._tidy:
            return []
        twins = self._findings.twins
        attempts = filter(None, (*history.attempts, history.successor)) if twins else ()
        endings = [Ending(each, "", twin) for each in attempts for twin in twins.get(each.ticket, ())]
        for attempt, row in history.live:
            if row.state == "COMPLETING" or attempt is history.successor or attempt.has_succeeded:
                continue
            stop: Stop = ""
            if not attempt.is_wanted:
                stop = attempt.stop
            elif case and attempt is not history.current:
                if attempt.outcome or interrupts(case, attempt):
                    stop = "replaced"
                elif phase(row.state) == "queued":
                    stop = "withdrawn"
            if stop:
                endings.append(Ending(attempt, stop, row))
        return endings

    def _void(self, successor: Attempt | None) -> list[Ending]:
        if successor is None:
            return []
        if (row := self._findings.rows.get(successor.ticket)) and phase(row.state) != "ended":
            return [Ending(successor, "void", row)]
        self.closed.append(successor._replace(stop="void"))
        return []
