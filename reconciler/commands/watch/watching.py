"""What a watch looks after: a folder or a remote branch, and its clusters, whose connections last across passes."""

import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import NamedTuple

from reconciler.commands.reconcile import reconcile
from reconciler.commands.watch.events import Events
from reconciler.commands.watch.loop import SETTLING, back_off
from reconciler.engine.announce import with_causes
from reconciler.engine.clusters import on_each
from reconciler.engine.journal import Overtaken
from reconciler.engine.observe import observe
from reconciler.errors import Invalid, ReconcilerError, Refused, Temporary
from reconciler.model.event import Event
from reconciler.model.plan import Plan, Report
from reconciler.model.request import Request, Selection
from reconciler.source import changes
from reconciler.source.mirror import Mirror
from reconciler.source.repository import Repository
from reconciler.workspace.project import Loaded, load_project
from reconciler.workspace.workspace import Workspace

_LONGEST_POLL = 10.0


class _Outage(NamedTuple):
    error: ReconcilerError
    failures: int
    until: float


class Watched:
    def __init__(self, workspace: Workspace, mirror: Mirror | None, interval: float) -> None:
        self.workspace, self._mirror, self._interval = workspace, mirror, interval
        self.settling = 0.0 if mirror else SETTLING  # A commit is whole, or not there.
        self._events = Events()
        self._outages: dict[str, _Outage] = {}
        self._last: Loaded | None = None
        self._owner = ""

    def changes(
        self, wake: Callable[[], None], complain: Callable[[ReconcilerError], None]
    ) -> AbstractContextManager[None]:
        if self._mirror:
            return changes.new_commits(self._mirror, min(self._interval, _LONGEST_POLL), wake, complain)
        return changes.saved_files(self.workspace.root, wake, complain)

    def read(self) -> Loaded:
        commit = self._mirror.catch_up() if self._mirror else None
        if self._last and self._last.project.checkout.commit == commit:
            return self._last
        self._check_git_is_idle()
        workspace = self.workspace
        try:
            loaded = load_project(workspace.root, name=workspace.name, config_from=workspace.config_from)
        except Invalid:
            self._check_git_is_idle()  # The likelier cause, and the more useful one to name.
            raise
        self._check_git_is_idle()
        if not self._last or self._last.project != loaded.project:
            self._last = loaded.kept()
        return self._last

    def run_pass(self, source: Loaded, request: Request) -> Report:
        workspace, now = self.workspace, time.monotonic()
        if not workspace.switch_to(source):
            self._outages.clear()
        workspace.resting = {name: outage.error for name, outage in self._outages.items() if outage.until > now}
        self._skip_past_events(request)
        report = reconcile(workspace, workspace.widened(request))
        for each in report.executions:
            self._outages.pop(each.plan.cluster, None)
        if report.executions:  # Otherwise the whole watch backs off.
            self._rest(report.failures)
        return report

    def events(self, plan: Plan, selection: Selection) -> list[Event]:
        storage = self.workspace.sites[plan.cluster].storage
        return with_causes(self._events.of(plan, selection), storage, plan.survey.layout)

    def _rest(self, failures: Mapping[str, ReconcilerError]) -> None:
        """Backs off from single clusters: each try makes the others wait, and refused logins can lock an account."""
        for name, error in failures.items():
            if name not in self.workspace.resting and not isinstance(error, Overtaken | Refused):
                count = self._outages[name].failures + 1 if name in self._outages else 1
                self._outages[name] = _Outage(error, count, time.monotonic() + back_off(self._interval, count))
                self.workspace.resting = {**self.workspace.resting, name: error}

    def _skip_past_events(self, request: Request) -> None:
        config = self.workspace.config
        if self._owner != config.project:
            self._owner, self._events = config.project, Events()
        sites = self.workspace.connect().sites
        unknown = [name for name in sites if not self._events.knows(name)]
        seen, failures = on_each(unknown, lambda name: observe(sites[name], config, request))
        for name, observation in seen.items():
            self._events.start_from(name, observation.stored, observation.findings.rows)
        if len(failures) == len(sites):
            raise next(iter(failures.values()))
        self._rest(failures)

    def _check_git_is_idle(self) -> None:
        repository = None if self._mirror else Repository.around(self.workspace.root)
        if repository and (work := repository.unfinished_work()):
            raise Temporary(f"Git is in the middle of {work}.", "Finish it, or abort it.")
