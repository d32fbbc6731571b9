"""Asking Slurm about a job without submitting it.

`sbatch --test-only` passes a job that is over its partition's limits, though that job would pend for ever.
So those limits are checked here.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from reconciler.errors import Temporary
from reconciler.model.job import Options
from reconciler.model.submission import Forecast
from reconciler.slurm import submit
from reconciler.slurm.units import format_duration, parse_duration


class Partition(NamedTuple):
    default: bool = False
    max_seconds: int | None = None
    max_nodes: int | None = None
    min_nodes: int = 0


def trial_arguments(parts: Sequence[Options]) -> list[str]:
    first, *others = parts
    return ["--test-only", *submit.part_arguments([{**first, "wrap": "true"}, *others])]


def parse_partitions(text: str) -> dict[str, Partition]:
    """Of `scontrol --oneliner show partition`."""
    partitions = {}
    for line in text.splitlines():
        fields = dict(re.findall(r"(\w+)=(\S*)", line))
        if name := fields.get("PartitionName"):
            time, nodes = fields.get("MaxTime", ""), fields.get("MaxNodes", "")
            seconds = parse_duration(time) if re.fullmatch(r"(\d{1,4}-)?\d\d:\d\d:\d\d", time, re.ASCII) else None
            least = _count(fields.get("MinNodes", "")) or 0
            partitions[name] = Partition(fields.get("Default") == "YES", seconds, _count(nodes), least)
    return partitions


def judge(parts: Sequence[Options], status: int, output: str, partitions: Mapping[str, Partition]) -> Forecast:
    receipt = submit.parse_receipt(status, output)
    if status and receipt.answer == "unknown":
        raise Temporary(f"sbatch --test-only got no answer: {receipt.message}")
    if fault := over_limits(parts, partitions):
        return Forecast(fault=fault)
    # Neither a full queue nor a partition that is down for now is a fault of the job.
    if status and receipt.answer == "refused" and "inactive or drain" not in output:
        return Forecast(fault=f"Slurm would refuse it: {receipt.message}")
    found = re.search(r"to start at (\S+)", output)
    return Forecast(start=found[1] if found else "")


def over_limits(parts: Sequence[Options], partitions: Mapping[str, Partition]) -> str:
    for options in parts:
        defaults = [name for name, partition in partitions.items() if partition.default]
        names = options["partition"].split(",") if "partition" in options else defaults
        faults = [_over(options, name, partitions.get(name, Partition())) for name in names]
        if faults and all(faults):
            return f"it would pend for ever: {faults[0]}"
    return ""


def _over(options: Options, name: str, partition: Partition) -> str:
    time = options.get("time-min") or options.get("time")
    if time and partition.max_seconds and (parse_duration(time) or float("inf")) > partition.max_seconds:
        return f"its time {time} is over the limit of partition {name}, {format_duration(partition.max_seconds)}"
    nodes = _count(options.get("nodes", "").partition("-")[0])
    if nodes and partition.max_nodes is not None and nodes > partition.max_nodes:
        return f"its {nodes} nodes are over the limit of partition {name}, {partition.max_nodes}"
    most = _count(options.get("nodes", "").rpartition("-")[2])
    if most and most < partition.min_nodes:
        return f"it asks for fewer nodes than the minimum of partition {name}, {partition.min_nodes}"
    return ""


def _count(text: str) -> int | None:
    return int(text) if re.fullmatch(r"[0-9]{1,9}", text) else None
