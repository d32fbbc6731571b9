"""Runs Slurm's commands in a shell on the login node, many to a round trip. slurm.sh is the other side."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from reconciler.errors import Permanent, ReconcilerError, Temporary
from reconciler.model.layout import Layout
from reconciler.model.submission import Receipt, Submission
from reconciler.script.quoting import words
from reconciler.slurm import submit
from reconciler.transport.shell import Reply, Shell

_SCRIPT = (Path(__file__).parent / "slurm.sh").read_text()

_WORKERS = 4
_SBATCH_PATIENCE = 180
"""sbatch itself keeps trying a busy controller for about two minutes."""


class Calls:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell

    def query(self, *command: str) -> str:
        reply = self._shell.run(_SCRIPT, "query", *command, timeout=120)
        if reply.status:
            raise _failure(command[0], reply)
        return _text(reply.stdout)

    def query_or_nothing(self, *command: str) -> str | None:
        """None if the command fails. A lost connection is still raised."""
        reply = self._shell.run(_SCRIPT, "query", *command)
        return None if reply.status else _text(reply.stdout)

    def each(self, commands: Sequence[Sequence[str]]) -> list[tuple[int, str]]:
        """Runs the commands in one round trip, and gives each one's exit code and the end of its output."""
        reply = self._shell.run(_SCRIPT, "each", stdin=_lines(commands), timeout=_SBATCH_PATIENCE)
        answers = [answer[1:] for answer in map(_answer, reply.stdout.split(b"\n")[:-1]) if answer]
        if len(answers) != len(commands):
            raise _failure(commands[0][0], reply)
        return answers

    def sbatch(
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


def _lines(commands: Sequence[Sequence[str]]) -> bytes:
    return "".join(f"{words(command)}\n" for command in [*commands, ["end"]]).encode(errors="surrogateescape")


def _answer(line: bytes) -> tuple[int, int, str] | None:
    """None for any other line, such as one from a process that a start-up file left running."""
    found = re.fullmatch(r"([0-9]{1,9}) ([0-9]{1,3}) (.*)", _text(line))
    return (int(found[1]), int(found[2]), found[3].replace("\x1f", "\n")) if found else None


def _text(data: bytes) -> str:
    return data.decode(errors="replace")
