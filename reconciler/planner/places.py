"""Shares out the places in the queue, when `max_active` or the site's own limit leaves too few.

Every live job takes one, even if it cannot start. So that such jobs never keep out other work, least of all the retry
that they wait for, they give way to it and are submitted again later.
"""

from collections.abc import Sequence
from typing import NamedTuple

from reconciler.model.actions import Awaited
from reconciler.model.ledger import Member

_UNDER_WAY, _COMING_BACK, _NEW = range(3)
"""Turns, from first to last."""


class Claim(NamedTuple):
    """What a member would have of the queue, were there no limit."""

    member: Member
    awaits: tuple[Awaited, ...]
    has_place: bool
    can_start: bool
    can_give_way: bool
    comes_back: bool
    met_site_limit: bool


class Shares(NamedTuple):
    left_out: frozenset[Member]
    """Members that could start, but get no place."""
    giving_way: frozenset[Member]


def share(claims: Sequence[Claim], limit: int | None, taken: int) -> Shares:
    """`claims` are in dependency order. `taken` places belong to members that make no claim."""
    turns = _turns(claims)
    idle = [claim for claim in claims if claim.can_give_way and turns.get(claim.member) != _UNDER_WAY]
    new = [claim for claim in claims if claim.can_start and not claim.has_place]
    # A member's turn is never before that of one which it waits for, so whoever gets in finds those there too.
    in_line = sorted((claim for claim in claims if _is_in_line(claim, turns)), key=lambda claim: turns[claim.member])
    live = taken + sum(claim.has_place for claim in claims)

    room = len(in_line) if limit is None else max(limit - live + len(idle), 0)
    left_out = frozenset(claim.member for claim in in_line[room:])
    admitted = [claim for claim in new if claim.member not in left_out]
    over_ours = live + len(admitted) - limit if admitted and limit is not None else 0
    over_the_sites = sum(claim.met_site_limit for claim in admitted)

    # The last go first, since they may wait for earlier ones.
    stalled = [claim.member for claim in reversed(idle) if not claim.can_start or claim.member in left_out]
    giving_way = frozenset(stalled[: max(over_ours, over_the_sites, 0)])
    return Shares(left_out if admitted else left_out - {claim.member for claim in idle}, giving_way)


def _is_in_line(claim: Claim, turns: dict[Member, int]) -> bool:
    if not claim.can_start:
        return False
    return not claim.has_place or (claim.can_give_way and turns[claim.member] != _UNDER_WAY)


def _turns(claims: Sequence[Claim]) -> dict[Member, int]:
    """Of the members that can start: their own turn, or the last of those that they wait for."""
    turns: dict[Member, int] = {}
    last: dict[Awaited, int] = {}
    for claim in claims:
        if claim.can_start:
            for awaited in claim.awaits:
                if awaited not in last:
                    last[awaited] = max(turns[member] for member in awaited.members)
            own = _UNDER_WAY if claim.has_place else _COMING_BACK if claim.comes_back else _NEW
            turns[claim.member] = max([own, *(last[awaited] for awaited in claim.awaits)])
    return turns
