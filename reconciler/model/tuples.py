"""A pass copies named tuples by the hundred thousand, and `_replace` looks up every one of their fields by name."""

from collections.abc import Callable, Mapping
from operator import itemgetter
from types import MappingProxyType
from typing import Any, TypeVar

NOTHING: Mapping[Any, Any] = MappingProxyType({})
"""The default of a field that is a map, which all tuples can share."""

_T = TypeVar("_T", bound=type[tuple[Any, ...]])


def quick_to_copy(named_tuple: _T) -> _T:
    """Gives a wide named tuple a `_replace` that looks up only the fields that change."""
    positions = {name: position for position, name in enumerate(vars(named_tuple)["_fields"])}

    def replace(self: tuple[Any, ...], /, **changes: object) -> tuple[Any, ...]:
        values = list(self)
        for name, value in changes.items():
            values[positions[name]] = value
        return tuple.__new__(named_tuple, values)

    type.__setattr__(named_tuple, "_replace", replace)
    return named_tuple


def all_but(named_tuple: type[tuple[Any, ...]], *names: str) -> Callable[[tuple[Any, ...]], object]:
    """Gives the other fields of such a tuple, to compare it by."""
    return itemgetter(*(position for position, name in enumerate(vars(named_tuple)["_fields"]) if name not in names))
