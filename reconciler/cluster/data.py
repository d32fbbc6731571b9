"""Looks at the users' own inputs and outputs, any number of them in one request."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from reconciler.errors import Temporary
from reconciler.transport.shell import Shell

_SCRIPT = Path(__file__).with_suffix(".sh").read_text()

_PATIENCE = 600
"""Seconds. Walking a large folder on a shared file system is slow, and silent."""
_OUTAGE = re.compile(
    r"^.*: (Input/output error|Stale file handle|Host is down|Connection timed out|.*[Tt]ransport endpoint.*)$", re.M
)


class Data:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell

    def stamps(self, paths: Collection[str]) -> dict[str, str]:
        return {path: f"{size} {time}" for size, time, path in self._ask("stamps", paths, 3)}

    def entries(self, paths: Collection[str]) -> dict[str, int]:
        found = {path: int(count) for count, path in self._ask("entries", paths, 2)}
        if missing := [path for path in paths if path not in found]:
            found |= {path: int(count) for count, path in self._ask("entries_afresh", missing, 2)}
        return found

    def _ask(self, verb: str, paths: Collection[str], fields: int) -> Iterator[list[str]]:
        """A file system that is down must not pass for one that is empty, nor a reply that was cut for a whole one."""
        listing = b"".join(os.fsencode(path) + b"\0" for path in (*paths, "/dev/null"))
        reply = self._shell.run(_SCRIPT, verb, stdin=listing, timeout=_PATIENCE)
        said, rows = reply.stderr.decode(errors="replace"), reply.stdout.split(b"\0")[:-1]
        if (outage := _OUTAGE.search(said)) or not (rows and rows.pop().endswith(b"\t/dev/null")):
            cause = outage[0] if outage else said.strip()[-300:]
            raise Temporary(f"The jobs' inputs and outputs cannot be looked at, so nothing was decided: {cause}")
        return (os.fsdecode(row).split("\t", fields - 1) for row in rows)
