"""The two writes of a pass: what it is about to do, and what Slurm answered."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from reconciler.model.job import Job
from reconciler.model.layout import home_of
from reconciler.model.ledger import Attempt, Ledger, Member, Setback, Ticket
from reconciler.model.plan import Ending, Plan, Step
from reconciler.model.submission import Receipt

_SETBACKS: Mapping[str, Setback] = {"refused": "refused", "limit": "limit", "unsent": "deferred"}


def wants_arrays(plan: Plan) -> bool:
    """Whether `intend` needs to know the site's largest array."""
    return sum(1 for step in plan.steps if step.job and step.draft and _packs(step.job)) > 1


def intend(plan: Plan, new_token: Callable[[], str], array_limit: int) -> Plan:
    """The plan with a ticket for each draft, and with a ledger that holds all that is about to be done."""
    groups: dict[object, list[tuple[Job, Attempt]]] = defaultdict(list)
    drafts: dict[Member, Attempt] = {}
    for step in plan.steps:
        if step.job and step.draft and step.draft.token:
            drafts[step.member] = step.draft._replace(setback="", detail="")
        elif step.job and step.draft:
            groups[_group(step.job, step.draft, array_limit)].append((step.job, step.draft))
    for group in groups.values():
        token = new_token()
        for job, draft in group:
            # A point's slot follows from its place in the matrix, so that `each` pairs slots as it pairs points.
            slot = job.ordinal % array_limit if len(group) > 1 and draft.task is None else draft.task
            drafts[draft.member] = _with_logs(draft._replace(token=token, slot=slot), job)

    steps = [step._replace(draft=drafts[step.member]) if step.draft else step for step in plan.steps]
    unconditional = (ending for step in steps for ending in step.endings if not step.draft or ending.stop == "void")
    stopped = [each if each.token else each._replace(token=new_token()) for each in stops(unconditional)]
    updating = [
        step.target._replace(updating={change.field: change.after or "" for change in step.changes})
        for step in steps
        if step.target and step.changes
    ]
    ledger = plan.ledger.put([*stopped, *updating, *drafts.values()])
    return replace(plan, steps=steps, ledger=ledger, current={**plan.current, **drafts})


def acknowledge(attempt: Attempt, receipt: Receipt, width: int) -> Attempt:
    if receipt.answer == "accepted":
        return attempt._replace(slurm_id=receipt.slurm_id, peer=receipt.peer, width=width, setback="", detail="")
    if receipt.answer == "unknown":
        return attempt._replace(setback="", detail="")
    return attempt._replace(setback=_SETBACKS[receipt.answer], detail=receipt.message)


def due_endings(steps: Sequence[Step], current: Mapping[Member, Attempt]) -> list[Ending]:
    """A job is ended for its replacement only once Slurm has taken that, or lacks room for it until then."""
    return [
        ending
        for step in steps
        for ending in step.endings
        if not step.draft
        or ending.stop in ("", "void", ending.attempt.stop)
        or current[step.member].slurm_id
        or current[step.member].setback == "limit"
    ]


def stops(endings: Iterable[Ending]) -> list[Attempt]:
    return [ending.attempt._replace(stop=ending.stop) for ending in endings if ending.stop]


def merge_receipts(ledger: Ledger, answered: Mapping[Ticket, Attempt]) -> Ledger:
    """Adds our ids to a ledger that another pass wrote meanwhile. Whatever that pass decided or learned stands."""
    return ledger.put(
        theirs._replace(slurm_id=ours.slurm_id, peer=ours.peer, width=ours.width, setback="", detail="")
        for theirs in ledger
        if (ours := answered.get(theirs.ticket)) and ours.slurm_id and not theirs.slurm_id
    )


def _packs(job: Job) -> bool:
    return bool(job.point) and not job.indices and not job.work.components


def _group(job: Job, draft: Attempt, array_limit: int) -> object:
    """Drafts of one group share a token, and can travel as one array."""
    if _packs(job) and array_limit > 1:
        return job.manifest, job.ordinal // array_limit, tuple(draft.options.items())
    return job.name


def _with_logs(attempt: Attempt, job: Job) -> Attempt:
    """A script logs where plain sbatch would have it. Other work logs by token, as Slurm's ids can be reused."""
    stdout, stderr = attempt.options.get("output", ""), attempt.options.get("error", "")
    if not stdout and job.work.script and not job.point:
        stdout = "slurm-%j.out" if attempt.slot is None else "slurm-%A_%a.out"
    elif not stdout:
        folder = f"{attempt.base}/logs/{home_of(job.manifest)}".replace("%", "%%")
        stem = f"{folder}/{attempt.token}{'' if attempt.slot is None else '.%a'}"
        stdout, stderr = f"{stem}.out", stderr or f"{stem}.err"
    return attempt._replace(stdout=stdout, stderr=stderr)
