"""What we remember between passes: every attempt of every job."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Literal, NamedTuple, Self

from reconciler.model.job import Cause, Options
from reconciler.model.packages import digest_of
from reconciler.model.tuples import NOTHING, quick_to_copy

Member = tuple[str, int | None]
"""The unit that is run, retried and cancelled: a job's name and, in an array, one of its indices."""

Ticket = tuple[str, int | None]
"""What identifies an attempt to Slurm and on disk: its token and, in a Slurm array or a pack, its slot."""

Outcome = Cause | Literal["", "succeeded", "unknown"]

Stop = Literal["", "removed", "replaced", "withdrawn", "void", "cancelled"]
"""Why we ended an attempt. `withdrawn` holds only while it is queued; a `void` one was never wanted to start."""

Setback = Literal["", "refused", "limit", "deferred"]
"""Why an attempt on record is not with Slurm. Empty, with no id, means that it may be on its way."""

Retry = Literal["", "retry", "retry-latest", "retry-force"]
"""A user's order to run a member again."""

Start = Literal["", "resume", "fresh"]
"""With such an order: from the old work folder, or from nothing."""

Phase = Literal["draft", "submitted", "given up", "unknown", "ended"]
"""How far an attempt has come. A draft is on record and wanted, but not known to have reached Slurm."""


class Run(NamedTuple):
    """One start of an attempt. There are several when Slurm, or the job itself, requeued it."""

    started: int
    ended: int
    nodes: str
    cause: str


