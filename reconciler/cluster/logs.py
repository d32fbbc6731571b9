"""Reads logs as they grow, many in one round trip."""

import hashlib
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from reconciler.cluster.files import vouch
from reconciler.transport.shell import Shell

Result = Literal["read", "absent", "rewritten"]

_SCRIPT = Path(__file__).with_suffix(".sh").read_text()
_RESULTS: dict[bytes, Result] = {b"r": "read", b"a": "absent", b"w": "rewritten"}
_BATCH = 200
_OVERLAP = 256


@dataclass(slots=True)
class Place:
    """How far a log has been read."""

    path: str
    offset: int = 0
    before: bytes = b""
    """The last bytes read. A restart may truncate the log and outgrow our place, so its size alone would not tell."""

    def advance(self, data: bytes) -> None:
        self.offset += len(data)
        self.before = (self.before + data)[-_OVERLAP:]


class LogFiles:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell

    def last_lines(self, paths: Sequence[str], lines: int) -> list[Place]:
        batches = (paths[start : start + _BATCH] for start in range(0, len(paths), _BATCH))
        replies = (vouch(self._shell.run(_SCRIPT, "last_lines", str(lines), *batch)) for batch in batches)
        offsets = (max(int(word), 0) for reply in replies for word in reply.split())
        return [Place(path, offset) for path, offset in zip(paths, offsets, strict=True)]

    def read(
        self, places: Sequence[Place], take: Callable[[int, bytes], None], done: Callable[[int, Result], None]
    ) -> None:
        """Streams the logs in turn, each from its place, which moves on. `take` and `done` are told which it is."""

        def advance(n: int, data: bytes) -> None:
            places[n].advance(data)
            take(n, data)

        parts = Parts(secrets.token_hex(16).encode(), advance, done)
        for start in range(0, len(places), _BATCH):
            words = (word for place in places[start : start + _BATCH] for word in _words(place))
            vouch(self._shell.download(_SCRIPT, "each_from", parts.mark.decode(), *words, sink=parts.feed))


class Parts:
    """Splits a stream in which each file is followed by the mark, and a letter for its result."""

    def __init__(self, mark: bytes, take: Callable[[int, bytes], None], done: Callable[[int, Result], None]) -> None:
        self.mark, self._take, self._done = mark, take, done
        self._number, self._held = 0, b""

    def feed(self, data: bytes) -> None:
        self._held += data
        while 0 <= (end := self._held.find(self.mark)) < len(self._held) - len(self.mark):
            self._hand_on(end)
            letter, self._held = self._held[len(self.mark) : len(self.mark) + 1], self._held[len(self.mark) + 1 :]
            self._done(self._number, _RESULTS[letter])
            self._number += 1
        self._hand_on(len(self._held) - len(self.mark))

    def _hand_on(self, size: int) -> None:
        if size > 0:
            data, self._held = self._held[:size], self._held[size:]
            self._take(self._number, data)


def _words(place: Place) -> tuple[str, ...]:
    return place.path, str(place.offset), str(len(place.before)), hashlib.sha256(place.before).hexdigest()
