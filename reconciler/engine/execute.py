"""Carries out one cluster's plan: record, submit, record, update, cancel.

Whatever step this is killed at, the ledger holds enough for the next pass to finish the rest.
"""

import secrets as random
from collections.abc import Mapping, Sequence

from reconciler.engine.journal import Journal
from reconciler.engine.observe import Observation, with_queue
from reconciler.engine.ports import Progress, Secrets, Site, Source
from reconciler.engine.submit import Submitter
from reconciler.model.ledger import Attempt, Ledger, Member
from reconciler.model.plan import Ending, Execution, Plan, Result
from reconciler.planner import batches, record
from reconciler.slurm.states import phase


def execute(
    site: Site, source: Source, plan: Plan, observation: Observation, secrets: Secrets, progress: Progress, commit: str
) -> Execution:
    array_limit = site.scheduler.array_limit() if record.wants_arrays(plan) else 1
    plan = record.intend(plan, lambda: random.token_hex(8), array_limit)
    journal = Journal(site.ledger, observation)
    journal.begin(plan, commit)

    submitter = Submitter(site, source, plan, secrets, progress)
    submitter.run()
    results = {member: Result.of(receipt, submitter.current[member]) for member, receipt in submitter.receipts.items()}
    endings = record.due_endings(plan.steps, submitter.current)
    replaced = record.stops(ending for ending in endings if ending.attempt.member in submitter.receipts)
    journal.amend([*submitter.answered(), *replaced])

    # Dependents are repointed before anything is cancelled, or the end of an old job could release them.
    journal.amend(_update(site, plan, submitter.current, results))
    _retire(site, plan, observation.stored, journal.ledger)
    _cancel(site, plan, endings, results)
    _forget_secrets(site, plan, journal.ledger)
    return Execution(plan, results)


def _update(site: Site, plan: Plan, current: Mapping[Member, Attempt], results: dict[Member, Result]) -> list[Attempt]:
    updates = batches.updates(plan.steps, plan, current)
    refusals = site.scheduler.update([update for update, _ in updates]) if updates else []
    changed = []
    for (_, steps), refusal in zip(updates, refusals, strict=True):
        for step in steps:
            assert step.target
            results[step.member] = Result("declined" if refusal else "done", step.target.slurm_ref, refusal)
            if step.options is not None and refusal:
                changed.append(step.target._replace(fixed=True))
            elif step.options is not None:
                changed.append(step.target._replace(options=step.options, seen=""))
    return changed


def _retire(site: Site, plan: Plan, before: Ledger, after: Ledger) -> None:
    """Marks what was given up, so that a job of it which is requeued, or turns up late, does no work."""
    given_up = [each for each in after if each.stop not in ("", "withdrawn") and not each.adopted]
    settled = {each.ticket for each in before if each.stop and each.outcome} if given_up else set()
    if tickets := [each.ticket for each in given_up if each.ticket not in settled]:
        site.storage.retire(plan.survey.layout, tickets)


def _cancel(site: Site, plan: Plan, endings: Sequence[Ending], results: dict[Member, Result]) -> None:
    for ending in endings:
        results.setdefault(ending.attempt.member, Result("done", ending.row.slurm_ref if ending.row else ""))
    if not any(ending.row for ending in endings):
        return
    for only_if_queued in (True, False):
        if targets := batches.cancellations(endings, only_if_queued):
            site.scheduler.cancel(targets, only_if_queued)
    rows = with_queue(site, plan.survey, plan.ledger).rows
    left = {
        (row.slurm_ref, row.workdir): row for row in rows if phase(row.state) != "ended" and row.state != "COMPLETING"
    }
    for ending in endings:
        row = left.get((ending.row.slurm_ref, ending.row.workdir)) if ending.row else None
        if row and (not ending.only_if_queued or phase(row.state) == "queued"):
            results[ending.attempt.member] = Result("unsure", row.slurm_ref, "it was cancelled, but has not ended yet")


def _forget_secrets(site: Site, plan: Plan, ledger: Ledger) -> None:
    """A file is kept while any attempt with its token could yet start."""
    if not plan.survey.secret_tokens:
        return
    needed = {attempt.token for attempt in ledger if not attempt.outcome and not attempt.stop}
    needed |= {attempt.token for attempt in ledger if not attempt.outcome and attempt.stop == "withdrawn"}
    if tokens := plan.survey.secret_tokens - needed:
        site.storage.forget_secrets(plan.survey.layout, tokens)
