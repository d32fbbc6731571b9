"""What the rules may ask about a member, and how each answer is found."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from reconciler.model.attempt import Attempt, Member, Retry
from reconciler.model.job import Job, OnChange
from reconciler.model.observation import Row
from reconciler.model.packages import digest_of
from reconciler.model.request import Mode
from reconciler.planner import inputs, resources, retries
from reconciler.planner.edits import Edits, columns, some
from reconciler.planner.growth import Growth
from reconciler.planner.history import History
from reconciler.slurm.pending import AWAITS_TURN
from reconciler.slurm.states import phase

OwnState = Literal["new", "queued", "running", "succeeded", "retrying", "failed", "cancelled", "unknown"]
"""The states that follow from a member's own attempts. The others say what holds it back."""


class Facts(NamedTuple):
    mode: Mode | Literal[""]
    """What the pass is asked to do with it. Empty if it is not selected."""
    state: OwnState
    order: Literal["", "retry", "anew"] = ""
    """A retry that was ordered, now or earlier. `anew` is `--force`, or `--latest` for an outdated member."""
    removed: bool = False
    frozen: bool = False
    protected: bool = False
    service: bool = False
    on_change: OnChange = "replace"
    """`keep` holds only for one revision, and a service is always replaced."""
    first: bool = False
    """It has had no attempt."""
    edited: bool = False
    """Its attempt is of another version than the one that is declared."""
    files_edited: bool = False
    resources_edited: bool = False
    updatable: bool = False
    """Slurm can give it its new resources in place."""
    done: bool = False
    """The declared version has succeeded, by this attempt or an earlier one."""
    begun: bool = False
    """Its work has started before."""
    adopted: bool = False
    due: bool = False
    """Its back-off is over."""
    lost: bool = False
    """It has succeeded, but its outputs have been overwritten, or are gone and are to be made again."""
    rescheduled: bool = False
    """It recurs, and its attempt is of another occurrence than its series is at."""
    ahead: bool = False
    """Its attempt is of an occurrence that is not due yet."""
    outgrown: bool = False
    """It ran out of memory or time, and can be given more."""
    misplaced: bool = False
    """It is queued, other nodes are to be avoided than Slurm was told, and Slurm can be told so."""
    regrouped: bool = False
    """Its `pack` or `max_parallel` has changed, and the Slurm job that it waits in has not started."""


@dataclass(slots=True)
class Situation:
    """All that is known about one declared member."""

    member: Member
    job: Job
    version: str
    """The one that is declared."""
    history: History
    done: Attempt | None
    """The attempt by which `version` has succeeded, if it has. A service is never done."""
    row: Row | None
    """Of the current attempt's job, while that is alive."""
    now: int
    ill_timed: str
    """How what it needs was different when its attempt ran, though its version is the same."""
    edits: Edits
    growth: Growth
    """What follows from the end of the current attempt."""
    avoids: str
    """The nodes that the current attempt is to keep away from, while it is queued."""

    def edited(self, attempt: Attempt) -> str:
        """The columns or tracked files that make its work another than the attempt's, after a colon, if any do."""
        job = self.job
        names = [f"column {each} is {job.row[each]!r}, was {attempt.cells[each]!r}" for each in columns(attempt, job)]
        return _after_colon(some(names) or self.tracked_files(attempt))

    def tracked_files(self, attempt: Attempt) -> str:
        return self.edits.files(attempt, self.job) if self.job.handling.track_files else ""

    def edited_files(self, attempt: Attempt) -> str:
        return _after_colon(self.edits.files(attempt, self.job))

    def outdates(self, attempt: Attempt) -> str:
        """Why running it now would not give what the attempt gives, whatever the jobs that it needs are like."""
        if attempt.version != self.version:
            if names := inputs.changed(self.job, attempt):
                return f"its input {names[0]} changed"
            is_own = attempt.fingerprint != self.job.fingerprint
            return f"its work changed{self.edited(attempt)}" if is_own else "a job that it needs changed"
        if attempt.files != self.job.files.digest:
            is_same = digest_of(attempt.packages) == (self.job.packages.digest if self.job.packages else "")
            return f"its files changed{self.edited_files(attempt)}" if is_same else "its packages changed"
        if resources.values_are_edited(attempt, self.job):
            return "the variables that it is given changed"
        flaw = self.history.flaw(attempt)
        return flaw.reason if flaw else self.ill_timed


