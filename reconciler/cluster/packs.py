"""Takes single points out of packs, which Slurm could only end whole."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import get_args

from reconciler.errors import Temporary
from reconciler.model.actions import Ending
from reconciler.model.attempt import Attempt, Ticket
from reconciler.model.layout import Layout
from reconciler.model.observation import Drop
from reconciler.transport.shell import Shell

_SCRIPT = Path(__file__).with_suffix(".sh").read_text()


class Packs:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell

    def drop(self, layout: Layout, endings: Sequence[Ending]) -> None:
        lists: dict[str, list[str]] = defaultdict(list)
        for each in endings:
            lists[_list_of(each.attempt)].append(
                f"{each.attempt.slot}:{'withdraw' if each.only_if_queued else 'cancel'}"
            )
        self._run("drop", layout, [*(" ".join([path, *orders]) for path, orders in lists.items()), "end"])

    def dropped(self, layout: Layout, attempts: Collection[Attempt]) -> dict[Ticket, Drop]:
        lines = map(str.split, self._run("dropped", layout, set(map(_list_of, attempts))).splitlines())
        orders = {(path, order) for path, *some in lines for order in some}
        return {
            each.ticket: how
            for each in attempts
            for how in get_args(Drop)
            if (_list_of(each), f"{each.slot}:{how}") in orders
        }

    def _run(self, verb: str, layout: Layout, lines: Iterable[str]) -> str:
        reply = self._shell.run(_SCRIPT, verb, layout.root, stdin="".join(f"{line}\n" for line in lines).encode())
        if reply.status:
            said = reply.stderr.decode(errors="replace").strip()[-300:]
            raise Temporary(
                f"The packs' lists of cancelled points cannot be used: {said}", "The next pass tries again."
            )
        return reply.stdout.decode(errors="replace")


def _list_of(attempt: Attempt) -> str:
    return f"{attempt.token}/dropped.{attempt.slurm_slot}"
