"""A job as Slurm's job-submit plugins see it: `job_desc`, with Slurm's field names and units, and None where unset."""

import math
import re
from collections.abc import Callable, Iterator
from typing import Any

from reconciler.model.job import Options
from reconciler.slurm import options as sbatch
from reconciler.slurm.units import parse_duration, parse_memory

INFINITE = 0xFFFF_FFFF
NO_VAL = 0xFFFF_FFFE
NO_VAL16 = 0xFFFE
NO_VAL64 = 0xFFFF_FFFF_FFFF_FFFE
MEM_PER_CPU = 1 << 63
NICE_OFFSET = 1 << 31

_TEXT = {
    **{name: name for name in ("account", "comment", "dependency", "licenses", "network", "partition", "prefer")},
    **{name: name for name in ("qos", "reservation", "wckey")},
    "name": "job-name",
    "burst_buffer": "bb",
    "exc_nodes": "exclude",
    "features": "constraint",
    "mail_user": "mail-user",
    "mcs_label": "mcs-label",
    "req_nodes": "nodelist",
    "std_err": "error",
    "std_in": "input",
    "std_out": "output",
}
_COUNTS = {
    "num_tasks": "ntasks",
    "cpus_per_task": "cpus-per-task",
    "pn_min_cpus": "mincpus",
    "ntasks_per_node": "ntasks-per-node",
    "ntasks_per_socket": "ntasks-per-socket",
    "ntasks_per_core": "ntasks-per-core",
    "sockets_per_node": "sockets-per-node",
    "cores_per_socket": "cores-per-socket",
    "threads_per_core": "threads-per-core",
    "core_spec": "core-spec",
    "priority": "priority",
}
_MINUTES = {"time_limit": "time", "time_min": "time-min"}
_GPUS = {"tres_per_job": "gpus", "tres_per_socket": "gpus-per-socket", "tres_per_task": "gpus-per-task"}
_PER_GPU = {"cpus_per_tres": "cpus-per-gpu", "mem_per_tres": "mem-per-gpu"}
_SWITCHES = {"contiguous": "contiguous", "overcommit": "overcommit", "reboot": "reboot"}
_EITHER = {"requeue": ("no-requeue", "requeue"), "shared": ("exclusive", "oversubscribe")}

Changes = Iterator[tuple[str, str | None]]


class Description(dict[str, Any]):
    """Plugins differ in whether fields are keys or attributes, so both work. A field that we lack reads as unset."""

    def __missing__(self, field: str) -> None:
        return None

    def __getattr__(self, field: str) -> Any:
        if field.startswith("__"):
            raise AttributeError(field)
        return self[field]

    def __setattr__(self, field: str, value: Any) -> None:
        self[field] = value


def describe(options: Options) -> dict[str, Any]:
    def read(option: str, convert: Callable[[str], Any]) -> Any:
        return convert(options[option]) if option in options else None

    fields: dict[str, Any] = {}
    for names, convert in ((_TEXT, str), (_COUNTS, _count), (_MINUTES, _minutes), (_GPUS, _gpu_tres), (_SWITCHES, _on)):
        fields |= {field: read(option, convert) for field, option in names.items()}
    for field, (no, yes) in _EITHER.items():
        fields[field] = 0 if no in options else read(yes, _on)
    nodes = [int(count) for count in re.findall(r"[0-9]+", options.get("nodes", "").partition(":")[0])]
    on_node = [read("gpus-per-node", _gpu_tres), read("gres", _tres)]
    per_cpu = read("mem-per-cpu", lambda text: parse_memory(text) | MEM_PER_CPU)
    fields |= {
        "min_nodes": min(nodes, default=None),
        "max_nodes": max(nodes, default=None),
        "nice": NICE_OFFSET + int(options.get("nice", 0)),
        "pn_min_memory": per_cpu or read("mem", parse_memory),
        "pn_min_tmp_disk": read("tmp", parse_memory),
        "tres_per_node": ",".join(filter(None, on_node)) or None,
        "cpus_per_tres": read("cpus-per-gpu", _gpu_tres),
        "mem_per_tres": read("mem-per-gpu", lambda text: _gpu_tres(str(parse_memory(text)))),
    }
    return fields | {"min_cpus": _cpus(fields)}


