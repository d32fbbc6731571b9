"""Slurm's syntax for sets of array indices: `0-9`, `1,3,5`, `0-20:4`, with an optional `%N` throttle."""

import re
from collections.abc import Iterable

MAX_INDEX = 4_000_000
"""The most that any site can allow."""

_RANGE = re.compile(r"([0-9]{1,7})(?:-([0-9]{1,7})(?::([1-9][0-9]{0,6}))?)?")


def expand(text: str) -> tuple[int, ...]:
    """The indices in `text`, ascending. Raises ValueError if it is not a set of indices."""
    indices: set[int] = set()
    for part in text.partition("%")[0].split(","):
        if not (match := _RANGE.fullmatch(part)):
            raise ValueError(f"{part!r} is not an index or a range such as 0-9")
        first, last = int(match[1]), int(match[2] or match[1])
        if not first <= last <= MAX_INDEX:
            raise ValueError(f"{part!r} must ascend, and end at {MAX_INDEX} or below")
        indices.update(range(first, last + 1, int(match[3] or 1)))
    return tuple(sorted(indices))


def compress(indices: Iterable[int]) -> str:
    runs: list[list[int]] = []
    for index in sorted(indices):
        if runs and runs[-1][1] == index - 1:
            runs[-1][1] = index
        else:
            runs.append([index, index])
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)
