"""What one look at a cluster found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from reconciler.model.attempt import Run, Ticket
from reconciler.model.layout import Layout

Drop = Literal["withdraw", "cancel"]
"""How a point was taken out of its pack: only if it has not started, or in any case."""


class Row(NamedTuple):
    """One job, or one task of an array, as the controller or accounting shows it. Times are 0 when there is none."""

    slurm_id: str
    slot: int | None
    state: str
    workdir: str = ""
    name: str = ""
    reason: str = ""
    exit_code: int | None = None
    started: int = 0
    ended: int = 0
    preempted: int = 0
    nodes: str = ""
    restarts: int = 0
    dependency: str = ""
    partition: str = ""
    time_limit: str = ""
    cancelled_by: str = ""
    peer: str = ""

    @property
    def slurm_slot(self) -> int | None:
        return self.slot

    @property
    def slurm_ref(self) -> str:
        return self.slurm_id if self.slot is None else f"{self.slurm_id}_{self.slot}"


class Used(NamedTuple):
    kib: int
    """The most memory on any one node; 0 if it ended before the first sample."""
    cpu_seconds: float


class Restart(NamedTuple):
    """What the wrapper wrote about one start of its attempt."""

    started: int = 0
    nodes: str = ""
    host: str = ""
    raw_id: str = ""
    """`SLURM_JOB_ID`, which in an array differs from task to task."""
    ended: int = 0
    verdict: str = ""
    """`succeeded`, a cause, `requeued` by Slurm, `terminated` with no known cause, `early`, or empty before any end."""
    exit_code: int | None = None
    requeued_itself: bool = False
    asked_slurm: bool = False
    preempted: bool = False
    missing: str = ""
    """The outputs that were not there."""
    exited: int = 0
    """When the work ended, if it had heard no signal to stop. The verdict comes later, once Slurm has answered."""
    left: tuple[tuple[str, int], ...] = ()
    """For each output that is a folder, how many files and folders it came to."""
    untouched: str = ""
    """The outputs that were there before, and that the work did not write."""
    bad_nodes: str = ""
    """Those that failed its `node_check`."""
    saved: int = 0
    """When a job with a `checkpoint` was last seen to write."""
    futile: bool = False
    number: int = 0
    """How often Slurm had requeued its job by then."""
    is_over: bool = False
    """Whether the work has ended. A verdict can come before that."""
    used: Used | None = None

    def as_past_run(self) -> Run:
        """For a start after which its job was requeued."""
        return Run(self.started, self.ended, self.nodes, "preempted" if self.preempted else self.verdict or "requeued")

    """None if some of the work ran where the wrapper could not see it."""


class Record(NamedTuple):
    claimant: str = ""
    """The Slurm id that won the right to do the work."""
    restarts: tuple[Restart, ...] = ()

    @property
    def saves(self) -> dict[str, int]:
        """As in `Attempt.saves`."""
        return {str(position): each.saved for position, each in enumerate(self.restarts) if each.saved}


@dataclass(frozen=True, slots=True)
class Survey:
    """The queue, and what must be known about the site to act on it."""

    now: int
    """By the cluster's clock."""
    user: str
    layout: Layout
    rows: Sequence[Row] = ()
    heartbeat: int = 0
    """When another pass last showed that it was submitting."""
    has_records: bool = False
    secret_tokens: frozenset[str] = frozenset()
    visitor: str = ""
    """Who is looking, if that is not `user`, the owner of the jobs."""
    fileless: bool = False
    """No file of the cluster can be read, and so no job's record."""


@dataclass(frozen=True, slots=True)
class Evidence:
    """What could be learned about attempts that the queue does not show as alive."""

    records: Mapping[Ticket, Record] = field(default_factory=dict)
    accounting: Sequence[Row] = ()
    """Oldest first."""
    dropped: Mapping[Ticket, Drop] = field(default_factory=dict)
