"""Files on their way to the cluster, as tar archives that are made while they are sent."""

import tarfile
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from reconciler.transport.session import Part, Upload

_LARGE = 64 << 20
"""An archive ends once it is this large, so that a cut link does not lose all that has arrived."""
_PART = 1 << 18
"""Small files are gathered into parts of this size."""


class Entry(NamedTuple):
    path: str
    size: int
    pieces: Iterable[bytes]
    mode: int


def archives(top: str, entries: Iterable[Entry]) -> Iterator[Upload]:
    """Each must be used up before the next is asked for."""
    rest = iter(entries)
    for first in rest:
        yield _archive(top, _until_large(chain([first], rest)))


def _until_large(entries: Iterable[Entry]) -> Iterator[Entry]:
    size = 0
    for entry in entries:
        yield entry
        if (size := size + entry.size) > _LARGE:
            return


def _archive(top: str, entries: Iterable[Entry]) -> Upload:
    """tar takes an archive that was cut between two files for whole, so a last, empty file vouches for it."""
    gathered = bytearray()
    for entry in chain(entries, [Entry(f"{top}/.whole", 0, (), 0o644)]):
        gathered += _header(top, entry)
        if entry.size < _PART:
            gathered += b"".join(entry.pieces)
        else:
            yield Part(len(gathered) + entry.size, chain([bytes(gathered)], entry.pieces))
            gathered.clear()
        gathered += bytes(-entry.size % tarfile.BLOCKSIZE)
        if len(gathered) >= _PART:
            yield Part(len(gathered), [bytes(gathered)])
            gathered.clear()
    gathered += bytes(2 * tarfile.BLOCKSIZE)
    yield Part(len(gathered), [bytes(gathered)])


def _header(top: str, entry: Entry) -> bytes:
    info = tarfile.TarInfo(entry.path.removeprefix(f"{top}/"))
    info.size, info.mode = entry.size, entry.mode
    return info.tobuf(tarfile.GNU_FORMAT)
