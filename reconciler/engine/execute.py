"""Carries out one cluster's plan: record, make room, start builds, submit, record, update, cancel.

Whatever step this is killed at, the ledger holds enough for the next pass to finish the rest.
"""

import secrets as random
from collections.abc import Collection
from dataclasses import replace

from reconciler.engine.announce import with_causes
from reconciler.engine.builds import start_builds, with_builds
from reconciler.engine.journal import Journal, Overtaken
from reconciler.engine.observe import Observation
from reconciler.engine.ports import Progress, Secrets, Site, Source
from reconciler.engine.queue import Queue
from reconciler.engine.submit import Submitter
from reconciler.model.actions import Cancel
from reconciler.model.attempt import Ticket
from reconciler.model.ledger import Ledger
from reconciler.model.plan import Execution, Plan
from reconciler.planner import marks
from reconciler.planner.events import claim
from reconciler.submission import record


def execute(
    site: Site, source: Source, plan: Plan, observation: Observation, secrets: Secrets, progress: Progress, commit: str
) -> Execution:
    array_limit = site.scheduler.array_limit() if record.wants_arrays(plan) else 1
    plan = record.intend(plan, random.token_hex(16), array_limit)
    journal = Journal(site.ledger, observation)
    # The pass that gave these up may have died before it marked them, and our write may close them for good.
    _retire(site, plan, {each.ticket for each in observation.stored if each.phase == "given up" and not each.adopted})
    _begin(site, journal, plan, observation, commit)
    _retire(site, plan, record.retried(plan))

    early = [action for action in plan.actions if isinstance(action, Cancel) and action.makes_room]
    late = [action for action in plan.actions if not (isinstance(action, Cancel) and action.makes_room)]
    queue, giving_way = Queue(site, plan), record.due_endings(early, plan.current)
    queue.drop(giving_way)
    made_room = queue.cancel(giving_way)

    unbuilt = start_builds(site, source, plan, secrets)
    plan = with_builds(plan, unbuilt)
    submitter = Submitter(site, source, plan, secrets, progress)
    try:
        submitter.run(journal, unbuilt)
        guessed = {member for member, receipt in submitter.receipts.items() if receipt.is_guess}
        endings = record.due_endings(late, submitter.current, guessed)
        replaced = record.stops(ending for ending in endings if ending.attempt.member in submitter.receipts)
        journal.amend([*submitter.answered(), *replaced])
        _retire(site, plan, _given_up(journal.ledger) - _given_up(observation.stored))

        # Dependents are repointed before anything is cancelled, or the end of an old job could release them.
        queue = Queue(site, plan)
        queue.drop(endings)
        updated = queue.update(plan.updates, submitter.current, [*giving_way, *endings])
        journal.amend(updated.attempts)
        cancelled = queue.cancel(endings, updated.repointed, giving_way)
    except Overtaken as overtaken:
        done = {
            member: result for member, result in (made_room | submitter.results()).items() if result.status == "done"
        }
        overtaken.done = Execution(replace(plan, actions=[each for each in plan.actions if each.member in done]), done)
        raise

    _forget_secrets(site, plan, journal)
    if spare := marks.newly_spare(observation.stored, journal.ledger):
        site.storage.forget_marks(plan.survey.layout, spare)
    unsure = {member: result for member, result in cancelled.items() if result.status == "unsure"}
    return Execution(plan, made_room | cancelled | submitter.results() | updated.results | unsure)


def _begin(site: Site, journal: Journal, plan: Plan, observation: Observation, commit: str) -> None:
    """Events are told as soon as the write has made them ours, since any later step may fail."""
    plan, events = claim(plan, observation.stored, site.audience.selection) if site.audience else (plan, [])
    journal.begin(plan, commit)
    if site.audience:
        site.audience.hear(with_causes(events, site.storage, plan.survey.layout))


def _given_up(ledger: Ledger) -> set[Ticket]:
    return {attempt.ticket for attempt in ledger if not (attempt.is_wanted or attempt.adopted)}


def _retire(site: Site, plan: Plan, tickets: Collection[Ticket]) -> None:
    """Marks what is given up or tried again, so that a job of it which is requeued, or turns up late, does no work."""
    if tickets:
        site.storage.retire(plan.survey.layout, tickets)


def _forget_secrets(site: Site, plan: Plan, journal: Journal) -> None:
    """A file is kept while any attempt with its token could yet start, as one may that a stale ledger lacks."""
    if not (tokens := plan.survey.secret_tokens):
        return
    if not journal.has_won:
        tokens &= {attempt.token for attempt in journal.ledger}
    if tokens := tokens - {attempt.token for attempt in journal.ledger if attempt.may_work}:
        site.storage.forget_secrets(plan.survey.layout, tokens)
