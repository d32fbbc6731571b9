"""`matrix.exclude` and `matrix.include`: points to drop from a matrix, and points to add to what is left."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from reconciler.manifests.faults import did_you_mean
from reconciler.manifests.layers import Origin

_Point = Mapping[str, str]


class Amendments(NamedTuple):
    exclude: Sequence[Any] = ()
    include: Sequence[Any] = ()


def set_apart(matrix: Any) -> tuple[Any, Amendments]:
    """The matrix without its amendments. Under those two names, plain values are an axis like any other."""
    if not isinstance(matrix, dict):
        return matrix, Amendments()
    written = {key: matrix[key] for key in Amendments._fields if _holds_maps(matrix.get(key))}
    axes = {key: values for key, values in matrix.items() if key not in written}
    amendments = Amendments(**{key: [maps] if isinstance(maps, dict) else maps for key, maps in written.items()})
    if not axes and all(isinstance(point, dict) for point in amendments.include):
        return list(amendments.include), amendments
    return axes, amendments


def amend(points: list[_Point], amendments: Amendments, origin: Origin) -> list[_Point]:
    """None are left only if a fault was reported."""
    if not any(amendments):
        return points
    if not _are_sound(amendments, points[0].keys(), origin):
        return []
    kept = _without(points, amendments.exclude, origin)
    present = {tuple(point.items()) for point in kept}
    added = dict.fromkeys(tuple(sorted(point.items())) for point in amendments.include)
    kept += [dict(items) for items in added if items not in present]
    if not kept:
        origin.error(("matrix", "exclude"), "`exclude` drops every point.", "To remove the job, remove its manifest.")
    return kept


def _holds_maps(value: Any) -> bool:
    if isinstance(value, list):
        return not value or any(isinstance(item, dict) for item in value)
    return isinstance(value, dict)


def _are_sound(amendments: Amendments, keys: Collection[str], origin: Origin) -> bool:
    sound = True
    for name, entries in amendments._asdict().items():
        for index, entry in enumerate(entries):
            if fault := _fault_of(entry, keys, is_whole_point=name == "include"):
                origin.error(("matrix", name, index), *fault)
                sound = False
    return sound


def _fault_of(entry: Any, keys: Collection[str], is_whole_point: bool) -> tuple[str, str] | None:
    if not (isinstance(entry, dict) and entry):
        return "This entry names no key of the matrix.", "Write each entry as a map, such as `{lr: 1e-3}`."
    if unknown := [key for key in entry if key not in keys]:
        fix = f"Every point has the same keys: {', '.join(keys)}."
        return f"The matrix has no key `{unknown[0]}`.", did_you_mean(unknown[0], keys, fix)
    if is_whole_point and (missing := [key for key in keys if key not in entry]):
        return f"This point lacks the key `{missing[0]}`.", 'Give every point the same keys; a value may be "".'
    if any("${{" in value for value in entry.values()):
        return "A value of the matrix holds `${{`.", "Expressions work only outside `matrix`."
    return None


def _without(points: list[_Point], exclude: Sequence[_Point], origin: Origin) -> list[_Point]:
    """Entries with the same keys are looked up together, so that a long list costs no more than a short one."""
    by_keys: dict[tuple[str, ...], dict[tuple[str, ...], int]] = defaultdict(dict)
    for index, entry in enumerate(exclude):
        keys = tuple(sorted(entry))
        by_keys[keys][tuple(entry[key] for key in keys)] = index

    dropped: set[int] = set()
    for keys, entries in by_keys.items():
        values = [tuple(point[key] for key in keys) for point in points]
        dropped.update(position for position, own in enumerate(values) if own in entries)
        for unmatched in entries.keys() - set(values):
            fix = "Values are compared as typed: `1e-3` is not `0.001`."
            origin.faults.warn(origin.place("matrix", "exclude", entries[unmatched]), "This drops no point.", fix)
    return [point for position, point in enumerate(points) if position not in dropped]
