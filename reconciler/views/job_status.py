"""How one job stands, as an entry of the document that `status` prints."""

from typing import TypedDict

from reconciler.model.plan import State
from reconciler.views.plan_document import Copy


class Recurrence(TypedDict):
    """Occurrences are in UTC, as in `RECONCILER_SCHEDULED`."""

    last: str | None
    """The occurrence of the latest run that has ended."""
    last_state: State | None
    next: str


class Part(TypedDict):
    """Indices of an array that stand alike."""

    indices: str
    count: int
    state: State
    reason: str
    slurm_reason: str | None
    outdated_reason: str | None
    attempt: int
    slurm_id: str | None


class JobStatus(TypedDict):
    name: str
    state: State
    attempt: int
    """0 before the first."""
    slurm_id: str | None
    slurm_state: str | None
    exit_code: int | None
    reason: str
    commit: str | None
    outdated: bool
    outdated_reason: str | None
    unpublished: list[Copy]
    """The targets that do not hold its outputs yet."""
    missing: list[str]
    """What was found to be gone of its outputs. Only `--verify` looks at all of them."""
    nodes: str | None
    workdir: str | None
    manifest: str
    cluster: str
    declared: bool
    counts: dict[str, int] | None
    """Of an array's indices, by state."""
    restarts: int
    started: int | None
    seconds: int | None
    """How long its latest run has lasted. None if nothing says when it ended."""
    last_output: int | None
    """When a job that runs last wrote to its logs, or to its `watchdog.file`. Of an array, the index silent longest."""
    output_age: int | None
    """Seconds since then, or since the start if there is no output yet."""
    warning: str | None
    stuck: bool
    """It is queued for a reason that can never clear."""
    hand_edit: str | None
    stderr: str | None
    """The end of it, for the first few jobs that failed."""
    schedule: Recurrence | None
    slurm_reason: str | None
    """Slurm's own word for why it is queued."""
    starts: int | None
    """When Slurm expects to start it."""
    needs_attention: bool
    unread: bool
    """Its manifest cannot be read, so it stands as its record has it."""
    parts: list[Part] | None
