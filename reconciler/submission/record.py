"""The two writes of a pass: what it is about to do, and what Slurm answered."""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count, islice

from reconciler.model.actions import Action, Ending, Submit
from reconciler.model.attempt import Attempt, Member, Setback, Ticket
from reconciler.model.job import Job
from reconciler.model.layout import log_folder
from reconciler.model.ledger import Ledger
from reconciler.model.plan import Plan
from reconciler.model.submission import Receipt
from reconciler.script.streams import own_pattern
from reconciler.slurm import filenames
from reconciler.slurm.states import phase
from reconciler.submission import arrays, packs
from reconciler.submission.arrays import Placed

_SETBACKS: Mapping[str, Setback] = {"refused": "refused", "limit": "limit", "unsent": "deferred"}


def wants_arrays(plan: Plan) -> bool:
    """Whether `intend` needs to know the site's largest array."""
    submissions = plan.submissions
    points = (submit for submit in submissions if arrays.can_join(submit.job))
    return any(submit.draft.pack_size for submit in submissions) or len(list(islice(points, 2))) > 1


def intend(plan: Plan, seed: str, array_limit: int) -> Plan:
    """The plan with a ticket for each draft, and with a ledger that holds all that is about to be done.

    Tokens follow from `seed`, which no other pass may have.
    """
    tokens = (hashlib.sha256(f"{seed} {number}".encode()).hexdigest()[:16] for number in count())
    drafts = {draft.member: draft for draft in _with_tickets(plan, tokens, array_limit)}
    actions = [_with_draft(each, drafts) for each in plan.actions]

    certain = (ending for action in actions for ending in action.endings if not _waits_for_slurm(action, ending))
    stopped = [each if each.token else each._replace(token=next(tokens)) for each in stops(certain)]
    updating = [
        update.attempt._replace(updating={change.field: change.after or "" for change in update.changes})
        for update in plan.updates
        if update.changes
    ]
    ledger = plan.ledger.put([*stopped, *updating, *drafts.values()])
    ledger = _with_cancelled_twins(ledger, actions)
    return replace(plan, actions=actions, ledger=ledger, current={**plan.current, **drafts})


def _with_cancelled_twins(ledger: Ledger, actions: Iterable[Action]) -> Ledger:
    """The twin of a pack may claim any of its points."""
    twins: dict[Ticket, set[str]] = {}
    for ending in (ending for action in actions for ending in action.endings):
        if ending.row and not ending.stop:
            twins.setdefault(ending.attempt.carrier, set()).add(ending.row.slurm_id)
    if not twins:
        return ledger
    return ledger.put(
        each._replace(cancelled_twins=" ".join(sorted({*each.cancelled_twins.split(), *twins[each.carrier]})))
        for each in ledger
        if each.is_open and each.carrier in twins
    )


def _with_draft(action: Action, drafts: Mapping[Member, Attempt]) -> Action:
    return action._replace(draft=drafts[action.draft.member]) if isinstance(action, Submit) else action


def retried(plan: Plan) -> set[Ticket]:
    """The attempts that ended badly, and that a draft follows. Its job retires them too, but only if it gets so far."""
    histories = (plan.ledger.attempts[each.member] for each in plan.submissions if each.draft.number > 1)
    before = (history[-2] for history in histories if len(history) > 1)
    return {each.ticket for each in before if each.phase == "ended" and not (each.has_succeeded or each.adopted)}


def acknowledge(attempt: Attempt, receipt: Receipt, width: int) -> Attempt:
    if receipt.answer == "accepted":
        return attempt._replace(slurm_id=receipt.slurm_id, peer=receipt.peer, width=width, setback="", detail="")
    if receipt.answer == "unknown":
        return attempt._replace(setback="", detail="")
    return attempt._replace(setback=_SETBACKS[receipt.answer], detail=receipt.message)


def due_endings(
    actions: Sequence[Action], current: Mapping[Member, Attempt], guessed: Collection[Member] = ()
) -> list[Ending]:
    """A job is ended for its replacement only once Slurm has taken that, or lacks room for it until then.

    For the `guessed` members it is not known that this would make room, so a job that runs is left to run.
    """

    def is_due(action: Action, ending: Ending) -> bool:
        if not _waits_for_slurm(action, ending):
            return True
        replacement = current[action.member]
        is_running = ending.row is not None and phase(ending.row.state) == "running"
        is_spared = is_running and action.member in guessed
        return bool(replacement.slurm_id) or (replacement.setback == "limit" and not is_spared)

    return [ending for action in actions for ending in action.endings if is_due(action, ending)]


def stops(endings: Iterable[Ending]) -> list[Attempt]:
    return [ending.attempt._replace(stop=ending.stop) for ending in endings if ending.stop]


def merge_receipts(ledger: Ledger, answered: Mapping[Ticket, Attempt]) -> Ledger:
    """Adds our ids to a ledger that another pass wrote meanwhile. Whatever that pass decided or learned stands."""
    return ledger.put(
        theirs._replace(slurm_id=ours.slurm_id, peer=ours.peer, width=ours.width, setback="", detail="")
        for theirs in ledger
        if (ours := answered.get(theirs.ticket)) and ours.slurm_id and not theirs.slurm_id
    )


def _waits_for_slurm(action: Action, ending: Ending) -> bool:
    """Whether the ending holds only if Slurm accepts the action's draft."""
    return isinstance(action, Submit) and ending.is_new and ending.stop in ("replaced", "withdrawn")


def _with_tickets(plan: Plan, tokens: Iterator[str], array_limit: int) -> Iterator[Attempt]:
    submissions = plan.submissions
    yield from (each.draft._replace(setback="", detail="") for each in submissions if each.draft.token)
    new = [each for each in submissions if not each.draft.token]
    in_packs = list(packs.arrays_of((each for each in new if each.draft.pack_size), array_limit))
    packed = {each.submit.member for group in in_packs for each in group}
    unpacked = [each for each in new if not (each.draft.pack_size and each.member in packed)]
    for group, token in zip([*in_packs, *arrays.gather(unpacked, plan.current, array_limit)], tokens, strict=False):
        yield from _sharing(token, group)


def _sharing(token: str, group: Sequence[Placed]) -> Iterator[Attempt]:
    """The points of a group are alike in their manifest and options, so their logs have one pattern."""
    logs: dict[tuple[str, int | None], tuple[str, str]] = {}
    for submit, slot, size, lanes in group:
        draft = submit.draft
        if (key := (draft.base, draft.task)) not in logs:
            logs[key] = _logs(draft._replace(token=token, slot=slot, pack_size=size), submit.job)
        stdout, stderr = logs[key]
        yield draft._replace(token=token, slot=slot, pack_size=size, lanes=lanes, stdout=stdout, stderr=stderr)


def _logs(attempt: Attempt, job: Job) -> tuple[str, str]:
    """A script logs where plain sbatch would have it. Other work logs by token, as Slurm's ids can be reused."""
    stdout, stderr = (own_pattern(attempt.options.get(name, ""), attempt) for name in ("output", "error"))
    if not stdout and job.work.script and not job.point:
        stdout = "slurm-%j.out" if attempt.slot is None else own_pattern("slurm-%A_%a.out", attempt)
    elif not stdout:
        folder = filenames.literal(log_folder(attempt))
        stem = f"{folder}/{attempt.token}{'' if attempt.slot is None else '.%a'}"
        stdout, stderr = f"{stem}.out", stderr or f"{stem}.err"
    return stdout, stderr
