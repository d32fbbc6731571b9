"""Every attempt and restart, as the document that `history` prints. Times are Unix seconds by the cluster's clock."""

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple, TypedDict

from reconciler.model.attempt import Attempt, Run
from reconciler.model.observation import Row
from reconciler.slurm.exits import signal_of, without_echo
from reconciler.slurm.pending import explain_full_queue, explain_wait
from reconciler.slurm.states import phase
from reconciler.slurm.usage import usage
from reconciler.views.faults import Fault
from reconciler.views.history_runs import end_of

_STOPS = {
    "removed": ("removed", "it was no longer declared"),
    "replaced": ("replaced", ""),
    "withdrawn": ("replaced", "while it was queued"),
    "void": ("cancelled", "it was no longer wanted"),
    "cancelled": ("cancelled", "with `reconciler cancel`"),
}


class AttemptHistory(NamedTuple):
    """All that is known of one attempt."""

    cluster: str
    attempt: Attempt
    row: Row | None
    runs: Sequence[Run]
    now: int
    saves: Mapping[str, int] = MappingProxyType({})
    """As in `Attempt.saves`, which has them only once the attempt has ended."""


class RunEntry(TypedDict):
    started: int
    ended: int | None
    seconds: int | None
    """So far, if it goes on. None if nothing says when it ended."""
    nodes: str | None
    state: str
    """`running`, `requeued`, or how it ended, in the words of an attempt's `state`."""
    saved: int | None
    """When a run with a `checkpoint` that did not succeed was last seen to save."""


class AttemptEntry(TypedDict):
    job: str
    index: int | None
    manifest: str
    cluster: str
    attempt: int
    slurm_id: str | None
    commit: str | None
    clean: bool
    submitted: int
    why: str
    """Why it was submitted."""
    state: str
    """`waiting`, `rejected`, `queued`, `running`, `succeeded`, `replaced`, `removed`, `unknown`, or a `Cause`."""
    detail: str
    exit_code: int | None
    ended: int | None
    seconds: int
    """Of all its runs."""
    nodes: str | None
    """Of its last run."""
    cpus: int
    gpus: int
    """As asked for."""
    runs: list[RunEntry]
    """The first start, and then each restart."""


class HistoryDocument(TypedDict):
    version: int
    project: str
    attempts: list[AttemptEntry]
    """Oldest first."""
    unreachable: dict[str, str]
    diagnostics: list[Fault]


def history_document(
    project: str, histories: Iterable[AttemptHistory], unreachable: Mapping[str, str]
) -> HistoryDocument:
    attempts = sorted(map(attempt_entry, histories), key=lambda entry: entry["submitted"])
    return HistoryDocument(version=1, project=project, attempts=attempts, unreachable=dict(unreachable), diagnostics=[])


def attempt_entry(history: AttemptHistory) -> AttemptEntry:
    attempt, asked = history.attempt, usage(history.attempt.options)
    state, detail = _state(attempt, history.row)
    runs = [_run(run, history.now, history.saves.get(str(position))) for position, run in enumerate(history.runs)]
    if runs and runs[-1]["state"] == attempt.outcome:
        runs[-1]["state"] = state
    return AttemptEntry(
        job=attempt.job,
        index=attempt.task,
        manifest=attempt.manifest,
        cluster=history.cluster,
        attempt=attempt.number,
        slurm_id=attempt.slurm_ref or None,
        commit=attempt.commit or None,
        clean=attempt.clean,
        submitted=attempt.created,
        why=without_echo(attempt.why),
        state=state,
        detail=detail,
        exit_code=attempt.exit_code,
        ended=attempt.ended or None,
        seconds=sum(run["seconds"] or 0 for run in runs),
        nodes=runs[-1]["nodes"] if runs else None,
        cpus=asked.cpus,
        gpus=asked.gpus,
        runs=runs,
    )


def _state(attempt: Attempt, row: Row | None) -> tuple[str, str]:
    if row and not attempt.outcome:
        return ("queued", explain_wait(row)) if phase(row.state) == "queued" else ("running", "")
    if attempt.stop and attempt.outcome in ("", "cancelled"):
        return _STOPS[attempt.stop]
    if not attempt.outcome and attempt.setback == "limit":
        return "waiting", explain_full_queue(attempt.detail)
    if not attempt.outcome:
        return "rejected" if attempt.setback == "refused" else "waiting", attempt.detail
    has_code = attempt.outcome in ("failed", "transient") and attempt.exit_code
    code = (signal_of(attempt.exit_code) or f"exit code {attempt.exit_code}") if has_code else ""
    return attempt.outcome, ", ".join(filter(None, [code, without_echo(attempt.detail)]))


def _run(run: Run, now: int, saved: int | None) -> RunEntry:
    ended = end_of(run)
    until = now if run.cause == "running" else ended
    seconds = max(until - run.started, 0) if until else None
    return RunEntry(
        started=run.started, ended=ended, seconds=seconds, nodes=run.nodes or None, state=run.cause, saved=saved
    )
