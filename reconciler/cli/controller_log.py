"""What the controller's job writes to its log: a line for each pass, each action and each trouble."""

from reconciler.cli.watch_log import Log, action_lines
from reconciler.commands.reconcile import document_of
from reconciler.errors import ReconcilerError
from reconciler.model.plan import Report
from reconciler.model.request import Mode, Selection
from reconciler.workspace.workspace import Workspace

_FAULTS = 10


class ControllerLog:
    def __init__(self) -> None:
        self._log = Log(as_json=False)

    def passed(self, workspace: Workspace, report: Report, mode: Mode) -> None:
        document = document_of(workspace, report, Selection())
        for action, fields in action_lines(document):
            self._log("info" if fields["result"] == "done" else "warning", action, **fields)
        for warning in document["warnings"]:
            self._log("warning", "warning", message=warning)
        commit = workspace.project.checkout.commit[:10]
        self._log("info", "tended" if mode == "tend" else "applied", commit=commit, actions=len(document["actions"]))

    def trouble(self, error: ReconcilerError) -> None:
        self._log("error", "trouble", message=" ".join(error.cause.splitlines()[:_FAULTS]), fix=error.fix)
