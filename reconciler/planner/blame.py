"""Which nodes are thought to be at fault. It is worked out afresh from the attempts in the ledger."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from reconciler.model.attempt import Attempt, Ticket
from reconciler.model.job import Job
from reconciler.model.ledger import Ledger
from reconciler.model.observation import Row
from reconciler.model.plan import BadNode
from reconciler.planner import retries
from reconciler.slurm.nodes import names_in
from reconciler.slurm.states import phase

AVOIDED_FOR = 2 * 3600
IN_A_ROW = 3
FAULTS = "failed", "transient", "stalled", "node_fail", "bad_node"
"""The ends that a node can cause."""


class _Fault(NamedTuple):
    node: str
    attempt: Attempt


def nodes_at_fault(attempt: Attempt) -> Sequence[str]:
    """Those that failed its check. Without that word, only the node of a one-node attempt can be named."""
    if attempt.outcome not in FAULTS or attempt.stop:
        return ()
    nodes = _nodes_of(attempt)
    return names_in(attempt.bad_nodes) or (nodes if len(nodes) == 1 else ())


def bad_nodes(ledger: Ledger, jobs: Mapping[str, Job], rows: Mapping[Ticket, Row], now: int) -> list[BadNode]:
    """Those that the whole project avoids, the latest first."""
    since = max(now - AVOIDED_FOR, ledger.nodes_cleared)
    faults = [
        _Fault(node, attempt)
        for attempt in ledger
        if attempt.outcome in FAULTS and attempt.ended > since
        for node in nodes_at_fault(attempt)
        if not (attempt.job in jobs and retries.is_final(jobs[attempt.job].handling, attempt))
    ]
    if not faults:
        return []
    recent = [attempt for attempt in ledger if attempt.ended > since or attempt.is_open]
    checks = [fault for fault in faults if fault.attempt.outcome == "bad_node"]
    others = [fault for fault in faults if fault.attempt.outcome != "bad_node"]
    found = [*_by_failures(others, [each for each in recent if each.has_succeeded]), *_by_checks(checks, recent, rows)]
    latest = {each.name: each for each in sorted(found, key=lambda each: each.until)}
    return sorted(latest.values(), key=lambda each: (-each.until, each.name))


def _by_checks(faults: Sequence[_Fault], recent: Sequence[Attempt], rows: Mapping[Ticket, Row]) -> Iterator[BadNode]:
    """A check that has failed on several nodes, and passed on none, is more likely to be at fault than they are."""
    passed = {each.manifest for each in recent if each.checked and _passed_somewhere(each, rows.get(each.ticket))}
    mistaken = _on_several_nodes(faults, "manifest") - passed
    for node, attempt in faults:
        if attempt.manifest not in mistaken:
            yield BadNode(node, "node_check", (attempt.member,), attempt.ended + AVOIDED_FOR)


def _passed_somewhere(attempt: Attempt, row: Row | None) -> bool:
    if attempt.outcome == "bad_node":
        return 0 < len(nodes_at_fault(attempt)) < len(_nodes_of(attempt))
    return bool(attempt.runs) or (row is not None and phase(row.state) == "running")


def _by_failures(faults: Sequence[_Fault], successes: Sequence[Attempt]) -> Iterator[BadNode]:
    """Work that has failed on several nodes, and succeeded on none, says nothing against any of them."""
    buggy = {
        field: _on_several_nodes(faults, field) - {getattr(each, field) for each in successes}
        for field in ("member", "spec")
    }
    last_success = {node: each.ended for each in sorted(successes, key=lambda e: e.ended) for node in _nodes_of(each)}
    streaks: dict[str, list[Attempt]] = defaultdict(list)
    for node, attempt in faults:
        if attempt.ended > last_success.get(node, 0) and not any(getattr(attempt, f) in buggy[f] for f in buggy):
            streaks[node].append(attempt)
    for node, attempts in streaks.items():
        members = tuple(dict.fromkeys(each.member for each in attempts))
        if len(members) >= IN_A_ROW and last_success.keys() - {node}:
            yield BadNode(node, "failures", members, max(each.ended for each in attempts) + AVOIDED_FOR)


def _on_several_nodes(faults: Iterable[_Fault], field: str) -> set[object]:
    """The values of an attempt's field for which there are faults on more than one node."""
    nodes: dict[object, set[str]] = defaultdict(set)
    for node, attempt in faults:
        nodes[getattr(attempt, field)].add(node)
    return {value for value, some in nodes.items() if len(some) > 1}


def _nodes_of(attempt: Attempt) -> Sequence[str]:
    return names_in(attempt.runs[-1].nodes) if attempt.runs else ()
