"""Asking Slurm about a job without submitting it.

`sbatch --test-only` passes a job that is over the limits of its partition or QOS, though that job would pend for ever.
So those limits are checked here.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from reconciler.errors import Temporary
from reconciler.model.job import Options
from reconciler.model.submission import Forecast, Receipt
from reconciler.slurm import submit
from reconciler.slurm.accounts import Accounts, Qos
from reconciler.slurm.units import format_duration, parse_duration


class Partition(NamedTuple):
    default: bool = False
    max_seconds: int | None = None
    max_nodes: int | None = None
    min_nodes: int = 0
    qos: str = ""
    max_mem: int | None = None
    """In MiB a node."""


def trial_arguments(parts: Sequence[Options]) -> list[str]:
    first, *others = parts
    return ["--test-only", *submit.part_arguments([{**first, "wrap": "true"}, *others])]


def parse_partitions(text: str) -> dict[str, Partition]:
    """Of `scontrol --oneliner show partition`."""
    partitions = {}
    for line in text.splitlines():
        fields = dict(re.findall(r"(\w+)=(\S*)", line))
        if name := fields.get("PartitionName"):
            partitions[name] = Partition(
                default=fields.get("Default") == "YES",
                max_seconds=_seconds(fields.get("MaxTime", "")),
                max_nodes=_count(fields.get("MaxNodes", "")),
                min_nodes=_count(fields.get("MinNodes", "")) or 0,
                qos=fields.get("QoS", "").removeprefix("N/A"),
                max_mem=_count(fields.get("MaxMemPerNode", "")),
            )
    return partitions


def judge(failure: Receipt | None, output: str, over_limit: str) -> Forecast:
    if failure and failure.answer == "unknown" and "temporarily unavailable" not in output:
        raise Temporary(f"sbatch --test-only got no answer: {failure.message}")
    if over_limit:
        return Forecast(fault=over_limit)
    # Neither a full queue nor a partition that is down for now is a fault of the job.
    if failure and failure.answer == "refused" and "inactive or drain" not in output:
        return Forecast(fault=f"Slurm would refuse it: {failure.message}")
    found = re.search(r"to start at (\S+)", output)
    return Forecast(start=found[1] if found else "")


def candidates(options: Options, partitions: Mapping[str, Partition]) -> list[str]:
    """The partitions in which the job could run."""
    if "partition" in options:
        return options["partition"].split(",")
    return [name for name, partition in partitions.items() if partition.default]


def over_limits(parts: Sequence[Options], partitions: Mapping[str, Partition], accounts: Accounts | None = None) -> str:
    """Without `accounts`, a job that names a QOS gets the benefit of the doubt."""
    for options in parts:
        if not accounts and "qos" in options:
            continue
        faults = []
        for name in candidates(options, partitions):
            partition, qos = _in_force(options, name, partitions, accounts)
            over_qos = _over_time(options, f"QOS {qos.name}", _seconds(qos.max_wall))
            faults.append(_over_partition(options, name, partition) or over_qos)
        if faults and all(faults):
            return f"it would pend for ever: {faults[0]}"
    return ""


def time_limits(
    options: Options, name: str, partitions: Mapping[str, Partition], accounts: Accounts | None
) -> dict[str, int]:
    """In seconds, by who sets each, for a job in the partition of this name."""
    partition, qos = _in_force(options, name, partitions, accounts)
    limits = {f"partition {name}": partition.max_seconds, f"QOS {qos.name}": _seconds(qos.max_wall)}
    return {holder: seconds for holder, seconds in limits.items() if seconds}


def _in_force(
    options: Options, name: str, partitions: Mapping[str, Partition], accounts: Accounts | None
) -> tuple[Partition, Qos]:
    """The partition without the limits that a QOS lifts, and the first of the two QOS that sets a time limit."""
    partition = partitions.get(name, Partition())
    if not accounts:
        return partition, Qos("")
    own, of_partition = accounts.qos(options), accounts.qos_by_name.get(partition.qos, Qos(""))
    first, second = (own, of_partition) if "OverPartQOS" in own.flags else (of_partition, own)
    return _lifted(partition, f"{own.flags},{of_partition.flags}"), first if first.max_wall else second


def _lifted(partition: Partition, flags: str) -> Partition:
    return partition._replace(
        max_seconds=None if "PartitionTimeLimit" in flags else partition.max_seconds,
        max_nodes=None if "PartitionMaxNodes" in flags else partition.max_nodes,
        min_nodes=0 if "PartitionMinNodes" in flags else partition.min_nodes,
    )


def _over_partition(options: Options, name: str, partition: Partition) -> str:
    if fault := _over_time(options, f"partition {name}", partition.max_seconds):
        return fault
    nodes = _count(options.get("nodes", "").partition("-")[0])
    if nodes and partition.max_nodes is not None and nodes > partition.max_nodes:
        return f"its {nodes} nodes are over the limit of partition {name}, {partition.max_nodes}"
    most = _count(options.get("nodes", "").rpartition("-")[2])
    if most and most < partition.min_nodes:
        return f"it asks for fewer nodes than the minimum of partition {name}, {partition.min_nodes}"
    return ""


def _over_time(options: Options, holder: str, limit: int | None) -> str:
    time = options.get("time-min") or options.get("time")
    if time and limit and (parse_duration(time) or float("inf")) > limit:
        return f"its time {time} is over the limit of {holder}, {format_duration(limit)}"
    return ""


def _seconds(text: str) -> int | None:
    return parse_duration(text) if re.fullmatch(r"(\d{1,4}-)?\d\d:\d\d:\d\d", text, re.ASCII) else None


def _count(text: str) -> int | None:
    return int(text) if re.fullmatch(r"[0-9]{1,9}", text) else None
