"""What the commands that only show jobs begin with. A broken manifest stops every pass, but must not blind them."""

from dataclasses import replace

from reconciler.commands.plan import look
from reconciler.engine.preview import Preview
from reconciler.errors import Invalid, Permanent
from reconciler.model.project import Project
from reconciler.model.request import Request
from reconciler.planner import on_record
from reconciler.planner.selection import NoSuchJob
from reconciler.workspace.project import Loaded, load_project
from reconciler.workspace.readable import load_readable
from reconciler.workspace.workspace import Workspace


def readable(workspace: Workspace) -> Project:
    """The project or, with its `faults`, what can be read of it. Raises Invalid only for `reconciler.yaml`."""
    try:
        workspace.connect()
    except Invalid as invalid:
        workspace.source = _readable_part(workspace, invalid)
    return workspace.project


def perhaps_unread(workspace: Workspace, error: Permanent) -> Permanent:
    """The error for a job that was not found, with the project's faults if it has any."""
    if not (faults := workspace.project.faults):
        return error
    return Permanent(error.cause, f"{error.fix}\nOr it is in a manifest that cannot be read:\n{Invalid(faults)}")


def read_again(workspace: Workspace) -> None:
    try:
        workspace.switch_to(load_project(workspace.root, name=workspace.name, config_from=workspace.config_from))
    except Invalid as invalid:
        workspace.switch_to(_readable_part(workspace, invalid))


def _readable_part(workspace: Workspace, invalid: Invalid) -> Loaded:
    return load_readable(workspace.root, invalid, name=workspace.name, config_from=workspace.config_from)


def see(workspace: Workspace, request: Request) -> Preview:
    """As `look`. The jobs of a manifest that cannot be read stand as their record has them."""
    project = readable(workspace)
    if not project.faults:
        return look(workspace, request)
    try:
        seen = look(workspace, request)
    except NoSuchJob as error:
        raise perhaps_unread(workspace, error) from None
    plans = [
        replace(plan, statuses=list(on_record.statuses(project, plan, seen.observations[plan.cluster].findings.rows)))
        for plan in seen.plans
    ]
    return replace(seen, plans=plans)