def state_of(situation: Situation) -> OwnState:
    attempt, row = situation.history.current, situation.row
    if attempt and row and attempt.may_work:
        return "queued" if phase(row.state) == "queued" else "running"
    if situation.done:
        return "succeeded"
    if attempt is None or attempt.stop in ("removed", "replaced", "withdrawn"):
        return "new"
    if attempt.stop == "cancelled":
        return "cancelled"
    if _comes_back(situation, attempt):
        return "retrying"
    outcome = attempt.outcome or "cancelled"
    return outcome if outcome in ("succeeded", "cancelled", "unknown") else "failed"


def facts_of(situation: Situation, state: OwnState, mode: Mode | Literal[""], order: Retry) -> Facts:
    job, handling, row = situation.job, situation.job.handling, situation.row
    attempt = situation.done if state == "succeeded" and situation.done else situation.history.current
    if attempt is None:
        return Facts(mode, state, frozen=handling.frozen, protected=handling.protect, first=True)

    anew = order == "retry-force" or (order == "retry-latest" and bool(situation.outdates(attempt)))
    queued = row if state == "queued" else None
    is_pending = queued is not None and queued.reason != AWAITS_TURN
    resources_edited = resources.fall_short(attempt, job) if queued else resources.are_edited(attempt, job)
    return Facts(
        mode=mode,
        state=state,
        order="anew" if anew else "retry" if order else "",
        frozen=handling.frozen,
        protected=handling.protect,
        service=handling.service,
        on_change=on_change(job, attempt),
        edited=attempt.version != situation.version,
        files_edited=attempt.files != job.files.digest,
        resources_edited=resources_edited,
        updatable=resources_edited and queued is not None and resources.are_updatable(attempt, queued, job),
        done=situation.done is not None,
        begun=_has_begun(job, attempt, queued),
        adopted=bool(attempt.adopted),
        due=state == "retrying" and retries.due_at(attempt) <= situation.now,
        lost=state == "succeeded" and situation.history.is_voided(attempt),
        rescheduled=bool(job.series) and attempt.scheduled != job.scheduled,
        ahead=attempt.scheduled > situation.now,
        outgrown=bool(situation.growth.more),
        misplaced=is_pending and resources.is_misplaced(attempt, situation.avoids),
        regrouped=is_pending
        and (attempt.pack, attempt.max_parallel) != (str(handling.pack or ""), handling.max_parallel),
    )


def on_change(job: Job, attempt: Attempt) -> OnChange:
    """What an edit of the job's work means for this attempt."""
    declared = job.handling.on_change
    if job.handling.service or (declared == "keep" and attempt.revision != job.work.revision):
        return "replace"
    return declared


def _after_colon(text: str) -> str:
    return text and f": {text}"


def _comes_back(situation: Situation, attempt: Attempt) -> bool:
    """Whether an attempt that has ended is followed by another of the same work."""
    job = situation.job
    if not (situation.growth.more or retries.allow(job.handling, attempt)):
        return False
    if attempt.version != situation.version:
        interrupted = attempt.outcome in retries.INTERRUPTIONS and bool(attempt.runs or attempt.replays)
        interrupted |= bool(situation.growth.more)
        holds_on = job.handling.protect or on_change(job, attempt) == "keep"
        return interrupted and holds_on and not attempt.adopted
    if attempt.outcome in ("failed", "oom"):  # Once it has been mended, a retry would repeat the fault.
        return attempt.files == job.files.digest and not resources.are_edited(attempt, job)
    return True


def _has_begun(job: Job, attempt: Attempt, queued: Row | None) -> bool:
    if queued is None:
        return bool(attempt.runs)
    return bool(queued.restarts or attempt.replays or (attempt.spent and on_change(job, attempt) == "keep"))
