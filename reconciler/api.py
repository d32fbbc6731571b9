"""The Python API. These names, and the documents that they return, are the public surface; the rest is internal."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from reconciler.commands import plan as planning
from reconciler.commands import reconcile as passes
from reconciler.commands import results as measured
from reconciler.commands import status as looking
from reconciler.model.plan import Report
from reconciler.model.request import Overrides, Request, Selection, states_named
from reconciler.views.plan_document import PlanDocument
from reconciler.views.results.document import ResultsDocument
from reconciler.views.status_document import StatusDocument
from reconciler.workspace.workspace import Workspace


class Project:
    """A valid project, as it was when `load` read it. Use it in a `with`, or close it, to end its connections."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.name: str = workspace.project.config.project
        self.jobs: tuple[str, ...] = tuple(job.name for job in workspace.project.jobs)

    def __enter__(self) -> "Project":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._workspace.close()


def load(path: str | os.PathLike[str] = ".", *, project: str = "", config_from: str = "") -> Project:
    """Reads the project at or above `path`, offline. Raises `Invalid`, with every diagnostic."""
    return Project(Workspace(Path(path), project, config_from))


def plan(
    project: Project,
    jobs: Sequence[str] = (),
    *,
    labels: Mapping[str, str] | None = None,
    clusters: Sequence[str] = (),
    with_needs: bool = False,
    check: bool = False,
) -> PlanDocument:
    """What a pass would do. It changes nothing."""
    return planning.plan(project._workspace, Request(_selection(jobs, labels, clusters, with_needs)), check)


def reconcile(
    project: Project,
    jobs: Sequence[str] = (),
    *,
    labels: Mapping[str, str] | None = None,
    clusters: Sequence[str] = (),
    with_needs: bool = False,
    wait: bool = False,
    interval: float | None = None,
    timeout: float | None = None,
    allow_mass_cancel: bool = False,
    allow_rollback: bool = False,
    new_ledger: bool = False,
    allow_mass_rerun: bool = False,
) -> PlanDocument:
    """One pass, or with `wait` passes until the jobs have ended. Returns the first, with each action's result."""
    workspace = project._workspace
    overrides = Overrides(allow_mass_cancel, allow_rollback, new_ledger, allow_mass_rerun)
    request = workspace.widened(Request(_selection(jobs, labels, clusters, with_needs), overrides=overrides))
    if not wait:
        return passes.document_of(workspace, passes.reconcile(workspace, request), request.selection)
    reports = (each for each in passes.until_ended(workspace, request, interval, timeout) if isinstance(each, Report))
    first = next(reports)
    for _ in reports:
        pass
    return passes.document_of(workspace, first, request.selection)


def status(
    project: Project,
    jobs: Sequence[str] = (),
    *,
    labels: Mapping[str, str] | None = None,
    clusters: Sequence[str] = (),
    states: Sequence[str] = (),
    verify: bool = False,
) -> StatusDocument:
    """How the jobs stand now. It changes nothing."""
    selection = replace(_selection(jobs, labels, clusters), states=states_named(_names(states)))
    return looking.status(project._workspace, selection, verify)


def results(
    project: Project,
    jobs: Sequence[str] = (),
    *,
    labels: Mapping[str, str] | None = None,
    clusters: Sequence[str] = (),
    sort: str = "",
) -> ResultsDocument:
    """The metrics that the jobs have left. `sort` is a metric or a matrix key, with `-` before it for descending."""
    return measured.results(project._workspace, _selection(jobs, labels, clusters), [sort] if sort else [])


def _selection(
    jobs: Sequence[str], labels: Mapping[str, str] | None, clusters: Sequence[str], with_needs: bool = False
) -> Selection:
    return Selection(_names(jobs), labels or {}, _names(clusters), with_needs=with_needs)


def _names(given: Sequence[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)
