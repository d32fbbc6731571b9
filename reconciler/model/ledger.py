"""What we remember between passes: every attempt of every job."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain, groupby
from operator import attrgetter
from typing import NamedTuple, Self

from reconciler.model.attempt import Attempt, Member, Ticket
from reconciler.model.packages import digest_of


@dataclass(frozen=True, slots=True)
class Ledger:
    """One cluster's attempts. Those that no decision needs any more are in the archive, which is read on demand."""

    user: str = ""
    serial: int = 0
    commit: str = ""
    """The last commit that was applied."""
    written: int = 0
    attempts: Mapping[Member, tuple[Attempt, ...]] = field(default_factory=dict)
    """Oldest first."""
    specs: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    elsewhere: Mapping[str, str] = field(default_factory=dict)
    """The cluster of each manifest that belonged to another one at the last pass."""
    archive: tuple[str, ...] = ()
    moved_to: str = ""
    """The store that has taken over. A pass must not use a ledger that has one."""
    nodes_cleared: int = 0
    """When the nodes to avoid were last forgotten. No failure until then counts against a node."""
    recalled: frozenset[Ticket] = frozenset()
    """Which of `attempts` are copies from the archive. Never stored."""
    listings: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """What each set of shipped files holds, by its digest. See `planner.edits`. The archive has none."""

    def __iter__(self) -> Iterator[Attempt]:
        return chain.from_iterable(self.attempts.values())

    def put(self, changed: Iterable[Attempt]) -> Self:
        """This ledger with each attempt in place of the one with its ticket, or else added as the newest."""
        attempts = dict(self.attempts)
        for new in changed:
            member, token = new.member, new.token
            history = attempts.get(member, ())
            for position, old in enumerate(history):
                if old.token == token:
                    attempts[member] = (*history[:position], new, *history[position + 1 :])
                    break
            else:
                attempts[member] = (*history, new)
        return replace(self, attempts=attempts)

    def homes(self) -> dict[str, str]:
        """Each job's name in paths."""
        return {job: history[-1].home for (job, _), history in self.attempts.items()}

    def with_archive(self, part: str) -> Self:
        return replace(self, archive=(*self.archive, part))

    def only(self, attempts: Collection[Attempt]) -> Self:
        """This ledger with just these attempts, and the specs that they refer to."""
        keys = dict.fromkeys(
            key for each in attempts for key in (each.spec, each.packages and digest_of(each.packages))
        )
        specs = {key: self.specs[key] for key in keys if key in self.specs}
        shipped = {each.files for each in attempts} if self.listings else ()
        listings = {digest: listing for digest, listing in self.listings.items() if digest in shipped}
        return replace(self, attempts=by_member(attempts), specs=specs, listings=listings, recalled=frozenset())

    def recall(self, past: "Ledger") -> Self:
        """This ledger with the archived attempts of `past` among its own. Its own copy of an attempt is the newer."""
        known = {attempt.ticket for attempt in self}
        attempts, recalled = dict(self.attempts), set(self.recalled)
        for member, history in past.attempts.items():
            if older := [attempt for attempt in history if attempt.ticket not in known]:
                recalled.update(attempt.ticket for attempt in older)
                attempts[member] = tuple(sorted((*older, *attempts.get(member, ())), key=lambda a: a.number))
        return replace(self, attempts=attempts, specs={**past.specs, **self.specs}, recalled=frozenset(recalled))


class Missing(NamedTuple):
    """No ledger is there, which is not the same as one that cannot be read."""

    others: tuple[str, ...] = ()
    """The project's clusters that have one in the same place."""


class Remains(NamedTuple):
    """What a store still has when its ledger is damaged or gone, unchecked."""

    serial: int
    previous: bytes
    archive: tuple[bytes, ...]


def by_member(attempts: Iterable[Attempt]) -> dict[Member, tuple[Attempt, ...]]:
    grouped: dict[Member, tuple[Attempt, ...]] = {}
    for member, some in groupby(attempts, key=attrgetter("job", "task")):
        grouped[member] = grouped.get(member, ()) + tuple(some)
    return grouped
