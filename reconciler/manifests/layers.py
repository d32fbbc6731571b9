"""A manifest's values laid over the files that it extends and its defaults, and where each of them was written."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from reconciler.manifests.document import Document, KeyPath, Values
from reconciler.manifests.faults import Faults, Place


class Layer(NamedTuple):
    values: Values
    """Only keys that the schema accepts."""
    document: Document
    is_own: bool = False
    """Whether it is the manifest or a file that it extends, which stand above a script's directives."""


class Origin:
    """Reports a fault in a merged value at the layer that it came from."""

    def __init__(self, layers: Sequence[Layer], faults: Faults) -> None:
        self.layers, self.faults = layers, faults
        """The layers come lowest first; the last is the manifest."""

    @cached_property
    def manifest(self) -> Values:
        return own_values(self.layers)

    def place(self, *path: str | int, key: bool = False) -> Place:
        layer = max(reversed(self.layers), key=lambda layer: _depth(layer.values, path))
        return layer.document.place(*path, key=key)

    def error(self, path: KeyPath, message: str, fix: str = "") -> None:
        self.faults.error(self.place(*path), message, fix)


def own_values(layers: Sequence[Layer]) -> Values:
    """What a manifest says, together with the files that it extends, and without the defaults."""
    return merge(*[layer.values for layer in layers if layer.is_own])


def _depth(value: Any, path: KeyPath) -> int:
    for depth, step in enumerate(path):
        if not isinstance(value, dict) or step not in value:
            return depth
        value = value[step]
    return len(path)


def merge(*layers: Values) -> Values:
    """Maps merge by key, null unsets, and anything else replaces. The lowest layer comes first."""
    merged: Values = {}
    for layer in layers:
        for key, value in layer.items():
            below = merged.get(key)
            if value is None:
                merged.pop(key, None)
            elif isinstance(value, dict):
                merged[key] = merge(below if isinstance(below, dict) else {}, value)
            elif not (isinstance(below, dict) and is_on(value)):  # `srun: true` keeps the inherited step options.
                merged[key] = value
    return merged


def is_on(value: Any) -> bool:
    return isinstance(value, str) and value.lower() in ("true", "yes", "on")


def is_off(value: Any) -> bool:
    return isinstance(value, str) and value.lower() in ("false", "no", "off")


def listed(value: Any) -> list[Any]:
    """Where a list is expected, one item may stand alone."""
    if isinstance(value, list):
        return value
    return [value] if value else []
