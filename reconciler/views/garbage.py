"""What `gc` would delete, as a document and as a table."""

from collections.abc import Container
from typing import TypedDict

from reconciler.views.amounts import size
from reconciler.views.grouping import grouped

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
    return GarbageDocument(version=1, items=items, bytes=_bytes(items), deleted=deleted, folded=folded)


def rows(items: list[Item]) -> list[tuple[str, tuple[str, ...]]]:
    """The largest first. Each folder of results has a row; a job's logs, and its shipped files, share one."""
    paths = {item["path"] for item in items}
    groups = grouped((item for item in items if not _is_mark(item["path"], paths)), _row_of).values()
    return [("", _cells(group)) for group in sorted(groups, key=_bytes, reverse=True)]


def _is_mark(path: str, paths: Container[str]) -> bool:
    """The link to a job's latest work folder, or the mark of readiness beside one that is among `paths`."""
    return path.endswith(".latest") or (path.endswith(".ready") and path.removesuffix(".ready") in paths)


def _row_of(item: Item) -> tuple[str, str, str]:
    has_own_row = item["kind"].endswith(("folder", "environment", "published"))
    return item["job"], item["kind"], item["path"] if has_own_row else item["cluster"]


def _bytes(items: list[Item]) -> int:
    return sum(item["bytes"] for item in items)


def _cells(items: list[Item]) -> tuple[str, ...]:
    first = items[0]
    where = first["path"] + (f" and {len(items) - 1:,} more" if len(items) > 1 else "")
    return first["job"], size(_bytes(items)), first["kind"] + " *" * first["succeeded"], where
