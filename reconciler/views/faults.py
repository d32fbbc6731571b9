"""The faults of a project that is shown though it is not valid."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Literal, TypedDict, cast

from reconciler.errors import Diagnostic
from reconciler.views.lines import Line

_SHOWN = 10


class Fault(TypedDict):
    """As `validate` gives it."""

    file: str
    line: int
    column: int
    message: str
    fix: str
    severity: Literal["error", "warning"]


def as_entries(faults: Iterable[Diagnostic]) -> list[Fault]:
    return [cast(Fault, asdict(each)) for each in faults]


def fault_lines(faults: Sequence[Fault]) -> Iterator[Line]:
    yield from (Line(str(Diagnostic(**each)), "fault") for each in faults[:_SHOWN])
    if len(faults) > _SHOWN:
        yield Line(f"… and {len(faults) - _SHOWN:,} more; `reconciler validate` lists them.", "fault")
    if faults:
        yield Line("The project is not valid, so no pass applies it until that is mended.", "fault")
