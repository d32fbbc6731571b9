"""How much of a cluster a job's options ask for. An estimate: a site may round up to whole cores or nodes."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from reconciler.model.job import Options
from reconciler.slurm.units import parse_duration


class Usage(NamedTuple):
    cpus: int
    gpus: int
    seconds: int | None
    """None without a time limit."""


def usage(options: Options) -> Usage:
    """Of an attempt's options, in which those of a heterogeneous job's parts are spelled `1/nodes`."""
    parts: dict[str, dict[str, str]] = {}
    for key, value in options.items():
        part, _, name = key.rpartition("/")
        parts.setdefault(part, {})[name] = value
    shared = parts.pop("", {})
    each = [_part({**shared, **own}) for own in parts.values() or [{}]]
    limits = [part.seconds for part in each if part.seconds]
    return Usage(sum(part.cpus for part in each), sum(part.gpus for part in each), max(limits, default=None))


def _part(options: Options) -> Usage:
    def number(name: str) -> int:
        found = re.match(r"[0-9]{1,9}", options.get(name, ""))
        return int(found[0]) if found else 0

    def gpus_in(name: str) -> int:
        return _count(options[name].split(",")) if name in options else 0

    per_node = number("ntasks-per-node")
    nodes = number("nodes") or (-(-number("ntasks") // per_node) if per_node else 0) or 1
    tasks = number("ntasks") or nodes * (per_node or 1)
    gres = _count(item for item in options.get("gres", "").split(",") if item.partition(":")[0] == "gpu")
    gpus = gpus_in("gpus") or nodes * (gpus_in("gpus-per-node") or gres) or tasks * gpus_in("gpus-per-task")
    cpus = gpus * number("cpus-per-gpu") or tasks * (number("cpus-per-task") or 1)
    return Usage(cpus, gpus, parse_duration(options["time"]) if "time" in options else None)


def _count(items: Iterable[str]) -> int:
    """Adds up `h100:2`, `gpu:4` and `a100`, which is one."""
    return sum(int(last) if (last := item.rpartition(":")[2]).isdecimal() else 1 for item in items)
