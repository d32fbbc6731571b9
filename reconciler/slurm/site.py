"""How a site has set Slurm up: its settings, its partitions' preemption, and a user's limits."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from reconciler.model.observation import Row
from reconciler.slurm.accounts import SHOW, rows_of

_LIMITS = {
    "MaxSubmit": "jobs in the queue",
    "MaxJobs": "jobs running",
    "MaxWall": "for a job",
    "MaxTRES": "for a job",
    "GrpTRES": "in all",
}
_QOS_LIMITS = ("MaxSubmitPU", "MaxJobsPU", "MaxWall", "MaxTRES", "MaxTRESPU")
"""What a QOS calls the same five."""


class Limit(NamedTuple):
    """An account or a QOS that the user may submit under."""

    holder: str
    submitted: int | None
    words: str
    """Empty where it sets no limit."""


class Folder(NamedTuple):
    path: str
    trouble: str = ""
    lacks_links: bool = False
    free: int = 0
    file_system: str = ""


class Trial(NamedTuple):
    """What became of the job of `doctor --trial`. It has a row unless it was refused."""

    row: Row | None = None
    report: Mapping[str, str] = {}
    refusal: str = ""


def parse_settings(text: str) -> dict[str, str]:
    """Of `scontrol show config`."""
    return dict(re.findall(r"(?m)^(\w+) *= (.*)$", text))


def parse_array_limit(config: str) -> int:
    """How many tasks, numbered from 0, one array may have."""
    limits = [parse_max_array_size(config), *map(int, re.findall(r"\bmax_array_tasks=([0-9]{1,9})\b", config))]
    return max(min((each for each in limits if each is not None), default=1001), 1)


def parse_max_array_size(config: str) -> int | None:
    return _number(config, "MaxArraySize")


def parse_max_job_count(config: str) -> int:
    return _number(config, "MaxJobCount") or 10_000


def parse_cluster_name(config: str) -> str:
    return parse_settings(config).get("ClusterName", "").strip()


def _number(config: str, name: str) -> int | None:
    found = re.match(r"[0-9]{1,10}\b", parse_settings(config).get(name, ""))
    return int(found[0]) if found else None


def parse_preemption(text: str) -> dict[str, str]:
    """Each partition's PreemptMode, of `scontrol --oneliner show partition`."""
    return dict(re.findall(r"(?m)^PartitionName=(\S+) .*?\bPreemptMode=(\S+)", text))


def limit_queries(user: str) -> list[list[str]]:
    """For sacctmgr: the user's associations, and every QOS."""
    return [
        [*SHOW, "associations", f"users={user}", f"format=Account,QOS,{','.join(_LIMITS)}"],
        [*SHOW, "qos", f"format=Name,Priority,{','.join(_QOS_LIMITS)}"],
    ]


def parse_limits(of_user: str, of_qos: str) -> list[Limit]:
    width = 2 + len(_LIMITS)
    accounts = rows_of(of_user, width)
    allowed = {name for row in accounts for name in row[1].split(",")}
    limits = [_limit("account", row) for row in accounts]
    limits += [_limit("QOS", row) for row in rows_of(of_qos, width) if row[0] in allowed]
    return list(dict.fromkeys(limits))


def _limit(kind: str, row: list[str]) -> Limit:
    name, _, *values = row
    words = ", ".join(f"{value} {meaning}" for value, meaning in zip(values, _LIMITS.values(), strict=True) if value)
    return Limit(f"{kind} {name}", int(values[0]) if values[0].isdecimal() else None, words)
