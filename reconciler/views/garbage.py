"""What `gc` would delete, as a document and as a table."""

from collections import Counter
from typing import TypedDict

from reconciler.views.amounts import size

HEADINGS = ("JOB", "SIZE", "WHAT", "WHERE")

RESULTS = (
    "* holds the results of a version that succeeded. That stays on record: going back to the version would not run "
    "it again, and its outputs would be gone. `retry --remake` would make them anew."
)


class Item(TypedDict):
    cluster: str
    job: str
    kind: str
    path: str
    bytes: int
    succeeded: bool
    """It holds the results of a version that would not run again."""


class GarbageDocument(TypedDict):
    version: int
    items: list[Item]
    bytes: int
    deleted: bool
    folded: int
    """How many attempts had their records folded, or would have."""


def garbage_document(items: list[Item], deleted: bool, folded: int) -> GarbageDocument:
    total = sum(item["bytes"] for item in items)
    return GarbageDocument(version=1, items=items, bytes=total, deleted=deleted, folded=folded)


def rows(items: list[Item]) -> list[tuple[str, tuple[str, ...]]]:
    """The largest first. Each folder of results has a row; a job's logs, and its shipped files, share one."""
    folders = {item["path"] for item in items}
    groups: dict[tuple[str, str, str], list[Item]] = {}
    sizes = Counter[tuple[str, str, str]]()
    for item in items:
        if item["path"].endswith(".latest") or (item["path"].endswith(".ready") and item["path"][:-6] in folders):
            continue
        key = (
            item["job"],
            item["kind"],
            item["path"] if item["kind"].endswith(("folder", "environment", "published")) else item["cluster"],
        )
        groups.setdefault(key, []).append(item)
        sizes[key] += item["bytes"]
    return [("", _cells(groups[key], total)) for key, total in sizes.most_common()]


def _cells(items: list[Item], total: int) -> tuple[str, ...]:
    first = items[0]
    where = first["path"] + (f" and {len(items) - 1:,} more" if len(items) > 1 else "")
    return first["job"], size(total), first["kind"] + " *" * first["succeeded"], where
