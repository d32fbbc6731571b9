"""Carries out one cluster's plan: record, submit, record, update, cancel.

Whatever step this is killed at, the ledger holds enough for the next pass to finish the rest.
"""

import secrets as random
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from reconciler.engine.journal import Journal, Overtaken
from reconciler.engine.observe import Observation, with_queue
from reconciler.engine.ports import Progress, Secrets, Site, Source
from reconciler.engine.submit import Submitter, single_out
from reconciler.model.ledger import Attempt, Ledger, Member, Ticket
from reconciler.model.observation import Row
from reconciler.model.plan import Ending, Execution, Plan, Result, Step
from reconciler.slurm.states import phase
from reconciler.submission import batches, record

Results = dict[Member, Result]


class _Queue:
    """A fresh look at the queue. Since the plan was made a job may have started, or its id gone to a stranger."""

    def __init__(self, site: Site, plan: Plan) -> None:
        rows = with_queue(site, plan.survey, plan.ledger).rows
        self._live = {(row.slurm_ref, row.workdir): row for row in rows if phase(row.state) != "ended"}

    def holds(self, row: Row | None, only_if_queued: bool) -> bool:
        now = self._live.get((row.slurm_ref, row.workdir)) if row else None
        return now is not None and now.state != "COMPLETING" and (not only_if_queued or phase(now.state) == "queued")


def execute(
    site: Site, source: Source, plan: Plan, observation: Observation, secrets: Secrets, progress: Progress, commit: str
) -> Execution:
    array_limit = site.scheduler.array_limit() if record.wants_arrays(plan) else 1
    plan = record.intend(plan, lambda: random.token_hex(8), array_limit)
    journal = Journal(site.ledger, observation)
    # The pass that gave these up may have died before it marked them, and our write may close them for good.
    _retire(site, plan, _given_up(observation.stored))
    journal.begin(plan, commit)

    submitter = Submitter(site, source, plan, secrets, progress)
    results: Results = {}
    try:
        submitter.run(journal.renew)
        endings = record.due_endings(plan.steps, submitter.current)
        replaced = record.stops(ending for ending in endings if ending.attempt.member in submitter.receipts)
        journal.amend([*submitter.answered(), *replaced])

        marked = {attempt.ticket for attempt in observation.stored if not attempt.is_wanted}
        _retire(site, plan, _given_up(journal.ledger, closed_too=True) - marked)
        results |= {e.attempt.member: Result("done", e.row.slurm_ref if e.row else "") for e in endings}
        results |= _submitted(submitter)
        if any(step.target for step in plan.steps) or any(ending.row for ending in endings):
            queue = _Queue(site, plan)
            # Dependents are repointed before anything is cancelled, or the end of an old job could release them.
            journal.amend(_update(site, plan, submitter.current, queue, results))
            _cancel(site, plan, [each for each in endings if queue.holds(each.row, each.only_if_queued)], results)
    except Overtaken as overtaken:
        sent = {member: result for member, result in _submitted(submitter).items() if result.status == "done"}
        overtaken.done = Execution(replace(plan, steps=[step for step in plan.steps if step.member in sent]), sent)
        raise
    _forget_secrets(site, plan, journal)
    return Execution(plan, results)


def _submitted(submitter: Submitter) -> Results:
    return {member: Result.of(receipt, submitter.current[member]) for member, receipt in submitter.receipts.items()}


def _given_up(ledger: Ledger, closed_too: bool = False) -> set[Ticket]:
    stopped = (each for each in ledger if not each.is_wanted and not each.adopted)
    return {each.ticket for each in stopped if closed_too or not each.outcome}


def _retire(site: Site, plan: Plan, tickets: Collection[Ticket]) -> None:
    """Marks what was given up, so that a job of it which is requeued, or turns up late, does no work."""
    if tickets:
        site.storage.retire(plan.survey.layout, tickets)


def _update(
    site: Site, plan: Plan, current: Mapping[Member, Attempt], queue: _Queue, results: Results
) -> list[Attempt]:
    """Only queued jobs are updated: a shorter time limit could end one that runs."""
    queued: list[Step] = []
    for step in plan.steps:
        if not (target := step.target):
            continue
        if any(each.token == target.token and queue.holds(row, True) for each, row in plan.live[step.member]):
            queued.append(step)
        else:
            results[step.member] = Result("done", target.slurm_ref, "it left the queue meanwhile, and was not changed")
    single_out(site, queued, current)
    updates = batches.updates(queued, plan, current)
    refusals = site.scheduler.update([update for update, _ in updates]) if updates else []
    changed = []
    for (_, steps), refusal in zip(updates, refusals, strict=True):
        for step in steps:
            assert step.target
            results[step.member] = Result("declined" if refusal else "done", step.target.slurm_ref, refusal)
            if step.options is not None and refusal:
                changed.append(step.target._replace(fixed=True))
            elif step.options is not None:
                changed.append(step.target._replace(options=step.options, updating={}, seen=""))
    return changed


def _cancel(site: Site, plan: Plan, endings: Sequence[Ending], results: Results) -> None:
    if not endings:
        return
    for only_if_queued in (True, False):
        if targets := batches.cancellations(endings, only_if_queued):
            site.scheduler.cancel(targets, only_if_queued)
    queue = _Queue(site, plan)
    for ending in endings:
        if ending.row and queue.holds(ending.row, ending.only_if_queued):
            unsure = Result("unsure", ending.row.slurm_ref, "it was cancelled, but has not ended yet")
            results[ending.attempt.member] = unsure


def _forget_secrets(site: Site, plan: Plan, journal: Journal) -> None:
    """A file is kept while any attempt with its token could yet start, as one may that a stale ledger lacks."""
    if not (tokens := plan.survey.secret_tokens):
        return
    if not journal.has_won:
        tokens &= {attempt.token for attempt in journal.ledger}
    if tokens := tokens - {each.token for each in journal.ledger if not each.outcome and each.is_wanted}:
        site.storage.forget_secrets(plan.survey.layout, tokens)
