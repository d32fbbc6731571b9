"""Keeps the dependency of each queued pack true. It is one for all its points: the sum of what they wait for.

A point that cannot start would hold up the others, so it gives way, and is submitted again once it can.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Literal

from reconciler.model.actions import Awaited
from reconciler.model.attempt import Attempt, Member
from reconciler.model.observation import Row
from reconciler.observation.evidence import Findings
from reconciler.planner.admission import Admission
from reconciler.slurm.pending import AWAITS_TURN
from reconciler.slurm.states import is_held

_Part = Literal["follows", "leaves", "gives way", "stays"]
_Question = Callable[[Admission], bool]


class QueuedPacks:
    """`follows` says whether the pass may repoint a member, and `falls_short` whether it must."""

    def __init__(
        self, admissions: Sequence[Admission], findings: Findings, follows: _Question, falls_short: _Question
    ) -> None:
        self._follows, self._falls_short = follows, falls_short
        self.giving_way: set[Member] = set()
        self.repointed: dict[Member, tuple[Awaited, ...]] = {}
        packs: dict[str, list[Attempt]] = defaultdict(list)
        for attempt in findings.ledger:
            if attempt.pack_size and (row := findings.rows.get(attempt.ticket)) and _has_not_started(row):
                packs[attempt.slurm_ref].append(attempt)
        self._admissions = {each.decision.member: each for each in admissions} if packs else {}
        for points in packs.values():
            self._settle(points)

    def _settle(self, points: Sequence[Attempt]) -> None:
        parts: dict[_Part, list[Member]] = defaultdict(list)
        for point in points:
            parts[self._part(point)].append(point.member)
        followers = [self._admissions[member] for member in parts["follows"]]
        if not followers or parts["stays"]:
            return
        is_waiting = any(row.dependency for _, row in followers[0].decision.situation.history.live)
        if (is_waiting and len(followers) < len(points)) or any(map(self._falls_short, followers)):
            awaits = tuple({awaited: None for each in followers for awaited in each.upstream.awaits})
            self.repointed |= dict.fromkeys(parts["follows"], awaits)
            self.giving_way.update(parts["gives way"])

    def _part(self, point: Attempt) -> _Part:
        if not (admission := self._admissions.get(point.member)):
            return "stays" if point.protect else "leaves"
        decision, upstream = admission.decision, admission.upstream
        facts, situation = decision.facts, decision.situation
        if point.stop or admission.submits or admission.gives_way or decision.rule.do == "cancel":
            return "leaves"
        if not situation.row or len(situation.history.live) > 1:
            return "stays"
        if self._follows(admission) and not (upstream.failed or upstream.absent or upstream.lost):
            return "follows"
        keeps_its_work = facts.begun or (facts.protected and facts.edited)
        may_go = facts.mode == "reconcile" and not (facts.frozen or keeps_its_work or is_held(situation.row))
        return "gives way" if may_go else "stays"


def _has_not_started(pack: Row) -> bool:
    return pack.state == "PENDING" and pack.reason != AWAITS_TURN
