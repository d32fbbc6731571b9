"""Slurm's syntax for sets of array indices: `0-9`, `1,3,5`, `0-20:4`, with an optional `%N` throttle."""

import re
from collections.abc import Iterable, Iterator

MAX_INDEX = 4_000_000
"""The most that any site can allow."""
MAX_MEMBERS = 250_000
"""The most indices that a user may name. A project's points and indices together have the same limit."""

_RANGE = re.compile(r"([0-9]{1,7})(?:-([0-9]{1,7})(?::([1-9][0-9]{0,6}))?)?")


def expand(text: str) -> tuple[int, ...]:
    """The indices in `text`, ascending. Raises ValueError if it is not a set of indices."""
    return tuple(sorted(set[int]().union(*_ranges(text))))


def expand_within_limit(text: str) -> tuple[int, ...]:
    """For what a user wrote, which is counted before any of it is listed."""
    if (count := sum(map(len, _ranges(text)))) > MAX_MEMBERS:
        raise ValueError(f"{count:,} indices pass the limit of {MAX_MEMBERS:,}")
    return expand(text)


def _ranges(text: str) -> Iterator[range]:
    for part in text.partition("%")[0].split(","):
        if not (match := _RANGE.fullmatch(part)):
            raise ValueError(f"{part!r} is not an index or a range such as 0-9")
        first, last = int(match[1]), int(match[2] or match[1])
        if not first <= last <= MAX_INDEX:
            raise ValueError(f"{part!r} must ascend, and end at {MAX_INDEX} or below")
        yield range(first, last + 1, int(match[3] or 1))


def stride(text: str) -> int:
    """What Slurm reports as an array's step: the first that is written."""
    found = re.search(r":([0-9]+)", text)
    return int(found[1]) if found else 1


def compress(indices: Iterable[int]) -> str:
    runs: list[list[int]] = []
    for index in sorted(indices):
        if runs and runs[-1][1] == index - 1:
            runs[-1][1] = index
        else:
            runs.append([index, index])
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)
