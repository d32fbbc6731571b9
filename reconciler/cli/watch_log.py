"""What a watch says: one structured line for each event, which the metrics hear of too."""

import json
import re
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Literal

from reconciler.commands.reconcile import document_of
from reconciler.commands.watch.watching import Watched
from reconciler.engine.ports import Source
from reconciler.errors import Invalid, ReconcilerError
from reconciler.model.plan import Execution, Report, State
from reconciler.model.request import Selection
from reconciler.planner.guards import Unsettled
from reconciler.planner.selection import widened
from reconciler.views import escape
from reconciler.views.events import messages
from reconciler.views.plan_actions import status_of
from reconciler.views.plan_document import PlanDocument
from reconciler.views.plan_folding import Group, ended_ids, fold, indices_of, jobs_of, queued_ids, reason_of

if TYPE_CHECKING:
    from reconciler.notify.metrics import Metrics

Level = Literal["info", "warning", "error"]

_FAULTS = 10


class Log:
    """JSON lines go to stdout, and logfmt to stderr."""

    def __init__(self, as_json: bool) -> None:
        self._as_json, self._lock = as_json, threading.RLock()
        self._file = sys.stdout if as_json else sys.stderr

    def __call__(self, level: Level, event: str, **fields: object) -> None:
        record = {"time": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"), "level": level, "event": event}
        known = record | {key: value for key, value in fields.items() if value not in (None, "")}
        line = json.dumps(known) if self._as_json else " ".join(f"{key}={_word(known[key])}" for key in known)
        with self._lock:
            print(line, file=self._file, flush=True)


class Reporter:
    """The watch's audience. What stays the same from pass to pass is said once."""

    def __init__(self, watched: Watched, selection: Selection, log: Log, metrics: "Metrics | None") -> None:
        self._watched, self._selection, self._log, self._metrics = watched, selection, log, metrics
        self._objection = ""
        self._standing: set[str] = set()

    def read(self, source: Source) -> None:
        checkout, self._objection = source.project.checkout, ""
        self._log("info", "read", jobs=len(source.project.jobs), commit=checkout.commit[:10], clean=checkout.clean)

    def applied(self) -> None:
        self._objection = ""
        if self._metrics:
            self._metrics.current.set(1)

    def set_aside(self, why: ReconcilerError, tended: Source | None) -> None:
        if self._metrics:
            self._metrics.current.set(0)
        if self._objection == (objection := str(why)):
            return
        self._objection = objection
        meanwhile = "tending the last valid set of manifests" if tended else "there is no valid set to tend yet"
        if isinstance(why, Invalid):
            faults = [str(each) for each in why.diagnostics if each.severity == "error"]
            for fault in faults[:_FAULTS]:
                self._log("error", "fault", message=fault)
            self._log("error", "invalid", errors=len(faults), message=f"The project is invalid; {meanwhile}.")
        else:
            self._log("warning", "set_aside", message=f"Not applied; {meanwhile}.", cause=why.cause, fix=why.fix)

    def postponed(self, why: Unsettled, seconds: float) -> None:
        if self._objection != why.cause:
            self._objection = why.cause
            self._log("info", "settling", seconds=round(seconds, 1), message=why.cause)

    def passed(self, report: Report, seconds: float) -> None:
        workspace, plans = self._watched.workspace, report.plans
        selection = widened(self._selection, workspace.project.jobs)
        events = [event for plan in plans for event in self._watched.events(plan, selection)]
        for kind, _, details in messages(events):
            self._log("info" if kind == "succeeded" else "warning", kind, **details)

        document = document_of(workspace, report, selection)
        said, self._standing = self._standing, set()

        def once(level: Level, event: str, **fields: object) -> None:
            self._standing.add(key := repr((event, fields)))
            if key not in said:
                self._log(level, event, **fields)

        for action, fields in action_lines(document):
            if fields["result"] == "done":
                self._log("info", action, **fields)
            else:
                once("warning", action, **fields)
        for warning in document["warnings"]:
            once("warning", "warning", message=warning)
        for cluster, trouble in document["unreachable"].items():
            once("error", "unreachable", cluster=cluster, message=trouble)
        states = {each.plan.cluster: _states(each, selection) for each in report.executions}
        for cluster, counts in states.items():
            once("info", "status", cluster=cluster, **dict(sorted(counts.items())))
        if self._metrics:
            actions = [(each["action"], status_of(each)) for each in document["actions"]]
            self._metrics.count(actions, [event.kind for event in events])
            self._metrics.passed(states, set(report.failures), seconds)

    def failed(self, error: ReconcilerError, pause: float) -> None:
        self._standing = set()
        self._log("error", "pass_failed", message=error.cause, fix=error.fix, retry_in=round(pause, 1))
        if self._metrics:
            self._metrics.failed()


def action_lines(document: PlanDocument) -> Iterator[tuple[str, dict[str, object]]]:
    """The event and the fields of a line for each action, or for a matrix's many of one kind."""
    for group in fold(document["actions"]):
        first, jobs = group[0], jobs_of(group)
        fields: dict[str, object] = {
            "job": jobs[0] if len(jobs) == 1 else first["manifest"],
            "points": len(jobs) if len(jobs) > 1 else None,
            "indices": indices_of(group),
            "cluster": first["cluster"],
            "slurm_id": ",".join(queued_ids(group).spelled),
            "ends": ",".join(ended_ids(group).spelled) if first["action"] == "replace" else None,
            "rerun": first["rerun"] or None,
            "result": status_of(first),
            "reason": reason_of(group),
            "message": _message(group),
        }
        yield first["action"], fields


def _message(group: Group) -> str:
    messages = Counter(action["result"]["message"] for action in group if "result" in action)
    message, points = max(messages.items(), key=lambda pair: (bool(pair[0]), pair[1]), default=("", 0))
    return f"{message} (for {points:,} of them)" if len(messages) > 1 else message


def _states(execution: Execution, selection: Selection) -> Counter[State]:
    """As the pass leaves them."""
    done = {member for member, result in execution.results.items() if result.status == "done"}
    queued = {submit.member for submit in execution.plan.submissions} & done
    statuses = (each for each in selection.of(execution.plan) if each.job or each.member not in done)
    return Counter("queued" if each.member in queued else each.state for each in statuses)


def _word(value: object) -> str:
    text = " ".join(value) if isinstance(value, list) else json.dumps(value) if isinstance(value, bool) else str(value)
    return text if re.fullmatch(r"[\w.,:/+@\[\]-]+", text) else escape.line(json.dumps(text, ensure_ascii=False))
