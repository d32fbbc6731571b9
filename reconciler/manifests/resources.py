"""Everything that sbatch is told, from the defaults, the script's directives and the manifest, in that order."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from reconciler.manifests.document import KeyPath, Values
from reconciler.manifests.faults import Faults, Place, did_you_mean
from reconciler.manifests.layers import Layer, Origin, is_off, is_on, merge
from reconciler.manifests.scripts import Batch, Scripts
from reconciler.model.job import Checkpoint, Options
from reconciler.slurm import options as sbatch
from reconciler.slurm import ranges
from reconciler.slurm.units import parse_duration

_NAMED = """
    nodes ntasks ntasks_per_node cpus_per_task mem mem_per_cpu mem_per_gpu gpus gpus_per_node gpus_per_task gres time
    partition account qos reservation constraint nodelist exclude nice array
"""
OPTION_OF = {key: key.replace("_", "-") for key in _NAMED.split()} | {"workdir": "chdir"}
KEYS = frozenset((*OPTION_OF, "sbatch", "script", "checkpoint", "components"))

_LONGEST_WARNING = 65_535
"""Seconds: the most that sbatch's --signal takes."""


@dataclass(frozen=True, slots=True)
class Resources:
    options: Options
    parts: tuple[Options, ...]
    """Of a heterogeneous job; else empty."""
    batch: Batch | None
    workdir: str
    indices: tuple[int, ...]
    throttle: int
    checkpoint: Checkpoint | None


@dataclass(frozen=True, slots=True)
class _Setting:
    """An option as written. It is judged only if no higher layer overrides it."""

    value: str | None
    place: Callable[[], Place]
    in_script: bool = False


_Settings = dict[str, _Setting]


def resolve(layers: Sequence[Layer], scripts: Scripts, origin: Origin) -> Resources:
    faults = origin.faults
    *defaults, manifest = layers
    unset = max((index for index, layer in enumerate(layers) if layer.values.get("sbatch", {}) is None), default=0)
    inherited = _stack(*(_written(layer, faults, index >= unset) for index, layer in enumerate(defaults)))
    own = _written(manifest, faults)
    batch = None
    if path := manifest.values.get("script"):
        batch = scripts.get(path, origin, ignore_pbs="ignore-pbs" in _stack(inherited, own))

    if batch:
        parts = [_stack(inherited, part, own) for part in _of_script(batch)]
    else:
        components: list[Values] = manifest.values.get("components") or [{}]
        parts = [
            _stack(inherited, own, _written(Layer(values, manifest.document), faults, under=("components", index)))
            for index, values in enumerate(components)
        ]
    judged = [_judged(part, faults) for part in parts]
    is_heterogeneous = len(parts) > 1 or bool(manifest.values.get("components"))
    array, workdir = judged[0].get("array", ""), judged[0].get("chdir", "")
    checkpoint = _checkpoint(layers, judged[0], origin)
    for part, options in zip(parts, judged, strict=True):
        if is_heterogeneous and "array" in part:
            faults.error(part["array"].place(), "A heterogeneous job cannot be an array.", "Use a `matrix`.")
        for name in ("array", "chdir", "ignore-pbs"):
            options.pop(name, None)
        if checkpoint:
            options["signal"] = f"B:{checkpoint.signal}@{checkpoint.before}"
    return Resources(
        options=job_wide(judged[0]) if is_heterogeneous else judged[0],
        parts=tuple(judged) if is_heterogeneous else (),
        batch=batch,
        workdir=_workdir(workdir, parts[0]["chdir"], faults) if workdir else "",
        indices=ranges.expand(array) if array else (),
        throttle=int(array.partition("%")[2] or 0),
        checkpoint=checkpoint,
    )


def job_wide(options: Options) -> Options:
    return {name: value for name, value in options.items() if name in sbatch.JOB_WIDE}


def _written(layer: Layer, faults: Faults, with_sbatch: bool = True, under: KeyPath = ()) -> _Settings:
    settings: _Settings = {}
    for name, value, path in _spelled(layer, faults, with_sbatch, under):
        place = partial(layer.document.place, *under, *path)
        if name in settings:
            faults.error(place(), f"--{name} is set twice here.", "Keep one.")
        settings[name] = _Setting(value, place)
    return settings