def edited(options: Options, before: dict[str, Any], after: dict[str, Any]) -> Options:
    """`options`, with the changes that the hook made. Raises ValueError for one that sbatch cannot be told."""
    changes: dict[str, str | None] = {}
    for field in sorted(before.keys() | after.keys(), key=str):
        if after.get(field) != before.get(field):
            try:
                for name, text in _changes(field, after):
                    changes[name] = None if text is None else sbatch.normalise(name, text)
            except (ValueError, OverflowError) as error:
                raise ValueError(f"it set `{field}` to {after.get(field)!r}: {error}") from None
    return sbatch.overlay(options, changes) if changes else options


def _changes(field: str, after: dict[str, Any]) -> Changes:
    value = after.get(field)
    if field in _TEXT:
        yield _TEXT[field], _text(value)
    elif field in _GPUS or field in _PER_GPU:
        yield (_GPUS | _PER_GPU)[field], _strip(r"(gres[:/])?gpu[:=]", value)
    elif field == "tres_per_node":
        yield from {"gpus-per-node": None, "gres": _strip(r"gres[:/]", value)}.items()
    else:
        yield from _number_changes(field, _number(value), after)


def _number_changes(field: str, number: int | None, after: dict[str, Any]) -> Changes:
    if field in _COUNTS:
        yield _COUNTS[field], _digits(number)
    elif field in _MINUTES:
        yield _MINUTES[field], "UNLIMITED" if number == INFINITE else _digits(number)
    elif field in _SWITCHES:
        yield _SWITCHES[field], _flag(bool(number))
    elif field in _EITHER:
        no, yes = _EITHER[field]
        yield no, _flag(number == 0)
        yield yes, _flag(number == 1)
    elif field in ("min_nodes", "max_nodes"):
        yield "nodes", _nodes(_number(after.get("min_nodes")), _number(after.get("max_nodes")))
    elif field == "nice":
        yield "nice", _nice(number)
    elif field == "pn_min_tmp_disk":
        yield "tmp", _digits(number)
    elif field == "pn_min_memory":
        yield from _memory_changes(number)
    else:
        raise ValueError("that field cannot be changed from here")


def _memory_changes(number: int | None) -> Changes:
    if number is not None and number >= MEM_PER_CPU:
        yield from {"mem": None, "mem-per-cpu": str(number - MEM_PER_CPU)}.items()
    else:
        yield from {"mem": _digits(number), "mem-per-cpu": None}.items()


def _nodes(least: int | None, most: int | None) -> str | None:
    if not least and not most:
        return None
    return f"{least or 1}-{most or least}"


def _nice(number: int | None) -> str | None:
    """A hook may give it with Slurm's offset, or without."""
    if number is not None and number > NICE_OFFSET // 2:
        number -= NICE_OFFSET
    return _digits(number)


def _digits(number: int | None) -> str | None:
    return None if number is None else str(number)


def _flag(is_on: bool) -> str | None:
    return "" if is_on else None


def _on(_: str) -> int:
    return 1


def _count(text: str) -> int | None:
    return int(text) if text.isdecimal() else None


def _cpus(fields: dict[str, Any]) -> int:
    tasks = fields["num_tasks"] or (fields["min_nodes"] or 1) * (fields["ntasks_per_node"] or 1)
    return int(tasks * (fields["cpus_per_task"] or 1))


def _minutes(text: str) -> int:
    seconds = parse_duration(text)
    return INFINITE if seconds is None else seconds // 60


def _tres(text: str) -> str:
    return ",".join(f"gres:{part}" for part in text.split(","))


def _gpu_tres(text: str) -> str:
    return ",".join(f"gres:gpu:{part}" for part in text.split(","))


def _text(value: Any) -> str | None:
    if value is not None and not isinstance(value, str):
        raise ValueError("it must be text")
    return value or None


def _strip(prefix: str, value: Any) -> str | None:
    text = _text(value)
    return text and re.sub(rf"(^|,){prefix}", r"\1", text)


def _number(value: Any) -> int | None:
    if value is None or value in (NO_VAL, NO_VAL64):
        return None
    if not isinstance(value, int | float):
        raise ValueError("that field cannot be changed from here, or it must be a number")
    return math.ceil(value)
