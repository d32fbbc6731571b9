"""Reads what slurmrestd says of nodes and reservations."""

from typing import Any

from reconciler.slurm.nodes import Node
from reconciler.slurm.rest.dialect import Json
from reconciler.slurm.rest.replies import number

_OUT_OF_SERVICE = {
    "DOWN",
    "DRAIN",
    "ERROR",
    "FAIL",
    "FUTURE",
    "INVALID",
    "INVALID_REG",
    "MAINTENANCE",
    "NOT_RESPONDING",
}


def parse_nodes(body: Json) -> list[Node]:
    nodes = []
    for each in body["nodes"]:
        states = {state.upper() for state in (*_words(each["state"]), *_words(each.get("state_flags")))}
        mem = each["real_memory"] - (number(each.get("specialized_memory")) or 0)
        traits = states.isdisjoint(_OUT_OF_SERVICE), each.get("gres") or "", ",".join(_words(each.get("features")))
        threads = each.get("threads") or 1
        nodes += [
            Node(each["name"], name, mem, each["cpus"], *traits, threads) for name in _words(each.get("partitions"))
        ]
    return nodes


def parse_reservations(body: Json, now: int) -> dict[str, str]:
    """The nodes of each that has begun."""
    begun = (each for each in body["reservations"] if (number(each["start_time"]) or 0) <= now)
    return {each["name"]: each.get("node_list") or "" for each in begun}


def _words(field: Any) -> list[str]:
    """Later versions have a list where earlier ones have text."""
    return field.split(",") if isinstance(field, str) else field or []
