"""How the jobs stand, as the document that `status` prints."""

from collections.abc import Mapping, Sequence
from typing import TypedDict

from reconciler.model.plan import Plan
from reconciler.model.project import Project
from reconciler.model.request import Selection
from reconciler.views.controller import ControllerStatus
from reconciler.views.faults import Fault, as_entries
from reconciler.views.job_errors import Error, errors
from reconciler.views.job_status import JobStatus
from reconciler.views.status_entries import Signs, entries


class StatusDocument(TypedDict):
    version: int
    project: str
    jobs: list[JobStatus]
    unreachable: dict[str, str]
    controllers: list[ControllerStatus]
    errors: list[Error]
    diagnostics: list[Fault]


def status_document(
    project: Project, plans: Sequence[Plan], selection: Selection, signs: Mapping[str, Signs]
) -> StatusDocument:
    """`signs` are by cluster."""
    shown = [(plan, selection.of(plan), signs.get(plan.cluster, Signs({}, (), {}))) for plan in plans]
    return StatusDocument(
        version=1,
        project=project.config.project,
        jobs=[entry for plan, statuses, seen in shown for entry in entries(plan, statuses, seen)],
        unreachable={},
        controllers=[],
        errors=errors((statuses, seen.stderr) for _, statuses, seen in shown),
        diagnostics=as_entries(project.faults),
    )
