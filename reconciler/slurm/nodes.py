"""A cluster's nodes: how to ask for them, how lists of them are spelled, and which could take a job."""

import re
from collections.abc import Iterable
from functools import lru_cache
from math import ceil
from typing import NamedTuple

from reconciler.model.job import Options
from reconciler.slurm.usage import Share, share_of_node

QUERY = "--all", "--Node", "--noheader", "--format=%N|%R|%m|%c|%T|%G|%f|%Z"
"""For sinfo, which gives a line for each partition of each node."""

_LINE = re.compile(r"(\S+?)\|(\S+)\|([0-9]{1,15})\|([0-9]{1,9})\|([^\s|]+)\|([^\s|]*)\|([^\s|]*)(?:\|([0-9]{1,4}))?")
_TAKES_JOBS = re.compile(r"(idle|mixed|allocated|completing|planned|reserved)[+~#%!-]?")
_GPUS = re.compile(r"(?:^|,)gpu(?::([^:,(]+))?:([0-9]{1,9})")
_FEATURE = re.compile(r"(?<![*\w.=:-])[\w.=:-]+")


class Node(NamedTuple):
    name: str
    partition: str
    mem: int
    """In MiB."""
    cpus: int
    is_up: bool = True
    gres: str = ""
    features: str = ""
    threads: int = 1
    """Of each core."""


def parse_nodes(text: str) -> list[Node]:
    nodes = []
    for line in text.splitlines():
        if found := _LINE.fullmatch(line.strip()):
            name, partition, mem, cpus, state, gres, features, threads = found.groups()
            is_up = bool(_TAKES_JOBS.fullmatch(state))
            nodes.append(Node(name, partition, int(mem), int(cpus), is_up, gres, features, int(threads or 1)))
    return nodes


def parse_reservations(text: str) -> dict[str, str]:
    """The nodes of each that has begun, according to `scontrol --oneliner show reservation`."""
    return dict(re.findall(r"(?m)^ReservationName=(\S+) .*?\bNodes=(\S*) .*\bState=ACTIVE", text))


def hosts(text: str) -> list[str]:
    """`rack[0-1]_blade[0-1]` is four hosts. Raises ValueError."""
    import hostlist

    try:
        return list(hostlist.expand_hostlist(text))
    except hostlist.BadHostlist as error:
        raise ValueError(f"it is not a list of hosts: {error}") from None


@lru_cache(maxsize=4096)
def names_in(text: str) -> tuple[str, ...]:
    """Of a list that is only evidence, so that one which cannot be read names none."""
    try:
        return tuple(hosts(text) if "[" in text else filter(None, text.split(",")))
    except ValueError:
        return ()


def suitable(nodes: Iterable[Node], options: Options) -> list[Node]:
    """Those with the CPUs, GPUs and features for the job, whatever their memory. In doubt, a node is not among them."""
    share, excluded = share_of_node(options), set(names_in(options.get("exclude", "")))
    constraint = options.get("constraint", "")
    return [
        node
        for node in nodes
        if node.name not in excluded
        and node.cpus >= share.cpus
        and _has_gres(node, share)
        and _has_features(node, constraint)
    ]


def room_for(node: Node, share: Share) -> int:
    """How many such shares the node holds side by side, each with whole cores."""
    threads = max(node.threads, 1)
    cpus = ceil(share.cpus / threads) * threads
    amounts = (node.cpus, cpus), (_gpus(node, share), share.gpus), (node.mem, share.mem)
    return min(has // asked for has, asked in amounts if asked)


def _gpus(node: Node, share: Share) -> int:
    return sum(int(count) for kind, count in _GPUS.findall(node.gres) if share.gpu_type in ("", kind))


def _has_gres(node: Node, share: Share) -> bool:
    kinds = {each.partition(":")[0] for each in node.gres.split(",")}
    return _gpus(node, share) >= share.gpus and share.other_gres <= kinds


def _has_features(node: Node, constraint: str) -> bool:
    """Where the expression is more than a choice, the node must have all that it names."""
    if not constraint:
        return True
    named, has = set(_FEATURE.findall(constraint)), set(node.features.split(","))
    return bool(named & has) if re.fullmatch(r"[^&,*\[]+", constraint) else named <= has
