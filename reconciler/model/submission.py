"""What is handed to a cluster, and what comes back."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from reconciler.model.attempt import Attempt
from reconciler.model.job import File, Options
from reconciler.model.observation import Row

Read = Callable[[File], Iterable[bytes]]
"""Gives a file of the repository in pieces. If it is no longer what was planned with, it raises before it ends."""


@dataclass(frozen=True, slots=True)
class Bundle:
    """What must be on the shared file system before a job starts, by absolute path."""

    folders: frozenset[str] = frozenset()
    """One with `/./` in it is made only if what is before that exists: a missing `workdir` is a fault."""
    texts: Mapping[str, bytes] = field(default_factory=dict)
    files: Mapping[str, File] = field(default_factory=dict)
    """Files of the repository. They are named by content, so one that is there already is not sent again."""
    secrets: Mapping[str, bytes] = field(default_factory=dict, repr=False)


@dataclass(frozen=True, slots=True)
class Submission:
    """One call of sbatch."""

    options: Options
    """Complete, with `chdir`, `array`, `dependency` and the logs."""
    wrapper: str
    """The path of the batch script, which is in the bundle."""
    args: tuple[str, ...]
    bundle: Bundle
    components: tuple[Options, ...] = ()
    """What each part of a heterogeneous job adds to `options`."""


class Receipt(NamedTuple):
    """`unknown` means that the job may be queued, or may yet appear. `unsent` means that Slurm was never asked."""

    answer: Literal["accepted", "refused", "limit", "unknown", "unsent"]
    slurm_id: str = ""
    peer: str = ""
    message: str = ""
    is_guess: bool = False
    """Of a `limit`: whether it is not known that one job fewer of the user's would make room."""


class Forecast(NamedTuple):
    start: str = ""
    """When Slurm expects to start the job, by the cluster's clock, if it said."""
    fault: str = ""
    """Why the job would be refused, or would pend for ever."""


class Target(NamedTuple):
    """A job, or some tasks of one array."""

    slurm_id: str
    slots: tuple[int, ...] = ()
    peer: str = ""

    @classmethod
    def of(cls, tasks: Sequence[Attempt | Row]) -> "Target":
        """They all have one id."""
        slots = sorted({slot for task in tasks if (slot := task.slurm_slot) is not None})
        return cls(tasks[0].slurm_id, tuple(slots), tasks[0].peer)


class JobUpdate(NamedTuple):
    target: Target
    options: Options
    """As sbatch names them. An empty value clears the setting."""
