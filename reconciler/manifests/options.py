"""Stacks sbatch's options from the defaults, a script's directives, shared files and the manifest, in that order."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from reconciler.manifests.document import KeyPath
from reconciler.manifests.faults import Faults, Place, did_you_mean
from reconciler.manifests.layers import Layer, Origin, is_off, is_on, own_values
from reconciler.manifests.scripts import Batch, Scripts
from reconciler.slurm import options as sbatch

_NAMED = """
    nodes ntasks ntasks_per_node cpus_per_task mem mem_per_cpu mem_per_gpu gpus gpus_per_node gpus_per_task gres time
    partition account qos reservation constraint nodelist exclude nice array
"""
OPTION_OF = {key: key.replace("_", "-") for key in _NAMED.split()} | {"workdir": "chdir"}
_RIVALS_OF = {name: rivals for rivals in sbatch.RIVALS for name in rivals}


class Setting(NamedTuple):
    """An option as written. It is judged only if no higher layer overrides it."""

    value: str | None
    place: Callable[[], Place]
    in_script: bool = False


Stack = dict[str, Setting]


def stacked_parts(layers: Sequence[Layer], scripts: Scripts, origin: Origin) -> tuple[Batch | None, list[Stack]]:
    """The script, if there is one, and the settings of each part. Only a heterogeneous job has several."""
    faults, manifest = origin.faults, own_values(layers)
    inherited, own = _inherited_and_own(layers, faults)
    if path := manifest.get("script"):
        batch = scripts.get(path, origin, ignore_pbs="ignore-pbs" in _stack(*inherited, *own))
        if batch:
            return batch, [_stack(*inherited, part, *own) for part in _of_script(batch)]
    if not manifest.get("components"):
        return None, [_stack(*inherited, *own)]
    document = next(layer.document for layer in reversed(layers) if "components" in layer.values)
    components = (
        _written(Layer(values, document), faults, under=("components", index))
        for index, values in enumerate(manifest["components"])
    )
    return None, [_stack(*inherited, *own, component) for component in components]


def stacked_layers(layers: Sequence[Layer], faults: Faults) -> Stack:
    """The settings of layers that have neither a script nor components."""
    return _stack(*(_written(layer, faults) for layer in layers))


def _inherited_and_own(layers: Sequence[Layer], faults: Faults) -> tuple[list[Stack], list[Stack]]:
    """What each layer sets, below and above a script. `sbatch: null` drops the `sbatch` of every layer below it."""
    unsetting = [index for index, layer in enumerate(layers) if layer.values.get("sbatch", {}) is None]
    lowest = max(unsetting, default=0)
    written = [_written(layer, faults, index >= lowest) for index, layer in enumerate(layers)]
    defaults = sum(not layer.is_own for layer in layers)
    return written[:defaults], written[defaults:]


def _written(layer: Layer, faults: Faults, with_sbatch: bool = True, under: KeyPath = ()) -> Stack:
    settings: Stack = {}
    for name, value, path in _spelled(layer, faults, with_sbatch, under):
        place = partial(layer.document.place, *under, *path)
        if name in settings:
            faults.error(place(), f"--{name} is set twice here.", "Keep one.")
        settings[name] = Setting(value, place)
    return settings


def _spelled(
    layer: Layer, faults: Faults, with_sbatch: bool, under: KeyPath
) -> Iterator[tuple[str, str | None, KeyPath]]:
    for key, value in layer.values.items():
        if key in OPTION_OF:
            if key == "array" and value in ("", []):
                faults.error(layer.document.place(key), "`array` is empty.", "Give its indices, or remove it.")
            yield OPTION_OF[key], _joined(value) or None, (key,)
    if not with_sbatch:
        return
    for key, value in (layer.values.get("sbatch") or {}).items():
        try:
            name = sbatch.full_name(key.replace("_", "-"))
        except ValueError as error:
            faults.error(layer.document.place(*under, "sbatch", key, key=True), f"{error}.", "Write its full name.")
            continue
        name, text = _as_option(name if name in sbatch.KNOWN else key, _joined(value))
        yield name, text, ("sbatch", key)


def _as_option(name: str, text: str | None) -> tuple[str, str | None]:
    """A flag that is on has an empty value, and whatever is off or unset has None."""
    if name in sbatch.WITH_VALUE:
        return name, text or None
    if name == "requeue" and is_off(text):
        return "no-requeue", ""
    if name not in sbatch.KNOWN and (text or "").lower() not in ("true", "false"):  # A site's option may want `on`.
        return name, text
    if is_on(text):
        return name, ""
    return name, None if is_off(text) else text


def _joined(value: Any) -> str | None:
    return ",".join(value) if isinstance(value, list) else value


def _of_script(batch: Batch) -> Iterator[Stack]:
    settings: Stack = {}
    for directives in batch.parts:
        settings = {name: kept for name, kept in settings.items() if name in sbatch.JOB_WIDE}
        for directive in directives:
            name, value = directive.name, directive.value
            if name == "mail-type" and name in settings:  # The one option that sbatch adds up.
                value = f"{settings[name].value},{value}"
            elif name in ("requeue", "no-requeue"):
                settings.pop("requeue", None)
                settings.pop("no-requeue", None)
            place = partial(Place, batch.script.path, directive.line)
            settings[name] = Setting(value or (None if name in sbatch.WITH_VALUE else ""), place, in_script=True)
        yield settings


def _stack(*layers: Stack) -> Stack:
    stacked: Stack = {}
    for layer in filter(None, layers):
        for name in layer.keys() & _RIVALS_OF.keys():
            for rival in _RIVALS_OF[name] if layer[name].value is not None else ():
                stacked.pop(rival, None)
        stacked |= layer
    return {name: setting for name, setting in stacked.items() if setting.value is not None}


def judge(settings: Stack, faults: Faults) -> dict[str, str]:
    options = {}
    for name, setting in sorted(settings.items()):
        if name in sbatch.REFUSED:
            fix = (
                f"Remove it, or set `sbatch: {{{name}: null}}` in the manifest." if setting.in_script else "Remove it."
            )
            faults.error(setting.place(), f"--{name} is refused: {sbatch.REFUSED[name]}.", fix)
            continue
        _warn_of_slips(name, setting, faults)
        try:
            options[name] = sbatch.normalise(name, setting.value or "")
        except ValueError as error:
            faults.error(setting.place(), f"Bad value for `{name}`: {error}.")
    for rivals in sbatch.RIVALS:
        if len(both := [name for name in rivals if name in settings]) > 1:
            faults.error(settings[both[1]].place(), f"`{both[0]}` and `{both[1]}` exclude each other.", "Keep one.")
    return options


def _warn_of_slips(name: str, setting: Setting, faults: Faults) -> None:
    is_unknown = name not in sbatch.KNOWN and "container-" not in name
    if is_unknown and (guess := did_you_mean(name, sbatch.KNOWN)):
        faults.warn(setting.place(), f"--{name} is not one of sbatch's own options, and is passed on.", guess)
    if name == "time" and not setting.in_script and re.fullmatch(r"[0-9]+:[0-9]+", setting.value or ""):
        message = f"Slurm reads {setting.value} as minutes and seconds."
        faults.warn(setting.place(), message, f"For hours and minutes, write {setting.value}:00.")
