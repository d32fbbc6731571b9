"""Turns what was decided and admitted for a member into its action: what to submit or update, and what to end."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from reconciler.model.actions import Action, Cancel, Ending, Submit, Update
from reconciler.model.attempt import Attempt, Member
from reconciler.model.request import Mode
from reconciler.observation.evidence import Findings
from reconciler.planner import reasons, resources
from reconciler.planner.admission import Admission
from reconciler.planner.decisions import Decision
from reconciler.planner.dependencies import Dependencies
from reconciler.planner.drafts import Drafts
from reconciler.planner.leftovers import leftovers, may_have_leftovers, reason_for, void
from reconciler.planner.queued_packs import QueuedPacks


class Effect(NamedTuple):
    action: Action | None = None
    closed: tuple[Attempt, ...] = ()
    """Attempts that are given up before Slurm had them, which changes the ledger and not the cluster."""

    @classmethod
    def of(cls, action: Action) -> "Effect":
        closed = [ending for ending in action.endings if ending.stop == "void" and not ending.row]
        if closed:
            action = action._replace(endings=tuple(ending for ending in action.endings if ending not in closed))
        is_empty = isinstance(action, Cancel) and not action.endings
        return cls(None if is_empty else action, tuple(ending.attempt._replace(stop="void") for ending in closed))


_NO_EFFECT = Effect()


@dataclass(frozen=True)
class Actions:
    admissions: Sequence[Admission]
    findings: Findings
    drafts: Drafts
    current: Mapping[Member, Attempt]
    """With the draft of each member that is admitted."""
    dependencies: Dependencies
    mode: Mode

    def of(self, admission: Admission) -> Effect:
        decision = admission.decision
        if admission.submits:
            return Effect.of(self._submit(admission))
        if admission.gives_way:
            return Effect.of(self._give_way(decision, "other work needs its place"))
        if decision.member in self._packs.giving_way:
            return Effect.of(self._give_way(decision, "would hold up its pack"))
        if decision.rule.do == "cancel":
            return Effect.of(self._cancel(decision))
        if self._is_left_alone(decision):
            return _NO_EFFECT
        endings = self._leftovers(decision)
        if self._tidies(decision) and not decision.rule.submits:
            endings += void(decision.situation.history)
        if update := self._update(admission):
            return Effect.of(update._replace(endings=tuple(endings)))
        if endings:
            return Effect.of(Cancel(decision.member, decision.situation.job, reason_for(endings), tuple(endings)))
        return _NO_EFFECT

    def _is_left_alone(self, decision: Decision) -> bool:
        """As most members are: there is no dependency to set, and nothing to clear up after."""
        situation = decision.situation
        if decision.rule.do != "leave" or situation.job.needs:
            return False
        return not may_have_leftovers(situation.history, self.findings.twins)

    def _submit(self, admission: Admission) -> Submit | Cancel:
        decision, draft = admission.decision, self.current[admission.decision.member]
        job, history, do = decision.situation.job, decision.situation.history, decision.rule.do
        endings = self._leftovers(decision)
        if history.current and do in ("replace", "replace_if_pending"):
            endings.append(
                Ending(history.current, "replaced" if do == "replace" else "withdrawn", decision.situation.row)
            )
        if draft is not history.successor:
            endings += void(history)
        changes = self.drafts.changes(history.current, draft, job)
        if draft.slurm_id:  # An earlier pass got as far as submitting it.
            return Cancel(decision.member, job, f"replaced by {draft.slurm_ref}", tuple(endings), changes)
        verb = do if do in ("submit", "resubmit") else "replace"
        rerun = decision.facts.state == "succeeded" and not decision.facts.rescheduled
        awaits = admission.upstream.awaits
        reason = draft.why if decision.start else reasons.why(decision)
        changed_files: tuple[str, ...] = ()
        if history.current and history.current.files != draft.files == job.files.digest:
            changed_files = decision.situation.edits.paths(history.current, job)
        return Submit(verb, job, draft, reason, changes, awaits, tuple(endings), rerun, changed_files)

    def _cancel(self, decision: Decision) -> Cancel:
        situation, state, ordered = decision.situation, decision.facts.state, self.mode == "cancel"
        history, endings = situation.history, self._leftovers(decision)
        if ordered and not situation.row and (history.successor or state != "retrying"):
            # Something must go on record, or the next pass would submit it.
            endings.append(Ending(history.successor or self.drafts.following(decision), "cancelled", None))
        else:
            endings += void(history)
        if history.current and (situation.row or state == "retrying"):
            # The ending is written after the decision's notes, and must not bring back an order that they cleared.
            attempt = history.current._replace(ordered="")
            endings.append(Ending(attempt, "cancelled" if ordered else "replaced", situation.row))
        return Cancel(decision.member, situation.job, reasons.why(decision), tuple(endings))

    def _give_way(self, decision: Decision, why: str) -> Cancel:
        situation = decision.situation
        endings = tuple(Ending(attempt, "withdrawn", row) for attempt, row in situation.history.live)
        reason = f"it cannot start yet, and {why}; a later pass submits it again"
        return Cancel(decision.member, situation.job, reason, endings, makes_room=True)

    def _update(self, admission: Admission) -> Update | None:
        decision, awaits = admission.decision, admission.upstream.awaits
        job, attempt, row = decision.situation.job, decision.situation.history.current, decision.situation.row
        if not (attempt and row and decision.facts.state == "queued" and self._follows_needs(decision)):
            return None
        if attempt.pack_size:
            repoint, awaits = decision.member in self._packs.repointed, self._packs.repointed.get(decision.member, ())
        else:
            repoint = self._follows(admission) and self._falls_short(admission)
        update = Update(job, attempt, row, "the jobs that it waits for have changed", (), None, repoint, awaits)
        if decision.rule.do == "update":
            updated = resources.given_to(attempt, job) if decision.facts.updatable else attempt._replace(updating={})
            updated = self.drafts.placed(updated)
            changes = resources.update(attempt, updated)
            return update._replace(reason=reasons.why(decision), changes=changes, updated=updated)
        return update if repoint else None

    @cached_property
    def _packs(self) -> QueuedPacks:
        return QueuedPacks(self.admissions, self.findings, self._follows, self._falls_short)

    def _follows(self, admission: Admission) -> bool:
        """Whether its dependency is ours to set."""
        decision, facts = admission.decision, admission.decision.facts
        is_ours = bool(decision.situation.job.needs) and not (facts.edited or facts.adopted)
        return is_ours and self._follows_needs(decision)

    def _falls_short(self, admission: Admission) -> bool:
        situation = admission.decision.situation
        if not (situation.row and (attempt := situation.history.current)):
            return False
        return self.dependencies.falls_short(admission.upstream, situation.row, attempt.options.get("dependency", ""))

    def _follows_needs(self, decision: Decision) -> bool:
        """Dependents follow a retry, selected or not."""
        if self.mode == "retry":
            return not decision.facts.frozen
        return decision.is_in_reach and self.mode != "cancel"

    def _tidies(self, decision: Decision) -> bool:
        """An order does just what it says, and a pass that tends ends nothing."""
        return decision.is_in_reach and self.mode == "reconcile"

    def _leftovers(self, decision: Decision) -> list[Ending]:
        situation = decision.situation
        return leftovers(situation.history, situation, self.findings.twins) if self._tidies(decision) else []
