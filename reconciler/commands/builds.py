"""After a pass that started builds: waits a while for them, and submits the jobs that they held back."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace

from reconciler.commands.reconcile import reconcile
from reconciler.engine.ports import Progress
from reconciler.errors import Refused, Temporary
from reconciler.model.packages import Environment
from reconciler.model.plan import Execution, Report
from reconciler.model.request import Overrides, Request
from reconciler.views import escape
from reconciler.views.environments import progress_line
from reconciler.workspace.workspace import Workspace

GRACE = 15.0
"""Seconds for which a command that nobody watches waits. A small build then needs no second command."""


def follow_builds(
    workspace: Workspace,
    request: Request,
    report: Report,
    patience: float,
    tell: Callable[[str], None],
    progress: Progress,
) -> Report:
    """The report, with what was done once builds had ended. Giving up loses nothing: a later pass does the same."""
    started = {
        (each.plan.cluster, environment.name): environment
        for each in report.executions
        for environment in each.plan.environments
        if environment.state == "to build"
    }
    deadline = time.monotonic() + patience
    with suppress(Temporary, Refused):
        while started and (ended := _await_any(workspace, report, started, deadline, tell)):
            started = {key: environment for key, environment in started.items() if key not in ended}
            later = reconcile(workspace, _rest_of(request, report), progress)
            report = replace(report, executions=list(map(_without_deferred, report.executions))).followed_by(later)
    return report


def _await_any(
    workspace: Workspace,
    report: Report,
    started: Mapping[tuple[str, str], Environment],
    deadline: float,
    tell: Callable[[str], None],
) -> set[tuple[str, str]]:
    """Those that have ended. None, if the time is up or the user will wait no longer."""
    layouts, secrets = {plan.cluster: plan.survey.layout for plan in report.plans}, workspace.secrets().values()
    began, ended = time.monotonic(), set[tuple[str, str]]()
    with suppress(KeyboardInterrupt):
        while not ended and time.monotonic() < deadline:
            time.sleep(min(0.5 + (time.monotonic() - began) / 20, 5))
            for (cluster, name), environment in started.items():
                builder = workspace.sites[cluster].builder
                assert builder
                build = builder.builds(layouts[cluster], [name])[name]
                if build.state == "building":
                    tell(escape.redact(progress_line(environment.path, build.log), secrets))
                else:
                    ended.add((cluster, name))
    return ended


def _rest_of(request: Request, report: Report) -> Request:
    approval = request.approval and replace(request.approval, begun=True)
    clusters = frozenset(plan.cluster for plan in report.plans)
    return replace(request, approval=approval, on_record=clusters, overrides=Overrides())


def _without_deferred(execution: Execution) -> Execution:
    """The later pass has the last word on those, even if that is that they are blocked."""
    results = {member: result for member, result in execution.results.items() if result.status != "deferred"}
    actions = [action for action in execution.plan.actions if action.member in results]
    return Execution(replace(execution.plan, actions=actions), results)
