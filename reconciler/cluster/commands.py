"""Slurm by its commands, in a shell on the login node."""

import secrets
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from reconciler.errors import Permanent, ReconcilerError, Temporary
from reconciler.model.job import Job, Options
from reconciler.model.layout import Layout
from reconciler.model.ledger import Attempt
from reconciler.model.observation import Row
from reconciler.model.submission import Forecast, Receipt, Submission, Target, Update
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

    def queue(self, peers: Collection[str] = ()) -> list[Row]:
        """`peers` are clusters that sbatch named. One that cannot be asked is usually this one under its own name."""
        mark = _mark()
        rows = queries.parse_queue(self.query("squeue", *queries.queue_arguments(mark)), mark)
        seen = {(row.slurm_id, row.slot, row.workdir) for row in rows} if peers else set()
        for peer in sorted(peers):
            try:
                text = self.query("squeue", f"--clusters={peer}", *queries.queue_arguments(mark))
            except Temporary:
                if f"= {peer}\n" in self._setting("ClusterName"):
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
        """sbatch can be given anything that a manifest can say."""
        return []

    def forecast(self, requests: Sequence[Sequence[Options]]) -> list[Forecast]:
        partitions = forecast.parse_partitions(self.query("scontrol", "--all", "--oneliner", "show", "partition"))
        answers = self.each([["sbatch", *forecast.trial_arguments(parts)] for parts in requests])
        return [forecast.judge(parts, *answer, partitions) for parts, answer in zip(requests, answers, strict=True)]

    def array_limit(self) -> int:
        return queries.parse_array_limit(self.query("scontrol", "show", "config"))

    def submit(
        self, submissions: Sequence[Submission], layout: Layout, rate: float | None, progress: Callable[[int], None]
    ) -> list[Receipt]:
        receipts = [Receipt("unsent", message="the controller was not answering")] * len(submissions)

        def take(line: bytes) -> None:
            position, status, output = _answer(line)
            receipts[position] = submit.parse_receipt(status, output)
            progress(position)

        lines = [[str(n), _queue_of(each), *submit.sbatch_arguments(each)] for n, each in enumerate(submissions)]
        # Few jobs go one by one, so that they queue in the order of their manifests.
        workers = 1 if rate or len(lines) <= 2 * _WORKERS else _WORKERS
        pause = f"{1 / rate:.3f}" if rate else "0"
        settings = (layout.heartbeat, str(workers), pause, submit.LIMIT, submit.NO_ANSWER)
        timeout = _SBATCH_PATIENCE + float(pause)
        self._shell.run(_SCRIPT, "submit", *settings, stdin=_lines(lines), timeout=timeout, on_line=take)
        return receipts

    def update(self, updates: Sequence[Update]) -> list[str]:
        """For each update, why Slurm refused it, or nothing."""
        answers = self.each([["scontrol", *_on(each.target.peer), *submit.update_arguments(each)] for each in updates])
        for status, output in answers:
            if status and submit.parse_receipt(status, output).answer == "unknown":
                raise Temporary(f"scontrol got no answer: {output}", "The next pass looks again.")
        return [output.strip() or "scontrol failed" if status else "" for status, output in answers]

    def cancel(self, targets: Sequence[Target], only_if_queued: bool) -> None:
        """scancel's exit code says little, so the caller must look at the queue to know."""
        commands = []
        for peer in sorted({target.peer for target in targets}):
            jobs = [submit.reference(target) for target in targets if target.peer == peer]
            scancel = ["scancel", *_on(peer), *["--state=PENDING"] * only_if_queued]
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
        answers = [_answer(line)[1:] for line in reply.stdout.split(b"\n")[:-1]]
        if len(answers) != len(commands):
            raise _failure(commands[0][0], reply)
        return answers

    def _setting(self, name: str) -> str:
        lines = self.query("scontrol", "show", "config").splitlines(keepends=True)
        return next((line for line in lines if line.startswith(f"{name} ")), "")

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


def _answer(line: bytes) -> tuple[int, int, str]:
    position, status, output = _text(line).split(" ", 2)
    return int(position), int(status), output.replace("\x1f", "\n")


def _text(data: bytes) -> str:
    return data.decode(errors="replace")
