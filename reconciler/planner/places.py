"""Shares out the places in the queue, when `max_active` or the site's own limit leaves too few.

Every live job takes one, even if it cannot start. So that such jobs never keep out other work, least of all the retry
that they wait for, they give way to it and are submitted again later.
"""

from collections.abc import Sequence
from typing import NamedTuple

from reconciler.model.actions import Awaited
from reconciler.model.ledger import Member

_UNDER_WAY, _COMING_BACK, _NEW, _REFUSED = range(4)
"""Turns, from first to last."""


class Candidate(NamedTuple):
    """What a member would have of the queue, were there no limit."""

    member: Member
    awaits: tuple[Awaited, ...]
    has_place: bool
    can_start: bool
    can_give_way: bool
    comes_back: bool
    met_site_limit: bool
    was_refused: bool
    """Slurm refused it as it is now, and will most likely do so again."""


class Shares(NamedTuple):
    left_out: frozenset[Member] = frozenset()
    """Members that could start, but get no place."""
    giving_way: frozenset[Member] = frozenset()
    refused: frozenset[Member] = frozenset()
    """Members that Slurm refuses, or that wait for one: a place alone would not help them."""


def share(candidates: Sequence[Candidate], limit: int | None, taken: int) -> Shares:
    """`candidates` are in dependency order. `taken` places belong to other members."""
    turns = _turns(candidates)
    idle = [each for each in candidates if each.can_give_way and turns.get(each.member) != _UNDER_WAY]
    new = [each for each in candidates if each.can_start and not each.has_place]
    # A member's turn is never before that of one which it waits for, so whoever gets in finds those there too.
    in_line = sorted((each for each in candidates if _is_in_line(each, turns)), key=lambda each: turns[each.member])
    live = taken + sum(each.has_place for each in candidates)

    room = len(in_line) if limit is None else max(limit - live + len(idle), 0)
    left_out = frozenset(each.member for each in in_line[room:])
    admitted = [each for each in new if each.member not in left_out]
    over_ours = live + len(admitted) - limit if admitted and limit is not None else 0
    over_the_sites = sum(each.met_site_limit for each in admitted)

    # The last go first, since they may wait for earlier ones.
    stalled = [each.member for each in reversed(idle) if not each.can_start or each.member in left_out]
    # The site counts jobs that we don't know of, so even those that wait for this pass's submissions may be in the way.
    hopeful = [each.member for each in reversed(idle) if each.can_start and each.member not in left_out]
    giving_way = frozenset([*stalled, *hopeful][: max(min(over_ours, len(stalled)), over_the_sites)])
    return Shares(
        left_out=left_out | giving_way.intersection(hopeful) if admitted else left_out - {each.member for each in idle},
        giving_way=giving_way,
        refused=frozenset(member for member, turn in turns.items() if turn == _REFUSED),
    )


def _is_in_line(candidate: Candidate, turns: dict[Member, int]) -> bool:
    if not candidate.can_start:
        return False
    return not candidate.has_place or (candidate.can_give_way and turns[candidate.member] != _UNDER_WAY)


def _turns(candidates: Sequence[Candidate]) -> dict[Member, int]:
    """Of the members that can start: their own turn, or the last of those that they wait for."""
    turns: dict[Member, int] = {}
    last: dict[Awaited, int] = {}
    for each in candidates:
        if each.can_start:
            for awaited in each.awaits:
                if awaited not in last:
                    last[awaited] = max(turns[member] for member in awaited.members)
            turns[each.member] = max([_own_turn(each), *(last[awaited] for awaited in each.awaits)])
    return turns


def _own_turn(candidate: Candidate) -> int:
    if candidate.has_place:
        return _UNDER_WAY
    if candidate.was_refused:
        return _REFUSED
    return _COMING_BACK if candidate.comes_back else _NEW
