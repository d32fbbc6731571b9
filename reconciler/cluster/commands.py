"""Slurm by its commands, in a shell on the login node."""

import secrets
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from reconciler.cluster.calls import Calls
from reconciler.cluster.limits import Limits, unless_private
from reconciler.errors import Temporary
from reconciler.model.attempt import Attempt
from reconciler.model.job import Job, Options
from reconciler.model.layout import Layout
from reconciler.model.observation import Row
from reconciler.model.submission import Forecast, JobUpdate, Receipt, Submission, Target
from reconciler.slurm import forecast, queries, site, submit
from reconciler.slurm.capacity import Capacity
from reconciler.transport.shell import Shell

_IDS_PER_CALL = 8000
"""As many as fit in one argument."""


class Commands:
    def __init__(self, shell: Shell) -> None:
        self._calls, self._owner = Calls(shell), shell.connection.owner
        self._limits = Limits(self._calls.query, self._config, listed=0)

    def queue(self, peers: Collection[str] = ()) -> list[Row]:
        """`peers` are clusters that sbatch named. One that cannot be asked is usually this one under its own name."""
        rows = self._listing()
        self._limits = Limits(self._calls.query, self._config, len(rows))
        seen = {(row.slurm_id, row.slot, row.workdir) for row in rows} if peers else set()
        for peer in sorted(peers):
            try:
                theirs = self._listing(peer)
            except Temporary:
                if peer == self._own_name():
                    continue
                raise
            rows += [row for row in theirs if (row.slurm_id, row.slot, row.workdir) not in seen]
        return rows

    def accounting(self, attempts: Sequence[Attempt]) -> list[Row]:
        """Many sites have no accounting, and others lose it for hours, so its silence is no error."""
        mark, rows = _mark(), []
        for peer in sorted({attempt.peer for attempt in attempts}):
            ids = sorted({attempt.slurm_id for attempt in attempts if attempt.peer == peer})
            for start in range(0, len(ids), _IDS_PER_CALL):
                jobs = f"--jobs={','.join(ids[start : start + _IDS_PER_CALL])}"
                command = ["timeout", "30", "sacct", *_on(peer), *queries.accounting_arguments(mark), jobs]
                reply = self._calls.query_or_nothing(*command)
                try:
                    rows += queries.parse_accounting(reply or "", mark)
                except Temporary:
                    continue
        return self._with_user_names(rows)

    def objections(self, jobs: Sequence[Job]) -> list[str]:
        """`--clusters` must name the cluster in use, as ids and dependencies mean nothing on another."""
        named = {job.manifest: job.options["clusters"] for job in jobs if "clusters" in job.options}
        own = self._own_name() if named else ""
        return [
            f"{manifest}: it asks for --clusters={names}, and this login's own cluster is {own}. Give it a `cluster` "
            f"that has `login_setup: export SLURM_CLUSTERS={names.partition(',')[0]}`."
            for manifest, names in named.items()
            if own and {own, "all"}.isdisjoint(names.split(","))
        ]

    def forecast(self, requests: Sequence[Sequence[Options]]) -> list[Forecast]:
        limits = self._limits
        answers = self._calls.each([["sbatch", *forecast.trial_arguments(parts)] for parts in requests])
        forecasts = []
        for asked, (status, output) in zip(requests, answers, strict=True):
            parts = [limits.with_defaults(options) for options in asked]
            receipt = limits.explain(parts[0], submit.parse_receipt(status, output))
            fault = forecast.over_limits(parts, limits.partitions, limits.accounts)
            forecasts.append(forecast.judge(receipt if status else None, output, fault))
        return forecasts

    def capacity(self) -> Capacity:
        return self._limits.capacity()

    def max_array_size(self) -> int | None:
        return site.parse_max_array_size(self._limits.config)

    def array_limit(self) -> int:
        return site.parse_array_limit(self._limits.config)

    def submit(
        self, submissions: Sequence[Submission], layout: Layout, rate: float | None, progress: Callable[[int], None]
    ) -> list[Receipt]:
        held_back = [self._limits.reserve(each) for each in submissions]
        sent = {n: self._on_own_cluster(each) for n, each in enumerate(submissions) if not held_back[n]}
        answers = self._calls.sbatch(sent, layout, rate, progress) if sent else {}
        unsent = Receipt("unsent", message="the controller was not answering")
        receipts = [
            held_back[n] or self._limits.settle(each, answers.get(n, unsent)) for n, each in enumerate(submissions)
        ]
        return self._without_own_name(receipts)

    def update(self, updates: Sequence[JobUpdate]) -> list[str]:
        """For each update, why Slurm refused it, or nothing."""
        parts = [(n, part) for n, update in enumerate(updates) for part in submit.split_throttle(update)]
        answers = self._calls.each(
            [["scontrol", *_on(part.target.peer), *submit.update_arguments(part)] for _, part in parts]
        )
        refusals = [""] * len(updates)
        for (position, _), (status, output) in zip(parts, answers, strict=True):
            if status and submit.parse_receipt(status, output).answer == "unknown":
                raise Temporary(f"scontrol got no answer: {output}", "The next pass looks again.")
            if status:
                refusals[position] = output.strip() or "scontrol failed"
        return refusals

    def cancel(self, targets: Sequence[Target], only_if_queued: bool) -> None:
        """scancel's exit code says little, so the caller must look at the queue to know."""
        orders = self._withdrawals(targets) if only_if_queued else [(target, False) for target in targets]
        commands = []
        for (peer, by_state), group in groupby(orders, key=lambda order: (order[0].peer, order[1])):
            jobs = [submit.reference(target) for target, _ in group]
            scancel = ["scancel", *_on(peer), *["--state=PENDING"] * by_state]
            commands += [[*scancel, *jobs[start : start + 1000]] for start in range(0, len(jobs), 1000)]
        self._calls.each(commands)

    def _listing(self, peer: str = "") -> list[Row]:
        mark = _mark()
        squeue = ["squeue", *_on(peer), *queries.queue_arguments(mark, self._owner)]
        rows = queries.parse_queue(self._calls.query(*squeue), mark, peer)
        if not (suspects := queries.perhaps_unlisted(rows)):
            return rows
        jobs = f"--jobs={','.join(sorted({row.slurm_id for row in suspects}))}"
        folded = self._calls.query(*(word for word in squeue if word != "--array"), jobs)
        there = {(row.slurm_id, row.slot) for row in queries.parse_queue(folded, mark)}
        return rows + [row for row in suspects if (row.slurm_id, row.slot) in there]

    def _on_own_cluster(self, submission: Submission) -> Submission:
        """Of several clusters, sbatch would pick whichever starts the job first."""
        if "clusters" not in submission.options or not (own := self._own_name()):
            return submission
        components = tuple({**part, "clusters": own} for part in submission.components)
        return replace(submission, options={**submission.options, "clusters": own}, components=components)

    def _withdrawals(self, targets: Sequence[Target]) -> Iterator[tuple[Target, bool]]:
        """Each target, and whether scancel may be left to check its state.

        Given a state, 22.05's scancel takes all of an array's queued tasks, whichever were named. So where only
        some of them are to go, we check their state ourselves.
        """
        arrays = [target for target in targets if target.slots]
        queued: dict[tuple[str, str], set[int | None]] = defaultdict(set)
        for row in self.queue({target.peer for target in arrays} - {""}) if arrays else ():
            if row.state == "PENDING":
                queued[row.slurm_id, row.peer].add(row.slot)
        for target in targets:
            waiting = queued[target.slurm_id, target.peer]
            if not target.slots or waiting <= set(target.slots):
                yield target, True
            elif slots := tuple(slot for slot in target.slots if slot in waiting):
                yield target._replace(slots=slots), False

    def _config(self) -> str:
        """Empty where the site keeps it from its users, so that Slurm's defaults are assumed."""
        return unless_private(lambda: self._calls.query("scontrol", "show", "config")) or ""

    def _own_name(self) -> str:
        return site.parse_cluster_name(self._limits.config)

    def _without_own_name(self, receipts: list[Receipt]) -> list[Receipt]:
        """To ask this cluster by name would double each look at the queue, and would fail without slurmdbd."""
        try:
            own = self._own_name() if any(receipt.peer for receipt in receipts) else ""
        except Temporary:
            return receipts
        return [receipt._replace(peer="") if receipt.peer == own else receipt for receipt in receipts]

    def _with_user_names(self, rows: list[Row]) -> list[Row]:
        if not (uids := sorted({row.cancelled_by for row in rows if row.cancelled_by.isdecimal()})):
            return rows
        answers = zip(uids, self._calls.each([["id", "-nu", uid] for uid in uids]), strict=True)
        names = {uid: f"uid {uid}" if status else name for uid, (status, name) in answers}
        return [row._replace(cancelled_by=names.get(row.cancelled_by, row.cancelled_by)) for row in rows]


def _on(peer: str) -> list[str]:
    return [f"--clusters={peer}"] if peer else []


def _mark() -> str:
    return f"|{secrets.token_hex(4)}|"
