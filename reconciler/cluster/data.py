"""Looks at the users' own inputs and outputs, any number of them in one request."""

import hashlib
import os
import re
from bisect import bisect_left
from collections.abc import Callable, Collection
from pathlib import Path

from reconciler.errors import Temporary
from reconciler.transport.shell import Reply, Shell

_SCRIPT = Path(__file__).with_suffix(".sh").read_text()

_PATIENCE = 600
"""Seconds. Walking a large folder on a shared file system is slow, and silent."""
_OUTAGE = re.compile(
    r"^.*: (Input/output error|Stale file handle|Host is down|Connection timed out|.*[Tt]ransport endpoint.*)$", re.M
)
_LAST = "/dev/null"
"""It is asked for after all others, so its row vouches for a listing."""


class Data:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell

    def stamps(self, paths: Collection[str]) -> Callable[[], dict[str, str]]:
        reply = self._shell.ask_ahead(_SCRIPT, "stamps", stdin=_lines(paths), timeout=_PATIENCE)
        return lambda: _stamps(paths, *_listings(reply(), 2))

    def entries(self, paths: Collection[str]) -> dict[str, int]:
        [rows] = _listings(self._shell.run(_SCRIPT, "entries", stdin=_lines(paths), timeout=_PATIENCE), 1)
        return {_LAST: 1} | {path: int(count) for count, _, path in (row.partition("\t") for row in rows)}


def _stamps(paths: Collection[str], everything: list[str], only_folders: list[str]) -> dict[str, str]:
    """A folder's own size and time say nothing: they differ by release of du, and move with each temporary file."""
    folders = {row.split("\t", 2)[2] for row in only_folders}
    files = {path: row for row in everything if (path := row.split("\t", 2)[2]) not in folders}
    found = {path: " ".join(files[path].split("\t", 2)[:2]) for path in paths if path in files}
    ordered = sorted(files) if folders else []
    for folder in folders.intersection(paths):
        within = ordered[bisect_left(ordered, f"{folder}/") : bisect_left(ordered, f"{folder}0")]  # 0 follows the /.
        listing = b"".join(sorted(os.fsencode(f"{files[path]}\0") for path in within))
        found[folder] = f"{len(within)}-files {hashlib.sha256(listing).hexdigest()[:16]}"
    return found | {_LAST: "0 0"}


def _lines(paths: Collection[str]) -> bytes:
    return os.fsencode("\n".join([*(path for path in paths if path != _LAST), _LAST]))


def _listings(reply: Reply, count: int) -> list[list[str]]:
    """A file system that is down must not pass for one that is empty, nor a reply that was cut for a whole one."""
    said, (*listings, rest) = reply.stderr.decode(errors="replace"), os.fsdecode(reply.stdout).split(f"\t{_LAST}\0")
    if (outage := _OUTAGE.search(said)) or rest or len(listings) != count:
        cause = outage[0] if outage else said.strip()[-300:]
        raise Temporary(f"The jobs' inputs and outputs cannot be looked at, so nothing was decided: {cause}")
    return [listing.split("\0")[:-1] for listing in listings]