@quick_to_copy
class Attempt(NamedTuple):
    """One submission of one member. A tuple, since a ledger holds many thousands."""

    job: str
    task: int | None
    token: str
    slot: int | None = None
    number: int = 1
    manifest: str = ""

    # What was submitted.
    version: str = ""
    """A digest of the work, and of the versions of all that it needs."""
    fingerprint: str = ""
    revision: str = ""
    spec: str = ""
    """Where `Ledger.specs` has the work's keys."""
    files: str = ""
    packages: str = ""
    """The name of its environment. `Ledger.specs` has the packages' versions, under their digest."""
    options: Options = NOTHING
    """The resources in force, as Slurm was told them."""
    replays: str = ""
    """The ticket, as text, of the attempt whose work this one repeats, when that is not the manifest's any more."""
    commit: str = ""
    clean: bool = False
    created: int = 0
    why: str = ""
    scheduled: int = 0
    """The occurrence of the run that it belongs to, if its job recurs."""

    # Where it runs.
    base: str = ""
    home: str = ""
    """The job's name in paths, which outlasts a rename."""
    workdir: str = ""
    stdout: str = ""
    stderr: str = ""
    """Patterns for the logs, relative to the work folder or absolute."""

    # How it is looked after.
    protect: bool = False
    spent: Mapping[str, int] = NOTHING
    """Retries that earlier attempts of this version used, by cause."""
    streak: int = 0
    """Quick failures in a row before this attempt."""
    adopted: str = ""
    """The Slurm name of a job that we took over, which carries no token."""
    ordered: Retry = ""
    """On a member's newest attempt, it holds for every pass until another attempt is with Slurm."""
    stands_over: int = 0
    """The number of the newest attempt when the manifest went back to this one, which had succeeded."""

    # What Slurm made of it.
    slurm_id: str = ""
    peer: str = ""
    """The cluster that sbatch named after the id."""
    width: int = 0
    """How many slots share the id; 0 if that is not known."""
    setback: Setback = ""
    updating: Options = NOTHING
    """Changes to `options` that a pass set out to make, and may or may not have made."""
    fixed: bool = False
    """Slurm refused to update it in place."""
    seen: str = ""
    """Its partition and time limit as first observed. A later difference is an edit by hand."""
    stop: Stop = ""
    outcome: Outcome = ""
    exit_code: int | None = None
    detail: str = ""
    ended: int = 0
    runs: tuple[Run, ...] = ()
    requeues: Mapping[str, int] = NOTHING
    """Retries that it used by requeuing itself, by cause."""

    # What format 1 has no place for in a row. See `codec.NOTES`.
    declared: str = ""
    """A digest of the resources that the manifest declared, if something stood between those and `options`."""
    policy: str = ""
    """A digest of the policy that did."""
    held: bool = False
    """It is submitted held, since someone held the job that it replaces."""
    told: int = 0
    """0 if no webhook awaits its events. Otherwise the number of the first restart that is yet to be announced."""
    writes: str = ""
    """The paths of its outputs that lie outside a work folder of its own, one to a line."""
    forced: bool = False
    """It was ordered by `retry --force`, which voids the successes before it."""
    voided: str = ""
    """Why its success no longer counts."""
    left: Mapping[str, int] = NOTHING
    """For each output that is a folder, how many files and folders it came to."""
    untouched: str = ""
    """The outputs that were there before it, and that it did not write."""
    needed: str = ""
    """The jobs that it needs, and their versions. See `planner.causes`."""
    cause: str = ""
    """The change that led to its version, for the plans of its dependents."""
    cells: Mapping[str, str] = NOTHING
    """What its work read of its sheet, beside the keys."""
    unrecorded: bool = False
    """It may step aside where no pass can read its record, so `ExitCode.STEPPED_ASIDE` is ours."""
    failed_on: str = ""
    """The nodes on which the attempts that it retries failed, the latest first, with commas between."""
    avoids: str = ""
    """The nodes that Slurm was told to exclude, beside those in `options`."""
    saves: Mapping[str, int] = NOTHING
    """When each run was last seen to save, by its position in `runs`."""
    ordered_start: Start = ""
    """It goes with `ordered`."""
    resumes: str = ""
    """The work folder of older work, which its own is to have a copy of."""
    resumes_files: str = ""
    """The shipped files of that work, which are left behind."""

    # What only format 2 holds.
    grown: Options = NOTHING
    """Those of `options` that have grown, as they were before that."""
    bad_nodes: str = ""
    """Those that failed its `node_check`."""
    fresh: int = 0
    """The number of the attempt from which `retry --fresh` gave it another state folder."""
    futile: bool = False
    """Too many restarts in a row saved nothing under `checkpoint.path`, so no retry follows."""
    inputs: Mapping[str, str] = NOTHING
    """The stamp of each of its `inputs`."""
    point: Mapping[str, str] = NOTHING
    """The whole row that its fingerprint was made from, if that was before its table had a `key`."""
    pack: str = ""
    max_parallel: int = 0
    """What its manifest said of these two."""
    pack_size: int = 0
    """How many slots in a row share one task of the Slurm array; 0 if it is in no pack."""
    lanes: int = 0
    """How many points of its pack run side by side."""
    checked: bool = False
    """See `Handling.checked`. In any other attempt, those exit codes are the work's own."""

    @property
    def member(self) -> Member:
        return self.job, self.task

    @property
    def ticket(self) -> Ticket:
        return self.token, self.slot

    @property
    def slurm_slot(self) -> int | None:
        """The task of the Slurm array that runs it."""
        return self.slot // self.pack_size if self.pack_size and self.slot else self.slot

    @property
    def carrier(self) -> Ticket:
        """The ticket that its Slurm job shows, which the points of a pack share."""
        return self.token, self.slurm_slot

    @property
    def slurm_ref(self) -> str:
        """How Slurm's commands name it, or its pack: `12`, or `12_3` in an array."""
        return self.slurm_id if self.slot is None or not self.slurm_id else f"{self.slurm_id}_{self.slurm_slot}"

    @property
    def phase(self) -> Phase:
        if self.outcome:
            return "unknown" if self.outcome == "unknown" else "ended"
        if not self.is_wanted:
            return "given up"
        return "submitted" if self.slurm_id else "draft"

    @property
    def is_draft(self) -> bool:
        return not self.slurm_id and self.may_work

    @property
    def is_open(self) -> bool:
        """Whether there is anything left to learn about how it ends."""
        return self.outcome in ("", "unknown")

    @property
    def is_wanted(self) -> bool:
        """Whether its job may work. One that was withdrawn may, if it starts before it is taken out of the queue."""
        return self.stop in ("", "withdrawn")

    @property
    def may_work(self) -> bool:
        """It is wanted, and has not been seen to end."""
        return not self.outcome and self.is_wanted

    @property
    def is_void(self) -> bool:
        """It was given up before it stood for its member, and counts for nothing."""
        return self.stop == "void"

    @property
    def has_run(self) -> bool:
        """Whether it has ended after its work began, or may have."""
        return bool(self.runs) or self.outcome in ("unknown", "succeeded")

    @property
    def has_succeeded(self) -> bool:
        return self.outcome == "succeeded"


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
            if token in [old.token for old in history]:
                attempts[member] = tuple([new if old.token == token else old for old in history])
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
    grouped: dict[Member, list[Attempt]] = {}
    for attempt in attempts:
        grouped.setdefault(attempt.member, []).append(attempt)
    return {member: tuple(history) for member, history in grouped.items()}


def member_name(member: Member) -> str:
    job, task = member
    return job if task is None else f"{job}[{task}]"


def ticket_text(ticket: Ticket) -> str:
    """A ticket as the wrapper spells it: `TOKEN/SLOT`, with slot 0 outside an array."""
    token, slot = ticket
    return f"{token}/{slot or 0}"
