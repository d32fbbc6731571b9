"""What a job asks of Slurm: its options, and the array, work folder and checkpoint among them."""

import posixpath
from collections.abc import Sequence
from typing import NamedTuple

from reconciler.manifests.document import Values
from reconciler.manifests.faults import Faults
from reconciler.manifests.layers import Layer, Origin, is_off, merge, own_values
from reconciler.manifests.options import OPTION_OF, Setting, Stack, judge, stacked_parts
from reconciler.manifests.scripts import Batch, Scripts
from reconciler.manifests.watchdog import read_path
from reconciler.model.job import Checkpoint, Options
from reconciler.slurm import options as sbatch
from reconciler.slurm import ranges
from reconciler.slurm.units import parse_duration

KEYS = frozenset((*OPTION_OF, "sbatch", "script", "checkpoint", "components"))

_LONGEST_WARNING = 65_535
"""Seconds: the most that sbatch's --signal takes."""


class Resources(NamedTuple):
    options: Options
    parts: tuple[Options, ...]
    """Of a heterogeneous job; else empty."""
    batch: Batch | None
    workdir: str
    subfolder: str
    """Where in the work folder a script with a relative `--chdir` starts."""
    indices: tuple[int, ...]
    throttle: int
    stride: int
    checkpoint: Checkpoint | None


def resolve(layers: Sequence[Layer], scripts: Scripts, origin: Origin) -> Resources:
    faults = origin.faults
    batch, parts = stacked_parts(layers, scripts, origin)
    judged = [judge(part, faults) for part in parts]
    is_heterogeneous = len(parts) > 1 or bool(own_values(layers).get("components"))
    array, workdir = judged[0].get("array", ""), judged[0].get("chdir", "")
    checkpoint = _checkpoint(layers, judged[0], origin)
    if is_heterogeneous:
        _refuse_arrays(parts, faults)
    subfolder = _subfolder(workdir) if workdir and parts[0]["chdir"].in_script else ""
    if subfolder:
        judged[0] |= _streams_in(subfolder, judged[0])
        workdir = ""
    if "\\" in workdir + subfolder and _logs_there(judged[0], is_script=bool(batch)):
        message = "Slurm drops a backslash from a log's path, and this job logs in a work folder that has one."
        faults.error(parts[0]["chdir"].place(), message, "Rename the folder, or give `output` as an absolute path.")
    for options in judged:
        for name in ("array", "chdir", "ignore-pbs"):
            options.pop(name, None)
        if checkpoint:
            options["signal"] = f"B:{checkpoint.signal}@{checkpoint.before}"
    return Resources(
        options=job_wide(judged[0]) if is_heterogeneous else judged[0],
        parts=tuple(judged) if is_heterogeneous else (),
        batch=batch,
        workdir=_workdir(workdir, parts[0]["chdir"], faults) if workdir else "",
        subfolder=subfolder,
        indices=ranges.expand(array) if array else (),
        throttle=int(array.partition("%")[2] or 0),
        stride=ranges.stride(parts[0]["array"].value or "") if array else 1,
        checkpoint=checkpoint,
    )


def job_wide(options: Options) -> Options:
    return {name: value for name, value in options.items() if name in sbatch.JOB_WIDE}


def _refuse_arrays(parts: Sequence[Stack], faults: Faults) -> None:
    for part in parts:
        if "array" in part:
            faults.error(part["array"].place(), "A heterogeneous job cannot be an array.", "Use a `matrix`.")


def _logs_there(options: Options, is_script: bool) -> bool:
    logs = (options.get("output", "slurm.out" if is_script else "/"), options.get("error", "/"))
    return not all(log.startswith("/") for log in logs)


def _subfolder(chdir: str) -> str:
    """Empty unless it names a folder inside the one that the script is submitted from."""
    folder = posixpath.normpath(chdir)
    is_inside = folder.split("/")[0] not in ("", ".", "..") and not folder.startswith(("~", "$"))
    return folder if is_inside else ""


def _streams_in(subfolder: str, options: Options) -> Options:
    """sbatch takes relative logs and input from `--chdir`."""
    paths = {"output": "slurm-%A_%a.out" if "array" in options else "slurm-%j.out"}
    paths |= {name: options[name] for name in ("output", "error", "input") if name in options}
    above = subfolder.replace("%", "%%")
    return {name: posixpath.join(above, path) for name, path in paths.items() if path.lower() != "none"}


def _workdir(text: str, setting: Setting, faults: Faults) -> str:
    folder = posixpath.normpath(text)
    if folder == "." and not text.startswith("~"):  # Scripts say `-D .` for the folder that they start in anyway.
        return ""
    if not f"{folder}/".startswith(("/", "~/")):
        fix = "Write an absolute path, or one that starts with ~/. Variables are not expanded."
        if setting.in_script:
            fix = "Set `workdir` in the manifest to the folder that is meant. Variables are not expanded."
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
    path = read_path(values.get("path", ""), ("checkpoint", "path"), origin)
    return Checkpoint(values.get("signal", "USR1").removeprefix("SIG"), before, path)
