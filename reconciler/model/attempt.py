"""One submission of one member: what was sent, and what Slurm made of it."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from reconciler.model.job import Cause, Options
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
    cancelled_twins: str = ""
    """The ids of those that a pass set out to cancel, with spaces between. One may start, and claim it, before that."""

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


def member_name(member: Member) -> str:
    job, task = member
    return job if task is None else f"{job}[{task}]"


def ticket_text(ticket: Ticket) -> str:
    """A ticket as the wrapper spells it: `TOKEN/SLOT`, with slot 0 outside an array."""
    token, slot = ticket
    return f"{token}/{slot or 0}"
