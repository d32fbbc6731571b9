"""The nodes that a project avoids, as the document that `nodes` prints, and as rows."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict

from reconciler.model.attempt import member_name
from reconciler.model.plan import Plan
from reconciler.views.amounts import duration
from reconciler.views.lines import first_few

HEADINGS = ("NODE", "CLUSTER", "AVOIDED FOR", "WHY")


class NodeEntry(TypedDict):
    name: str
    cluster: str
    cause: Literal["node_check", "failures"]
    jobs: list[str]
    """Those that failed on it."""
    until: int
    seconds_left: int


class NodesDocument(TypedDict):
    version: int
    nodes: list[NodeEntry]
    cleared: bool
    unreachable: dict[str, str]


def nodes_document(plans: Sequence[Plan], cleared: bool, unreachable: Mapping[str, str]) -> NodesDocument:
    entries = [
        NodeEntry(
            name=node.name,
            cluster=plan.cluster,
            cause=node.cause,
            jobs=list(map(member_name, node.members)),
            until=node.until,
            seconds_left=node.until - plan.survey.now,
        )
        for plan in plans
        for node in plan.bad_nodes
    ]
    return NodesDocument(version=1, nodes=entries, cleared=cleared, unreachable=dict(unreachable))


def rows(document: NodesDocument) -> list[tuple[str, tuple[str, ...]]]:
    return [
        ("", (each["name"], each["cluster"], duration(each["seconds_left"]), _why(each))) for each in document["nodes"]
    ]


def _why(node: NodeEntry) -> str:
    jobs = node["jobs"]
    named = first_few(jobs)
    if node["cause"] == "node_check":
        return f"it failed the node_check of {named}"
    return f"{len(jobs):,} jobs in a row failed on it: {named}"
