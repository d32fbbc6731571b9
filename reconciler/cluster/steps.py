"""Asks accounting what jobs used. Many sites have none, or gather nothing, so its silence is no error."""

import secrets
from collections.abc import Sequence
from contextlib import suppress

from reconciler.cluster.calls import Calls
from reconciler.errors import Temporary
from reconciler.model.attempt import Attempt, Ticket
from reconciler.model.layout import Layout
from reconciler.model.observation import Used
from reconciler.slurm import steps
from reconciler.transport.shell import Shell

_IDS_PER_CALL = 1000


def accounted_usage(shell: Shell, layout: Layout, attempts: Sequence[Attempt]) -> dict[Ticket, Used]:
    calls, mark, found = Calls(shell), f"|{secrets.token_hex(4)}|", dict[tuple[str, str], Used]()
    for peer in sorted({attempt.peer for attempt in attempts}):
        ids = sorted({attempt.slurm_id for attempt in attempts if attempt.peer == peer})
        for start in range(0, len(ids), _IDS_PER_CALL):
            which = [f"--clusters={peer}"] * bool(peer) + [f"--jobs={','.join(ids[start : start + _IDS_PER_CALL])}"]
            reply = calls.query_or_nothing("timeout", "50", "sacct", *steps.arguments(mark), *which)
            with suppress(Temporary):
                found |= steps.parse_usage(reply or "", mark)
    keys = {attempt.ticket: (attempt.slurm_ref, layout.attempt_folder(attempt.token)) for attempt in attempts}
    return {ticket: found[key] for ticket, key in keys.items() if key in found}
