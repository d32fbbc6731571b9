"""The history as rows of a table: one for each start of an attempt, or for an attempt that has had none."""

from collections.abc import Iterator
from datetime import datetime

from reconciler.model.attempt import member_name
from reconciler.views import escape
from reconciler.views.amounts import duration
from reconciler.views.history_document import AttemptEntry, HistoryDocument, RunEntry
from reconciler.views.lines import count

HEADINGS = ("JOB", "STATE", "ATTEMPT", "SLURM ID", "COMMIT", "STARTED", "TIME", "NODES", "CAUSE")

_STYLES = {
    **dict.fromkeys(("preempted", "requeued", "transient", "displaced"), "warning"),
    **dict.fromkeys(("timeout", "oom", "node_fail", "stalled", "bad_node"), "fault"),
    **dict.fromkeys(("replaced", "removed"), "note"),
}


def rows(document: HistoryDocument) -> list[tuple[str, tuple[str, ...]]]:
    """Each row's style, and its cells."""
    several = len({entry["cluster"] for entry in document["attempts"]}) > 1
    table = (cells for entry in document["attempts"] for cells in _rows(entry, several))
    return [(_STYLES.get(cells[1], cells[1]), cells) for cells in table]


def tally(document: HistoryDocument) -> str:
    attempts = document["attempts"]
    if not attempts:
        return "No attempt is on record."
    counts = {
        "attempt": len(attempts),
        "restart": sum(len(entry["runs"][1:]) for entry in attempts),
        "preemption": sum(run["state"] == "preempted" for entry in attempts for run in entry["runs"]),
    }
    return ", ".join(count(number, noun) for noun, number in counts.items() if number)


def history_markdown(document: HistoryDocument) -> str:
    table = escape.table(HEADINGS, (cells for _, cells in rows(document)))
    return f"{table}\n\n**{tally(document)}**\n"


def _rows(entry: AttemptEntry, with_cluster: bool) -> Iterator[tuple[str, ...]]:
    name = member_name((entry["job"], entry["index"]))
    starts: list[RunEntry | None] = [*entry["runs"]]
    if not entry["runs"] or entry["runs"][-1]["state"] != entry["state"]:
        starts.append(None)  # It waits for its next start, or ended while it did.
    for restart, run in enumerate(starts):
        why = f"restart {restart}" if restart else entry["why"]
        detail = entry["detail"] if restart == len(starts) - 1 else ""
        state = run["state"] if run else entry["state"]
        yield (
            f"{name} on {entry['cluster']}" if with_cluster else name,
            state,
            str(entry["attempt"]),
            entry["slurm_id"] or "",
            _commit(entry),
            *_start(run),
            f"{why} → {state}: {detail}" if detail else why,
        )


def _commit(entry: AttemptEntry) -> str:
    short = entry["commit"][:8] if entry["commit"] else ""
    return f"{short}-dirty" if short and not entry["clean"] else short


def _start(run: RunEntry | None) -> tuple[str, str, str]:
    """When, for how long and where."""
    if not run:
        return "", "", ""
    took = "?" if run["seconds"] is None else duration(run["seconds"])
    return f"{datetime.fromtimestamp(run['started']):%Y-%m-%d %H:%M}", took, run["nodes"] or ""
