"""Shares out the places in the queue, when `max_active` or the site's own limit leaves too few.

Every live job or pack takes one, even if it cannot start. So that such jobs never keep out other work, least of all
the retry that they wait for, they give way to it and are submitted again later.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from reconciler.model.actions import Awaited
from reconciler.model.attempt import Member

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
    place: Hashable
    """The one that it has. Or else it gets one with others of this kind, so many to each:"""
    fellows: int = 1
    leaves: Hashable = None
    """The place that it has, if that is not the one that it would have."""


class Shares(NamedTuple):
    left_out: frozenset[Member] = frozenset()
    """Members that could start, but get no place."""
    giving_way: frozenset[Member] = frozenset()
    refused: frozenset[Member] = frozenset()
    """Members that Slurm refuses, or that wait for one: a place alone would not help them."""


def share(candidates: Sequence[Candidate], limit: int | None, taken: int) -> Shares:
    """`candidates` are in dependency order. `taken` places belong to other members."""
    left = {each.leaves for each in candidates} - {None, *(each.place for each in candidates if each.has_place)}
    kept = set[Hashable]()
    while True:  # A place is freed only if all that are to leave it get a new one.
        shares = _share(candidates, limit, taken + len(kept))
        if kept == (kept := kept | (left & {each.leaves for each in candidates if each.member in shares.left_out})):
            return shares


def _share(candidates: Sequence[Candidate], limit: int | None, taken: int) -> Shares:
    turns = _turns(candidates)
    in_use = {each.place for each in candidates if not each.can_give_way or turns.get(each.member) == _UNDER_WAY}
    idle = [each for each in candidates if each.can_give_way and each.place not in in_use]
    new = [each for each in candidates if each.can_start and not each.has_place]
    # A member's turn is never before that of one which it waits for, so whoever gets in finds those there too.
    able = (each for each in candidates if each.can_start and not (each.has_place and each.place in in_use))
    in_line = sorted(able, key=lambda each: turns[each.member])
    places = _places(in_line) | {each.member: each.place for each in candidates if each.has_place}

    def places_of(some: Iterable[Candidate]) -> list[Hashable]:
        return list(dict.fromkeys(places[each.member] for each in some))

    live = taken + len(places_of(each for each in candidates if each.has_place))
    room = len(in_line) if limit is None else max(limit - live + len(places_of(idle)), 0)
    beyond = set(places_of(in_line)[room:])
    left_out = frozenset(each.member for each in in_line if places[each.member] in beyond)
    admitted = [each for each in new if each.member not in left_out]
    over_ours = live + len(places_of(admitted)) - limit if admitted and limit is not None else 0
    over_the_sites = len(places_of(each for each in admitted if each.met_site_limit))

    # The site counts jobs that we don't know of, so even those that wait for this pass's submissions may be in the way.
    hopeful = {each.member: each.place for each in idle if each.can_start and each.member not in left_out}
    # The last go first, since they may wait for earlier ones.
    has_hope = set(hopeful.values())
    idle_places = sorted(places_of(reversed(idle)), key=has_hope.__contains__)
    freed = set(idle_places[: max(min(over_ours, len(idle_places) - len(has_hope)), over_the_sites)])
    giving_way = frozenset(each.member for each in idle if each.place in freed)
    return Shares(
        left_out=left_out | giving_way.intersection(hopeful) if admitted else left_out - {each.member for each in idle},
        giving_way=giving_way,
        refused=frozenset(member for member, turn in turns.items() if turn == _REFUSED),
    )


def _places(in_line: Iterable[Candidate]) -> dict[Member, Hashable]:
    """The place that each would get."""
    places: dict[Member, Hashable] = {}
    before = Counter[Hashable]()
    for each in in_line:
        places[each.member] = each.place, before[each.place] // each.fellows
        before[each.place] += 1
    return places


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
