"""The life of one member: given its attempts and its manifest, how it stands and what should happen next.

This is the edit table and the state table of the manual, and nothing else. Whether a move can be made now,
given limits, secrets and the jobs that it needs, is decided afterwards.
"""

from collections import Counter
from collections.abc import Mapping
from typing import Literal, NamedTuple, cast

from reconciler.model.job import Cause, Job, Options
from reconciler.model.ledger import Attempt
from reconciler.model.observation import Row
from reconciler.model.plan import State, Verb
from reconciler.slurm import states
from reconciler.slurm.submit import can_update

Move = Literal["", "submit", "resubmit", "update", "replace", "requeue", "cancel"]
"""`replace` ends the current attempt whatever it is doing; `requeue` replaces it only while it is still queued."""

Carry = Literal["nothing", "copy", "both"]
"""What the next attempt takes over from the current one: its work and files, or those and its spent retries."""

SUBMITS: Mapping[Move, Verb] = {"submit": "submit", "resubmit": "resubmit", "replace": "replace", "requeue": "replace"}
"""The moves that make a new attempt, and what a plan calls each."""

QUICK = 60
"""A run of fewer seconds is a quick failure."""

_WORDS: Mapping[str, str] = {
    "preempted": "preempted",
    "node_fail": "its node failed",
    "timeout": "timed out",
    "oom": "out of memory",
    "failed": "failed",
    "cancelled": "cancelled",
    "succeeded": "ended",
}


class Case(NamedTuple):
    job: Job
    version: str
    options: Options
    current: Attempt | None
    row: Row | None
    done: Attempt | None
    """The attempt by which `version` has succeeded, if it has."""
    now: int


class Ruling(NamedTuple):
    state: State
    reason: str = ""
    move: Move = ""
    why: str = ""
    carry: Carry = "nothing"
    settled_by: Attempt | None = None
    """An earlier attempt that stands for the member in place of the current one."""


def rule(case: Case) -> Ruling:
    current = case.current
    if current and case.row and not current.outcome and current.is_wanted:
        return _alive(case, current, case.row)
    if case.done and not case.job.handling.service:
        return Ruling("succeeded", settled_by=case.done)
    if current is None:
        return Ruling("new", move="submit", why="new")
    if current.stop in ("removed", "replaced", "withdrawn"):
        return Ruling("new", move="submit", why="declared again" if current.stop == "removed" else "replaces the last")
    return _ended(case, current)


def keeps(job: Job, attempt: Attempt) -> bool:
    """Whether the job holds on to this attempt's work, though its manifest has moved on."""
    return job.handling.on_change == "keep" and not job.handling.service and attempt.revision == job.work.revision


def interrupts(case: Case, attempt: Attempt) -> bool:
    """Whether the manifest calls for ending this attempt even as it runs."""
    handling = case.job.handling
    if handling.protect or handling.frozen:
        return False
    if handling.service:
        return attempt.version != case.version or attempt.options != case.options
    return attempt.version != case.version and handling.on_change != "wait" and not keeps(case.job, attempt)


def options_in_force(attempt: Attempt, wanted: Options) -> Options:
    """An update that was cut short counts as made wherever that would leave the job other than it is wanted."""
    doubtful = {name: value for name, value in attempt.updating.items() if value != wanted.get(name, "")}
    return {**attempt.options, **doubtful} if doubtful else attempt.options


def _alive(case: Case, attempt: Attempt, row: Row) -> Ruling:
    queued = states.phase(row.state) == "queued"
    standing = Ruling("queued", states.explain(row.reason)) if queued else Ruling("running")
    edited = attempt.version != case.version
    protected = case.job.handling.protect

    if interrupts(case, attempt) or (edited and queued and not protected and not _resumes(case, attempt, row)):
        if case.done and not case.job.handling.service:
            return standing._replace(move="cancel", why="this version has succeeded before", settled_by=case.done)
        move: Move = "replace" if interrupts(case, attempt) else "requeue"
        return standing._replace(move=move, why=_edit(case, attempt))
    if case.done and not (edited or case.job.handling.service):
        return standing  # The attempt that it replaces has succeeded after all, so it will end without working.
    if queued and (options := options_in_force(attempt, case.options)) != case.options and not attempt.adopted:
        if not attempt.fixed and can_update(options, case.options, held=row.reason.startswith("JobHeld")):
            return standing._replace(move="update", why="resources changed")
        if not protected and not edited:
            why = "resources changed, and Slurm cannot change them in place"
            return standing._replace(move="requeue", why=why, carry="both")
    if not queued and attempt.options != case.options:
        return standing._replace(reason="its new resources wait for the next attempt")
    return standing


