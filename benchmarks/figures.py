"""A row of the table that `make bench` prints."""

from collections.abc import Callable
from typing import NamedTuple

from benchmarks.rig import Measure, median


class Figure(NamedTuple):
    work: str
    baseline: str
    result: str
    bound: str = ""
    holds: bool = True


def ratio(work: str, ours: float, baseline: str, theirs: float, most: float | None = None) -> Figure:
    result = f"{ours / theirs:.3g}× ({ours:.2f} s, {theirs:.2f} s)"
    return Figure(work, baseline, result, f"{most:g}×" if most else "", most is None or ours / theirs <= most)


def count(work: str, found: float, unit: str, most: float) -> Figure:
    return Figure(work, "", f"{found:.0f} {unit}", f"{most:g}", found <= most)


def alternating(one: Callable[[], Measure], other: Callable[[], Measure], times: int = 7) -> tuple[float, float]:
    pairs = [(one(), other()) for _ in range(times)]
    return median([first for first, _ in pairs]), median([second for _, second in pairs])
