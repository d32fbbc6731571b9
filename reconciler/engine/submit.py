"""Hands a plan's drafts to Slurm, wave by wave, and notes the answer to each."""

import hashlib
import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

from reconciler.engine.journal import Journal
from reconciler.engine.observe import with_queue
from reconciler.engine.ports import Progress, Secrets, Site, Source
from reconciler.engine.queue import single_out
from reconciler.errors import Temporary
from reconciler.model import codec
from reconciler.model.attempt import Attempt, Member, member_name
from reconciler.model.ledger import Ledger
from reconciler.model.plan import Plan, Result
from reconciler.model.submission import Bundle, Receipt, Submission
from reconciler.observation.rows import Rows
from reconciler.script import programs
from reconciler.script.recipe import Recipes
from reconciler.submission import batches, long_arrays, throttles
from reconciler.submission.batches import Batch
from reconciler.submission.record import acknowledge

_BACK_OFF = (2, 6)
"""Seconds to leave a busy controller alone, before sending what it was never asked about."""


class Submitter:
    def __init__(self, site: Site, source: Source, plan: Plan, secrets: Secrets, progress: Progress) -> None:
        self._site, self._source, self._plan, self._progress = site, source, plan, progress
        self._layout = plan.survey.layout
        self._submissions = plan.submissions
        self._awaits = {each.member: each.awaits for each in self._submissions}
        jobs = {job.name: job for job in source.project.jobs}
        self._recipes = Recipes(jobs, plan.ledger, plan.current, plan.survey, secrets)
        self._specs = Ledger(specs=plan.ledger.specs)
        self._by_token: dict[str, list[Attempt]] = {}
        for submit in self._submissions:
            self._by_token.setdefault(submit.draft.token, []).append(submit.draft)
        self._bundles: dict[str, tuple[str, Bundle]] = {}
        self._answered = 0
        self.current = dict(plan.current)
        self.receipts: dict[Member, Receipt] = {}

    def run(self, journal: Journal, unbuilt: Collection[str]) -> None:
        """Before each wave it makes sure that no other pass has taken over, and raises if one has."""
        if not self._submissions:
            return
        self._ship()
        for wave in batches.waves(self._submissions):
            journal.renew(self.answered())
            waiting = [each.draft for each in wave if each.draft.packages in unbuilt]
            self._note(waiting, Receipt("unsent", message="its packages are being built"))
            wave = [each for each in wave if each.draft.packages not in unbuilt]
            single_out(self._site, wave, self.current)
            ready, deferred = batches.batches(wave, self._plan, self.current)
            for _, points in groupby(deferred, key=lambda attempt: attempt.carrier):
                self._note(some := list(points), Receipt("unsent", message=self._awaited(some)))
            self._send_in_turns(ready, journal)

    def answered(self) -> list[Attempt]:
        return [self.current[member] for member in self.receipts]

    def results(self) -> dict[Member, Result]:
        return {member: Result.of(receipt, self.current[member]) for member, receipt in self.receipts.items()}

    def _ship(self) -> None:
        bundles = (bundle for _, bundle in map(self._bundle, self._by_token))
        self._site.storage.ship(self._layout, bundles, self._source.read)

    def _bundle(self, token: str) -> tuple[str, Bundle]:
        """The batch script's argument, and all that the token's attempts need on the cluster."""
        if token not in self._bundles:
            attempts = self._by_token[token]
            recipes, bundle = self._recipes.bundle(attempts)
            # A copy of the ledger's rows lies beside each job, from which a lost ledger can be rebuilt.
            rows = codec.encode(self._specs.only(attempts))
            copy = f"{self._layout.attempt_folder(token)}/rows.{hashlib.sha256(rows).hexdigest()[:16]}"
            self._bundles[token] = recipes, replace(bundle, texts={**bundle.texts, copy: rows})
        return self._bundles[token]

    def _send_in_turns(self, ready: Sequence[Batch], journal: Journal) -> None:
        for turn in throttles.in_turns(ready):
            journal.renew(self.answered())
            self._send_in_pieces(throttles.held_to_limits(turn, self._plan, self.answered()))
            self._find_unanswered()

    def _send_in_pieces(self, pending: Sequence[Batch]) -> None:
        while pending:
            pieces = [long_arrays.split(batch) for batch in pending]
            self._send([first for first, _ in pieces])
            pending = []
            for last, rest in ((first.attempts[-1].member, rest) for first, rest in pieces if rest):
                if (receipt := self.receipts[last]).answer == "accepted":
                    pending.append(throttles.behind(rest, [receipt.slurm_id]))
                elif receipt.answer == "unknown":
                    self._note(rest.attempts, receipt._replace(answer="unsent"))
                else:
                    self._note(rest.attempts, receipt)

    def _send(self, pending: Sequence[Batch]) -> None:
        pauses, rate = list(_BACK_OFF), self._source.project.config.limits.submit_rate
        while pending:
            submissions = list(map(self._submission, pending))
            receipts = self._site.scheduler.submit(submissions, self._layout, rate, partial(self._count, pending))
            again: list[Batch] = []
            for batch, receipt in zip(pending, receipts, strict=True):
                self._note(batch.attempts, receipt)
                if receipt.answer == "unsent" and pauses:
                    again.append(batch)
            if again:
                time.sleep(pauses.pop(0))
            pending = again + [
                throttles.behind(smaller, [receipt.slurm_id] if receipt.slurm_id else [])
                for batch, receipt in zip(pending, receipts, strict=True)
                for smaller in batches.cut(batch, receipt)
            ]

    def _submission(self, batch: Batch) -> Submission:
        recipes, bundle = self._bundle(batch.attempts[0].token)
        wrapper = programs.path("pack_batch" if batch.attempts[0].pack_size else "batch", self._layout)
        return Submission(batch.complete_options(), wrapper, (recipes,), bundle, batch.components)

    def _find_unanswered(self) -> None:
        """sbatch can fail, or print no id that we can trust, and still have queued the job."""
        if not (members := [member for member, receipt in self.receipts.items() if receipt.answer == "unknown"]):
            return
        try:
            survey = with_queue(self._site, self._plan.survey, self._plan.ledger)
        except Temporary:
            return
        queue = Rows(survey.rows, survey)
        for member in members:
            if len(rows := queue.of(self.current[member])) == 1:
                self._note([self.current[member]], Receipt("accepted", rows[0].slurm_id, rows[0].peer), width=0)

    def _note(self, attempts: Sequence[Attempt], receipt: Receipt, width: int | None = None) -> None:
        for attempt in attempts:
            self.current[attempt.member] = acknowledge(attempt, receipt, len(attempts) if width is None else width)
            self.receipts[attempt.member] = receipt

    def _count(self, sent: Sequence[Batch], position: int) -> None:
        self._answered = min(self._answered + len(sent[position].attempts), len(self._submissions))
        self._progress(self._site.name, self._answered, len(self._submissions))

    def _awaited(self, attempts: Sequence[Attempt]) -> str:
        """Of the attempts of one Slurm job."""
        awaits = (awaited for attempt in attempts for awaited in self._awaits[attempt.member])
        unsent = (member for awaited in awaits for member in awaited.members if not self.current[member].slurm_id)
        if member := next(unsent, None):
            return f"{'its pack' if len(attempts) > 1 else 'it'} needs {member_name(member)}, which is not in the queue"
        return "it needs more jobs than one Slurm dependency can name, and goes in once enough of them have ended"
