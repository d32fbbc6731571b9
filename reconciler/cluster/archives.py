"""Files on their way to the cluster, as tar archives that are made while they are sent."""

import tarfile
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from reconciler.transport.session import Upload

_LARGE = 64 << 20
"""An archive ends once it is this large, so that a cut link does not lose all that has arrived."""
_PIECE = 1 << 18


class Entry(NamedTuple):
    path: str
    size: int
    pieces: Iterable[bytes]
    mode: int


def archives(top: str, entries: Iterable[Entry]) -> Iterator[Upload]:
    batch: list[Entry] = []
    size = 0
    for entry in entries:
        batch.append(entry._replace(path=entry.path.removeprefix(f"{top}/")))
        if (size := size + entry.size) > _LARGE:
            yield _archive(batch)
            batch, size = [], 0
    if batch:
        yield _archive(batch)


def _archive(entries: Sequence[Entry]) -> Upload:
    """tar takes an archive that was cut between two files for whole, so a last, empty file vouches for it."""
    parts = [(_header(entry), entry) for entry in [*entries, Entry(".whole", 0, (), 0o644)]]
    end = bytes(2 * tarfile.BLOCKSIZE)

    def pieces() -> Iterator[bytes]:
        for header, entry in parts:
            yield header
            yield from entry.pieces
            yield bytes(_padding(entry))
        yield end

    size = sum(len(header) + entry.size + _padding(entry) for header, entry in parts) + len(end)
    return Upload(size, _gathered(pieces()))


def _header(entry: Entry) -> bytes:
    info = tarfile.TarInfo(entry.path)
    info.size, info.mode = entry.size, entry.mode
    return info.tobuf(tarfile.GNU_FORMAT)


def _padding(entry: Entry) -> int:
    return -entry.size % tarfile.BLOCKSIZE


def _gathered(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Thousands of small files would otherwise take three writes each."""
    buffer = bytearray()
    for piece in pieces:
        buffer += piece
        if len(buffer) >= _PIECE:
            yield bytes(buffer)
            buffer.clear()
    yield bytes(buffer)
