"""Finds out when running jobs last wrote to their logs."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from reconciler.transport.shell import Shell

_SCRIPT = Path(__file__).with_suffix(".sh").read_text()


class Write(NamedTuple):
    time: int
    size: int


def last_writes(shell: Shell, paths: Collection[str]) -> dict[str, Write]:
    """Of the paths that are there."""
    reply = shell.run(_SCRIPT, stdin=b"".join(os.fsencode(path) + b"\0" for path in paths))
    entries = (entry.split(b" ", 2) for entry in reply.stdout.split(b"\0")[:-1])
    return {os.fsdecode(path): Write(int(time), int(size)) for time, size, path in entries}