def _resumes(case: Case, attempt: Attempt, row: Row) -> bool:
    """Whether a queued job has begun its work before, so that `wait` or `keep` lets it go on."""
    begun = row.restarts or attempt.replays or (attempt.spent and keeps(case.job, attempt))
    return bool(begun) and not interrupts(case, attempt)


def _ended(case: Case, attempt: Attempt) -> Ruling:
    job, outcome = case.job, attempt.outcome or "cancelled"
    ending = describe(attempt)
    state: State = outcome if outcome in ("succeeded", "cancelled", "unknown") else "failed"
    standing = Ruling(state, "" if state == "succeeded" else ending)
    retry = _retry(case, attempt, ending)

    if attempt.version != case.version:
        resumes = retry and outcome in ("preempted", "node_fail", "timeout") and (attempt.runs or attempt.replays)
        if retry and resumes and not attempt.adopted and (keeps(job, attempt) or job.handling.protect):
            return retry
        if state != "failed" and keeps(job, attempt) and (attempt.runs or state != "cancelled"):
            return standing
        return standing._replace(move="submit", why=_edit(case, attempt))
    if state == "failed" and (not retry or outcome in ("failed", "oom")):
        if attempt.files != job.files.digest:
            return standing._replace(move="submit", why="its files changed since it failed")
        if attempt.options != case.options:
            return standing._replace(move="submit", why="resources changed since it failed")
    if retry:
        return retry
    if state == "failed" and (budget := job.handling.retries[cast(Cause, outcome)]):
        return standing._replace(reason=f"{ending}; all {budget} retries are spent")
    return standing


def _retry(case: Case, attempt: Attempt, ending: str) -> Ruling | None:
    handling, outcome = case.job.handling, attempt.outcome
    if attempt.stop or outcome in ("", "unknown"):
        return None
    if handling.service and outcome != "cancelled":
        why = f"{ending}; a service comes back"
    elif outcome == "succeeded":
        return None
    else:
        used, budget = spent(attempt)[outcome], handling.retries[outcome]
        if budget is not None and used > budget:
            return None
        why = f"{ending}; retry {used}" + ("" if budget is None else f" of {budget}")
    if (wait := attempt.ended + _back_off(streak(attempt)) - case.now) > 0:
        return Ruling("retrying", f"{why}, in {wait} s")
    return Ruling("retrying", why, move="resubmit", why=why, carry="both")


def spent(attempt: Attempt) -> Counter[str]:
    """The retries used once this attempt, if it has ended, is followed by another."""
    return Counter(attempt.spent) + Counter(attempt.requeues) + Counter([attempt.outcome] if attempt.outcome else [])


def streak(attempt: Attempt) -> int:
    """Quick ends in a row, up to and including this one. A preemption is not the job's doing, and is no such end."""
    if not attempt.outcome:
        return attempt.streak
    seconds = sum(max(run.ended - run.started, 0) for run in attempt.runs)
    return attempt.streak + 1 if seconds < QUICK and attempt.outcome != "preempted" else 0


def _back_off(quick_ends: int) -> int:
    return 0 if quick_ends < 2 else min(5 << min(quick_ends - 2, 10), 600)


def describe(attempt: Attempt) -> str:
    """How an attempt ended, in a few words."""
    if attempt.stop == "cancelled":
        return "cancelled with `reconciler cancel`"
    if attempt.outcome == "unknown":
        return attempt.detail
    words = _WORDS[attempt.outcome or "cancelled"]
    if attempt.outcome == "cancelled":
        return f"{words} {attempt.detail or 'by someone else'}"
    if attempt.outcome == "failed" and attempt.exit_code:
        words += f" with exit code {attempt.exit_code}"
    return f"{words} ({attempt.detail})" if attempt.detail else words


def _edit(case: Case, attempt: Attempt) -> str:
    if attempt.version == case.version:
        return "resources changed"
    if attempt.revision != case.job.work.revision:
        return "revision changed"
    return "work changed" if attempt.fingerprint != case.job.fingerprint else "a job that it needs changed"
