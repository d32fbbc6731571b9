"""Reads the small files in which jobs leave their metrics."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from reconciler.errors import Temporary
from reconciler.transport.shell import Shell

_SCRIPT = Path(__file__).with_suffix(".sh").read_text()

_LIMIT = 1 << 20
_AT_ONCE = 250
_PROBLEMS = {
    b"absent": "is not there",
    b"unreadable": "is not a file that you can read",
    b"binary": "is not UTF-8 text",
    b"large": f"is larger than the limit of {_LIMIT >> 20} MiB",
}


def read_metrics(shell: Shell, paths: Sequence[str]) -> Iterator[bytes | str]:
    """For each path its content, or else the end of a sentence that says why there is none."""
    for start in range(0, len(paths), _AT_ONCE):
        batch = paths[start : start + _AT_ONCE]
        listing = b"".join(os.fsencode(path) + b"\0" for path in batch)
        reply = shell.run(_SCRIPT, str(_LIMIT), stdin=listing, timeout=300)
        parts = reply.stdout.split(b"\0")[:-1]
        if reply.status or len(parts) != 2 * len(batch):
            raise Temporary(f"The jobs' metrics cannot be read: {reply.stderr.decode(errors='replace').strip()[-500:]}")
        yield from (_PROBLEMS.get(word, content) for word, content in zip(parts[::2], parts[1::2], strict=True))
