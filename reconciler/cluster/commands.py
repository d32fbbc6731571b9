"""Slurm by its commands, in a shell on the login node."""

import re
import secrets
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from reconciler.cluster.limits import Limits
from reconciler.errors import OutcomeUnknown, Permanent, ReconcilerError, Temporary
from reconciler.model.job import Job, Options
from reconciler.model.layout import Layout
from reconciler.model.ledger import Attempt
from reconciler.model.observation import Row
from reconciler.model.submission import Forecast, JobUpdate, Receipt, Submission, Target
from reconciler.script.quoting import words
from reconciler.slurm import forecast, queries, submit
from reconciler.transport.shell import Reply, Shell

_SCRIPT = (Path(__file__).parent / "slurm.sh").read_text()

_WORKERS = 4
_SBATCH_PATIENCE = 180
"""sbatch itself keeps trying a busy controller for about two minutes."""
_IDS_PER_CALL = 8000
"""As many as fit in one argument."""


class Commands:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._limits = Limits(self.query, self._config, listed=0)

    def queue(self, peers: Collection[str] = ()) -> list[Row]:
        """`peers` are clusters that sbatch named. One that cannot be asked is usually this one under its own name."""
        mark = _mark()
        rows = queries.parse_queue(self.query("squeue", *queries.queue_arguments(mark)), mark)
        self._limits = Limits(self.query, self._config, len(rows))
        seen = {(row.slurm_id, row.slot, row.workdir) for row in rows} if peers else set()
        for peer in sorted(peers):
            try:
                text = self.query("squeue", f"--clusters={peer}", *queries.queue_arguments(mark))
            except Temporary:
                if peer == self._own_name():
                    continue
                raise
            theirs = queries.parse_queue(text, mark, peer)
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
                reply = self._shell.run(_SCRIPT, "query", *command)
                try:
                    rows += [] if reply.status else queries.parse_accounting(_text(reply.stdout), mark)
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
        answers = self.each([["sbatch", *forecast.trial_arguments(parts)] for parts in requests])
        forecasts = []
        for asked, (status, output) in zip(requests, answers, strict=True):
            parts = [limits.with_defaults(options) for options in asked]
            receipt = limits.explain(parts[0], submit.parse_receipt(status, output))
            fault = forecast.over_limits(parts, limits.partitions, limits.accounts)
            forecasts.append(forecast.judge(receipt if status else None, output, fault))
        return forecasts

    def max_array_size(self) -> int | None:
        return queries.parse_max_array_size(self._limits.config)

    def array_limit(self) -> int:
        return queries.parse_array_limit(self._limits.config)

    def submit(
        self, submissions: Sequence[Submission], layout: Layout, rate: float | None, progress: Callable[[int], None]
    ) -> list[Receipt]:
        held_back = [self._limits.reserve(each) for each in submissions]
        sent = {n: self._on_own_cluster(each) for n, each in enumerate(submissions) if not held_back[n]}
        answers = self._sbatch(sent, layout, rate, progress) if sent else {}
        unsent = Receipt("unsent", message="the controller was not answering")
        receipts = [
            held_back[n] or self._limits.settle(each, answers.get(n, unsent)) for n, each in enumerate(submissions)
        ]
        return self._without_own_name(receipts)

    def update(self, updates: Sequence[JobUpdate]) -> list[str]:
        """For each update, why Slurm refused it, or nothing."""
        parts = [(n, part) for n, update in enumerate(updates) for part in submit.split_throttle(update)]
        answers = self.each([["scontrol", *_on(part.target.peer), *submit.update_arguments(part)] for _, part in parts])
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
        self.each(commands)

    def query(self, *command: str) -> str:
        reply = self._shell.run(_SCRIPT, "query", *command, timeout=120)
        if reply.status:
            raise _failure(command[0], reply)
        return _text(reply.stdout)

    def each(self, commands: Sequence[Sequence[str]]) -> list[tuple[int, str]]:
        """Runs the commands in one round trip, and gives each one's exit code and the end of its output."""
        reply = self._shell.run(_SCRIPT, "each", stdin=_lines(commands), timeout=_SBATCH_PATIENCE)
        answers = [answer[1:] for answer in map(_answer, reply.stdout.split(b"\n")[:-1]) if answer]
        if len(answers) != len(commands):
            raise _failure(commands[0][0], reply)
        return answers

    def _sbatch(
        self, sent: Mapping[int, Submission], layout: Layout, rate: float | None, progress: Callable[[int], None]
    ) -> dict[int, Receipt]:
        receipts = {}

        def take(line: bytes) -> None:
            if (answer := _answer(line)) and answer[0] in sent:
                receipts[answer[0]] = submit.parse_receipt(*answer[1:])
                progress(answer[0])

        lines = [[str(n), _queue_of(each), *submit.sbatch_arguments(each)] for n, each in sent.items()]
        # Few jobs go one by one, so that they queue in the order of their manifests.
        workers = 1 if rate or len(lines) <= 2 * _WORKERS else _WORKERS
        pause = f"{1 / rate:.3f}" if rate else "0"
        settings = (layout.heartbeat, str(workers), pause, submit.LIMIT, submit.TABLE_FULL, submit.NO_ANSWER)
        timeout = _SBATCH_PATIENCE + float(pause)
        self._shell.run(_SCRIPT, "submit", *settings, stdin=_lines(lines), timeout=timeout, on_line=take)
        return receipts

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
        try:
            return self.query("scontrol", "show", "config")
        except Temporary as trouble:
            if isinstance(trouble, OutcomeUnknown) or re.search(submit.NO_ANSWER, trouble.cause):
                raise
            return ""

    def _own_name(self) -> str:
        return queries.parse_cluster_name(self._limits.config)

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
        answers = zip(uids, self.each([["id", "-nu", uid] for uid in uids]), strict=True)
        names = {uid: f"uid {uid}" if status else name for uid, (status, name) in answers}
        return [row._replace(cancelled_by=names.get(row.cancelled_by, row.cancelled_by)) for row in rows]


def _failure(command: str, reply: Reply) -> ReconcilerError:
    if reply.status == 127:
        return Permanent(
            f"Slurm's command {command} was not found.",
            "Set `host` to a login node, or `login_setup` to what puts Slurm on the PATH, such as `module load slurm`.",
        )
    return Temporary(f"{command} failed: {_text(reply.stderr).strip()[-500:]}", "Nothing was decided on that basis.")


def _queue_of(submission: Submission) -> str:
    """Submit limits belong to an account, a QOS or a partition. An array may be over one that a single job is not."""
    return "/".join(submission.options.get(name, "") for name in ("account", "qos", "partition", "array"))


def _on(peer: str) -> list[str]:
    return [f"--clusters={peer}"] if peer else []


def _mark() -> str:
    return f"|{secrets.token_hex(4)}|"


def _lines(commands: Sequence[Sequence[str]]) -> bytes:
    return "".join(f"{words(command)}\n" for command in [*commands, ["end"]]).encode(errors="surrogateescape")


def _answer(line: bytes) -> tuple[int, int, str] | None:
    """None for any other line, such as one from a process that a start-up file left running."""
    found = re.fullmatch(r"([0-9]{1,9}) ([0-9]{1,3}) (.*)", _text(line))
    return (int(found[1]), int(found[2]), found[3].replace("\x1f", "\n")) if found else None


def _text(data: bytes) -> str:
    return data.decode(errors="replace")