def _spelled(
    layer: Layer, faults: Faults, with_sbatch: bool, under: KeyPath
) -> Iterator[tuple[str, str | None, KeyPath]]:
    for key, value in layer.values.items():
        if key in OPTION_OF:
            if key == "array" and value in ("", []):
                faults.error(layer.document.place(key), "`array` is empty.", "Give its indices, or remove it.")
            yield OPTION_OF[key], _joined(value) or None, (key,)
    for key, value in (layer.values.get("sbatch") or {} if with_sbatch else {}).items():
        try:
            name = sbatch.full_name(key.replace("_", "-"))
        except ValueError as error:
            faults.error(layer.document.place(*under, "sbatch", key, key=True), f"{error}.", "Write its full name.")
            continue
        if name not in sbatch.KNOWN:
            name = key
        text = _joined(value)
        if name in sbatch.WITH_VALUE:
            text = text or None
        elif name == "requeue" and is_off(text):
            name, text = "no-requeue", ""
        elif name in sbatch.KNOWN or (text or "").lower() in ("true", "false"):  # A site's option may want `on`.
            text = "" if is_on(text) else None if is_off(text) else text
        yield name, text, ("sbatch", key)


def _joined(value: Any) -> str | None:
    return ",".join(value) if isinstance(value, list) else value


def _of_script(batch: Batch) -> Iterator[_Settings]:
    settings: _Settings = {}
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
            settings[name] = _Setting(value or (None if name in sbatch.WITH_VALUE else ""), place, in_script=True)
        yield settings


def _stack(*layers: _Settings) -> _Settings:
    stacked: _Settings = {}
    for layer in filter(None, layers):
        for rivals in sbatch.RIVALS:
            if any(name in layer and layer[name].value is not None for name in rivals):
                stacked = {name: setting for name, setting in stacked.items() if name not in rivals}
        stacked |= layer
    return {name: setting for name, setting in stacked.items() if setting.value is not None}


def _judged(settings: _Settings, faults: Faults) -> dict[str, str]:
    options = {}
    for name, setting in sorted(settings.items()):
        if name in sbatch.REFUSED:
            fix = (
                f"Remove it, or set `sbatch: {{{name}: null}}` in the manifest." if setting.in_script else "Remove it."
            )
            faults.error(setting.place(), f"--{name} is refused: {sbatch.REFUSED[name]}.", fix)
            continue
        if name not in sbatch.KNOWN and (guess := did_you_mean(name, sbatch.KNOWN)) and "container-" not in name:
            faults.warn(setting.place(), f"--{name} is not one of sbatch's own options, and is passed on.", guess)
        if name == "time" and not setting.in_script and re.fullmatch(r"[0-9]+:[0-9]+", setting.value or ""):
            message = f"Slurm reads {setting.value} as minutes and seconds."
            faults.warn(setting.place(), message, f"For hours and minutes, write {setting.value}:00.")
        try:
            options[name] = sbatch.normalise(name, setting.value or "")
        except ValueError as error:
            faults.error(setting.place(), f"Bad value for `{name}`: {error}.")
    for rivals in sbatch.RIVALS:
        if len(both := [name for name in rivals if name in settings]) > 1:
            faults.error(settings[both[1]].place(), f"`{both[0]}` and `{both[1]}` exclude each other.", "Keep one.")
    return options


def _workdir(text: str, setting: _Setting, faults: Faults) -> str:
    folder = posixpath.normpath(text)
    if folder == "." and not text.startswith("~"):  # Scripts say `-D .` for the folder that they start in anyway.
        return ""
    if not f"{folder}/".startswith(("/", "~/")):
        fix = "Write an absolute path, or one that starts with ~/. Variables are not expanded."
        faults.error(setting.place(), f"The work folder `{text}` is relative.", fix)
    return "~/" if folder == "~" else folder


def _checkpoint(layers: Sequence[Layer], options: Options, origin: Origin) -> Checkpoint | None:
    written = merge(*({"checkpoint": layer.values["checkpoint"]} for layer in layers if "checkpoint" in layer.values))
    value = written.get("checkpoint")
    if value is None or is_off(value):
        return None
    values: Values = value if isinstance(value, dict) else {}
    text = values.get("before", "120")
    try:
        before = parse_duration(f"{text}s" if text.isdigit() else text)
    except ValueError as error:
        origin.error(("checkpoint", "before"), f"Bad value for `checkpoint.before`: {error}.")
        return None
    if not before or before > _LONGEST_WARNING:
        origin.error(("checkpoint", "before"), f"Slurm cannot signal {text} ahead.", "Write from 1s to 18h.")
        return None
    if (limit := parse_duration(options.get("time", "unlimited"))) and before >= limit:
        message = f"The checkpoint signal is due {before} s before a limit of {limit} s, so it comes at once."
        origin.faults.warn(origin.place("checkpoint", "before"), message, "Raise `time`, or lower `before`.")
    return Checkpoint(values.get("signal", "USR1").removeprefix("SIG"), before)
