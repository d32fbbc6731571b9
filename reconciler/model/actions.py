"""The changes that a pass can make to a cluster. Each is about one member."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from reconciler.model.attempt import Attempt, Member, Stop
from reconciler.model.job import Job, Options
from reconciler.model.observation import Row
from reconciler.model.tuples import quick_to_copy

Verb = Literal["submit", "resubmit", "update", "replace", "cancel"]
"""What a plan calls an action."""


class Change(NamedTuple):
    field: str
    before: str | None
    after: str | None


@dataclass(frozen=True, slots=True, eq=False)
class Awaited:
    """Members that a job must wait for.

    Thousands of jobs may wait for the same thousands. They share one of these, which is told from others by identity.
    """

    members: tuple[Member, ...]
    allow_failed: bool


class Ending(NamedTuple):
    """A job to take out of the queue, or an attempt to close. A twin has no stop, as its attempt goes on."""

    attempt: Attempt
    stop: Stop
    row: Row | None

    @property
    def only_if_queued(self) -> bool:
        return self.stop in ("", "withdrawn")

    @property
    def is_new(self) -> bool:
        """Whether this pass gives the attempt up, and does not just finish what an earlier one decided."""
        return self.stop != self.attempt.stop


@quick_to_copy
class Submit(NamedTuple):
    """Hands an attempt to Slurm."""

    verb: Literal["submit", "resubmit", "replace"]
    job: Job
    draft: Attempt
    """It has a token only if it is on record already."""
    reason: str
    changes: tuple[Change, ...] = ()
    awaits: tuple[Awaited, ...] = ()
    endings: tuple[Ending, ...] = ()
    """The job that it replaces is ended only once Slurm has accepted the draft."""
    rerun: bool = False
    """Whether the member had succeeded."""
    changed_files: tuple[str, ...] = ()
    """Those that it ships, and that its last attempt had otherwise."""

    @property
    def member(self) -> Member:
        return self.draft.job, self.draft.task

    @property
    def is_destructive(self) -> bool:
        """Whether it ends a job, or runs again what has already had its turn."""
        return bool(self.endings) or (self.verb == "submit" and self.draft.number > 1)


class Update(NamedTuple):
    """Changes a queued job in place."""

    job: Job
    attempt: Attempt
    row: Row
    reason: str
    changes: tuple[Change, ...] = ()
    updated: Attempt | None = None
    """The attempt with its new resources, if those change."""
    repoint: bool = False
    """Whether its dependency is set anew, to `awaits`."""
    awaits: tuple[Awaited, ...] = ()
    endings: tuple[Ending, ...] = ()

    @property
    def verb(self) -> Verb:
        return "update"

    @property
    def member(self) -> Member:
        return self.attempt.member

    @property
    def is_destructive(self) -> bool:
        return bool(self.endings or self.updated)


class Cancel(NamedTuple):
    """Ends jobs, with none to take their place."""

    member: Member
    job: Job | None
    """None once its manifest is gone."""
    reason: str
    endings: tuple[Ending, ...]
    changes: tuple[Change, ...] = ()
    makes_room: bool = False
    """Whether this pass's submissions need its place, so that it must come first."""

    @property
    def verb(self) -> Verb:
        return "cancel"

    @property
    def is_destructive(self) -> bool:
        return True


Action = Submit | Update | Cancel


def new_resources(action: Action) -> Options | None:
    """What Slurm is asked for, if anything."""
    if isinstance(action, Submit):
        return action.draft.options
    return action.updated.options if isinstance(action, Update) and action.updated else None
