"""How much of a cluster a job's options ask for. An estimate: a site may round up to whole cores or nodes."""

import re
from collections.abc import Iterable
from math import ceil
from typing import NamedTuple

from reconciler.model.job import Options
from reconciler.slurm.units import parse_duration, parse_memory


class Usage(NamedTuple):
    cpus: int
    gpus: int
    seconds: int | None
    """None without a time limit."""


class Share(NamedTuple):
    """What a job, or a part of one, needs of each of its nodes."""

    nodes: int
    cpus: int
    gpus: int
    mem: int
    """In MiB, or 0 if it does not say."""
    gpu_type: str
    other_gres: set[str]


def usage(options: Options) -> Usage:
    """Of an attempt's options, in which those of a heterogeneous job's parts are spelled `1/nodes`."""
    each = [_part(part)[1] for part in parts(options)]
    limits = [part.seconds for part in each if part.seconds]
    return Usage(sum(part.cpus for part in each), sum(part.gpus for part in each), max(limits, default=None))


def parts(options: Options) -> list[Options]:
    """The complete options of each part. Only a heterogeneous job has several."""
    prefixes = dict.fromkeys(key.rpartition("/")[0] for key in options if "/" in key)
    return [part_with(f"{prefix}/", options) for prefix in prefixes] or [options]


def part_with(key: str, options: Options) -> Options:
    """The complete options of the part that has this key, such as `1/mem`."""
    prefix = key.removesuffix(option_name(key))
    shared = {name: value for name, value in options.items() if "/" not in name}
    return shared | {option_name(name): value for name, value in options.items() if prefix and name.startswith(prefix)}


def option_name(key: str) -> str:
    return key.rpartition("/")[2]


def share_of_node(part: Options) -> Share:
    """Tasks that may be spread at will are taken to share one node."""
    nodes, size = _part(part)
    cpus, gpus = ceil(size.cpus / nodes), ceil(size.gpus / nodes)
    times = {"mem": 1, "mem-per-cpu": cpus, "mem-per-gpu": gpus}
    mem = sum(parse_memory(part[name]) * count for name, count in times.items() if name in part)
    gres = part.get("gres", "").split(",")
    asked = [part.get(name, "") for name in ("gpus", "gpus-per-node", "gpus-per-task")]
    asked += [item for item in gres if item.startswith("gpu:")]
    types = (word for item in asked for word in item.split(":") if word not in ("", "gpu") and not word.isdecimal())
    other_gres = {item.partition(":")[0] for item in gres} - {"", "gpu", "none"}
    return Share(nodes, cpus, gpus, mem, next(types, ""), other_gres)


def times_per_node(option: str, part: Options) -> int:
    """How many times a node gives the memory that this option asks for."""
    share = share_of_node(part)
    return {"mem-per-cpu": share.cpus, "mem-per-gpu": share.gpus}.get(option) or 1


def _part(options: Options) -> tuple[int, Usage]:
    """With the least number of nodes."""

    def number(name: str) -> int:
        found = re.match(r"[0-9]{1,9}", options[name]) if name in options else None
        return int(found[0]) if found else 0

    def gpus_in(name: str) -> int:
        return _count(options[name].split(",")) if name in options else 0

    per_node = number("ntasks-per-node")
    nodes = number("nodes") or (ceil(number("ntasks") / per_node) if per_node else 0) or 1
    tasks = number("ntasks") or nodes * (per_node or 1)
    gres = _count(item for item in options.get("gres", "").split(",") if item.partition(":")[0] == "gpu")
    gpus = gpus_in("gpus") or nodes * (gpus_in("gpus-per-node") or gres) or tasks * gpus_in("gpus-per-task")
    cpus = gpus * number("cpus-per-gpu") or tasks * (number("cpus-per-task") or 1)
    return nodes, Usage(cpus, gpus, parse_duration(options["time"]) if "time" in options else None)


def _count(items: Iterable[str]) -> int:
    """Adds up `h100:2`, `gpu:4` and `a100`, which is one."""
    return sum(int(last) if (last := item.rpartition(":")[2]).isdecimal() else 1 for item in items)
