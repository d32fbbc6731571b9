"""All that a row of a ledger of format 1 can say. Its readers take anything else for damage, so this never changes."""

from collections.abc import Mapping, Sequence

FIELDS = frozenset(
    """
    job task token slot number manifest version fingerprint revision spec files options replays commit clean created why
    base home workdir stdout stderr protect spent streak adopted ordered stands_over slurm_id peer width setback
    updating fixed seen stop outcome exit_code detail ended runs requeues
    """.split()  # noqa: SIM905
)

WORDS = {
    "outcome": {"", "succeeded", "unknown", "preempted", "node_fail", "timeout", "oom", "failed", "cancelled"},
    "stop": {"", "removed", "replaced", "withdrawn", "void", "cancelled"},
    "ordered": {"", "retry", "retry-latest", "retry-force"},
    "setback": {"", "refused", "limit", "deferred"},
}


def holds(rows: Sequence[Mapping[str, object]]) -> bool:
    names = set[str]().union(*rows)
    return names <= FIELDS and all({row.get(name, "") for row in rows} <= WORDS[name] for name in names & WORDS.keys())
