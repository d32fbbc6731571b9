"""All that a row of a ledger of format 1 can say. Its readers take anything else for damage, so this never changes."""

from collections.abc import Mapping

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


def holds(row: Mapping[str, object]) -> bool:
    return FIELDS.issuperset(row) and all(row[name] in WORDS[name] for name in WORDS.keys() & row.keys())
