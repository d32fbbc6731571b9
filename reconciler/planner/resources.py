"""The resources that a manifest declares, and those in force, which Slurm is told once the policy has had its say.

A policy may answer differently each time, as one does that puts the time in a comment. So only a change of the
declared resources is an edit, and each attempt notes which it was made from.
"""

import hashlib
import json
from collections.abc import Mapping

from reconciler.model.actions import Change
from reconciler.model.attempt import Attempt
from reconciler.model.job import Job, Options
from reconciler.model.observation import Row
from reconciler.planner import growth
from reconciler.slurm.options import seen_by_work
from reconciler.slurm.states import is_held
from reconciler.slurm.submit import THROTTLE, can_update
from reconciler.slurm.usage import option_name


def in_force(job: Job) -> Options:
    """All that counts as the job's resources, in one mapping. Those of a component are spelled `1/nodes`."""
    if not (job.throttle or job.work.components):
        return job.options
    options = dict(job.options)
    if job.throttle:
        options[THROTTLE] = str(job.throttle)
    for position, component in enumerate(job.work.components):
        options |= {f"{position}/{name}": value for name, value in component.options.items()}
    return options


def declared(job: Job) -> Options:
    return in_force(job.before_policy or job)


def given_to(attempt: Attempt, job: Job) -> Attempt:
    """The attempt with the job's resources, and with what still holds of its growth."""
    digest, options = _digest(declared(job)) if job.policy else "", in_force(job)
    given = attempt._replace(options=options, grown={}, declared=digest, policy=job.policy, updating={})
    return grown_to(given, growth.kept(attempt, job, options))


def grown_to(attempt: Attempt, more: Options) -> Attempt:
    """Of an attempt that has not grown."""
    if not more:
        return attempt
    return attempt._replace(options={**attempt.options, **more}, grown={key: attempt.options[key] for key in more})


def as_told(attempt: Attempt) -> Options:
    """With the nodes that it avoids, which stand apart in the ledger lest an older release see an edit."""
    if not attempt.avoids:
        return attempt.options
    parts = {key.removesuffix(option_name(key)) for key in attempt.options}
    keys = [f"{part}exclude" for part in sorted(parts - {""}) or [""]]
    return {**attempt.options, **{key: f"{attempt.options.get(key, '')},{attempt.avoids}".lstrip(",") for key in keys}}


def is_misplaced(attempt: Attempt, avoids: str) -> bool:
    """Whether Slurm may not have just these nodes to avoid, and can be told of them."""
    is_stale = attempt.avoids != avoids or (attempt.updating and "exclude" in _in_doubt(attempt, as_told(attempt)))
    return bool(is_stale) and _can_avoid(attempt)


def _can_avoid(attempt: Attempt) -> bool:
    """Whether Slurm can be told of other nodes to avoid, while the attempt is queued."""
    return not attempt.fixed and not any("/" in key for key in attempt.options)


def are_edited(attempt: Attempt, job: Job) -> bool:
    """Whether the manifest has changed its resources since the attempt, in a way that Slurm would hear of."""
    wanted, options = in_force(job), _before_growth(attempt)
    if options == wanted:
        return False
    if attempt.declared:
        return attempt.declared != _digest(declared(job))
    # It has no note, but a policy may have been at work all the same: an older release keeps none.
    own = declared(job)
    names = (options.keys() | own.keys()) - (wanted.keys() - own.keys())
    return any(options.get(name) not in (own.get(name), wanted.get(name)) for name in names)


def values_are_edited(attempt: Attempt, job: Job) -> bool:
    """Whether the edit is to an option that hands the work a value, such as `--export=ALL,LR=0.1`."""
    if attempt.options == job.options:
        return False
    return are_edited(attempt, job) and seen_by_work(attempt.options) != seen_by_work(job.options)


def fall_short(attempt: Attempt, job: Job) -> bool:
    """Whether a job that has yet to start should get other resources. It also follows a new policy, at no loss."""
    doubts = _in_doubt(attempt, as_told(given_to(attempt, job))) if attempt.updating else ()
    if any(name != "exclude" or not _can_avoid(attempt) for name in doubts):  # That one is for `is_misplaced`.
        return True
    return _before_growth(attempt) != in_force(job) and (attempt.policy != job.policy or are_edited(attempt, job))


def are_updatable(attempt: Attempt, row: Row, job: Job) -> bool:
    wanted = as_told(given_to(attempt, job))
    is_own = not (attempt.fixed or attempt.pack_size)
    return is_own and can_update(_with_slurm(attempt, wanted), wanted, is_held(row))


def update(attempt: Attempt, updated: Attempt) -> tuple[Change, ...]:
    """What Slurm must be told, to make the one of the other while it is queued."""
    wanted = as_told(updated)
    return differences(_with_slurm(attempt, wanted), wanted)


def differences(before: Mapping[str, str], after: Mapping[str, str]) -> tuple[Change, ...]:
    if before == after:
        return ()
    changes = (Change(name, before.get(name), after.get(name)) for name in sorted(before.keys() | after.keys()))
    return tuple(change for change in changes if change.before != change.after)


def _before_growth(attempt: Attempt) -> Options:
    return {**attempt.options, **attempt.grown} if attempt.grown else attempt.options


def _with_slurm(attempt: Attempt, wanted: Options) -> Options:
    return {**as_told(attempt), **_in_doubt(attempt, wanted)}


def _in_doubt(attempt: Attempt, wanted: Options) -> Options:
    """An update that was cut short counts as made wherever that would leave the job other than it is wanted."""
    return {name: value for name, value in attempt.updating.items() if value != wanted.get(name, "")}


def _digest(options: Options) -> str:
    return hashlib.sha256(json.dumps(sorted(options.items())).encode()).hexdigest()[:16]
