"""What jobs left on the cluster, as a person wants it: outputs to download, space to free."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from reconciler.errors import Permanent
from reconciler.transport.shell import Reply, Shell

_SCRIPT = Path(__file__).with_suffix(".sh").read_text()

_PATIENCE = 3600
"""Seconds. Measuring or deleting a large tree on a shared file system is slow, and silent."""


class Files:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell

    def occupied(self, paths: Iterable[str]) -> dict[str, int]:
        """The bytes of disk that each path takes, if it is there."""
        return self._sizes(paths)

    def lengths(self, paths: Iterable[str]) -> dict[str, int]:
        """The bytes that `pack` would send for each path, if it is there."""
        return self._sizes(paths, "--apparent-size", "--dereference", "--count-links")

    def pack(self, folder: str, names: Sequence[str], sink: Callable[[bytes], None]) -> str:
        """Streams a tar archive, and gives tar's warnings, as about a file that changed meanwhile."""
        reply = self._shell.download(_SCRIPT, "pack", folder, *names, sink=sink, timeout=600)
        if reply.status != 1:
            vouch(reply)
        return reply.stderr.decode(errors="replace").strip()

    def resolve(self, paths: Sequence[str]) -> dict[str, str]:
        """Each path without its symbolic links."""
        return dict(zip(paths, _entries(self._on(paths, "resolve")), strict=True))

    def digests_in(self, beginnings: Iterable[str]) -> set[str]:
        """The SHA-256 digests named in the files whose paths begin so."""
        return {word.decode() for word in self._on(beginnings, "digests").split() if len(word) == 64}

    def rename(self, paths: Iterable[str], old: str, new: str) -> set[str]:
        """Swaps one suffix of each path for another, overwriting nothing. Gives the paths that kept the old."""
        return set(_entries(self._on(paths, "rename", old, new)))

    def delete(self, paths: Iterable[str]) -> None:
        self._on(paths, "delete")

    def _sizes(self, paths: Iterable[str], *options: str) -> dict[str, int]:
        entries = (entry.partition("\t") for entry in _entries(self._on(paths, "sizes", *options)))
        return {path: int(size) for size, _, path in entries}

    def _on(self, paths: Iterable[str], *args: str) -> bytes:
        listing = b"".join(os.fsencode(path) + b"\0" for path in paths)
        return vouch(self._shell.run(_SCRIPT, *args, stdin=listing + b".end\0", timeout=_PATIENCE))


def _entries(output: bytes) -> list[str]:
    return [os.fsdecode(entry) for entry in output.split(b"\0")[:-1]]


def vouch(reply: Reply) -> bytes:
    if reply.status:
        raise Permanent(f"The cluster's file system refused: {reply.stderr.decode(errors='replace').strip()[-500:]}")
    return reply.stdout
