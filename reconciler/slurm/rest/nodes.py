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
    return [_node(each, partition) for each in body["nodes"] for partition in _words(each.get("partitions"))]


def _node(entry: Json, partition: str) -> Node:
    states = {state.upper() for state in (*_words(entry["state"]), *_words(entry.get("state_flags")))}
    return Node(
        name=entry["name"],
        partition=partition,
        mem=entry["real_memory"] - (number(entry.get("specialized_memory")) or 0),
        cpus=entry["cpus"],
        is_up=states.isdisjoint(_OUT_OF_SERVICE),
        gres=entry.get("gres") or "",
        features=",".join(_words(entry.get("features"))),
        threads=entry.get("threads") or 1,
    )


def parse_reservations(body: Json, now: int) -> dict[str, str]:
    """The nodes of each that has begun."""
    begun = (each for each in body["reservations"] if (number(each["start_time"]) or 0) <= now)
    return {each["name"]: each.get("node_list") or "" for each in begun}


def _words(field: Any) -> list[str]:
    """Later versions have a list where earlier ones have text."""
    return field.split(",") if isinstance(field, str) else field or []
