"""What accounting gathered about a job's steps: how much memory and CPU time they used."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from reconciler.model.observation import Used
from reconciler.slurm.nodes import names_in
from reconciler.slurm.queries import split_fields
from reconciler.slurm.units import parse_duration

_FIELDS = "JobID", "WorkDir", "Start", "End", "NodeList", "MaxRSS", "TRESUsageInTot", "TotalCPU"
_SIZE = re.compile(r"([0-9]{1,18}(?:\.[0-9]{1,9})?)([KMGTP]?)")


class _Step(NamedTuple):
    started: int
    ended: int
    nodes: Sequence[str]
    kib: int
    """On each of its nodes."""
    cpu_seconds: float


def arguments(mark: str) -> list[str]:
    """For sacct, to be followed by `--jobs`."""
    return ["--noheader", "--parsable", "--noconvert", f"--delimiter={mark}", f"--format={','.join(_FIELDS)}"]


def parse_usage(text: str, mark: str) -> dict[tuple[str, str], Used]:
    """By a job's id, such as `12_3`, and its working directory, since ids are reused. Most sites sample every 30 s."""
    workdirs: dict[str, str] = {}
    steps: dict[str, list[_Step]] = defaultdict(list)
    for name, workdir, start, end, hosts, largest, totals, cpu in split_fields(text, mark, len(_FIELDS), "sacct"):
        job, _, step = name.rpartition("\n")[2].partition(".")
        if not step:
            workdirs[job] = workdir
        elif step != "extern" and start.isdecimal() and end.isdecimal() and (nodes := names_in(hosts)):
            total = dict(each.partition("=")[::2] for each in totals.split(",")).get("mem", "")
            kib = max(_kib(largest), _kib(total) // len(nodes))
            steps[job].append(_Step(int(start), int(end), nodes, kib, _cpu_seconds(cpu)))
    return {
        (job, workdirs[job]): Used(peak, sum(step.cpu_seconds for step in some))
        for job, some in steps.items()
        if job in workdirs and (peak := _peak(some))
    }


def _peak(steps: Sequence[_Step]) -> int:
    """Steps add up where they ran on one node at one time. The batch step lasts as long as any."""
    changes = [(step.started, step.kib, step.nodes) for step in steps]
    changes += [(max(step.ended, step.started + 1), -step.kib, step.nodes) for step in steps]
    held, peak = defaultdict[str, int](int), 0
    for _, kib, nodes in sorted(changes, key=lambda change: change[:2]):
        for node in nodes:
            held[node] += kib
            peak = max(peak, held[node])
    return peak


def _kib(text: str) -> int:
    """A number with no unit is bytes."""
    if not (found := _SIZE.fullmatch(text)):
        return 0
    power = ("", "K", "M", "G", "T", "P").index(found[2])
    return int(float(found[1]) * 1024**power) // 1024


def _cpu_seconds(text: str) -> float:
    found = re.fullmatch(r"((?:[0-9]{1,6}-)?(?:[0-9]{2}:){1,2}[0-9]{2})(\.[0-9]{1,6})?", text)
    return (parse_duration(found[1]) or 0) + float(found[2] or 0) if found else 0
