"""doctor's checks of who makes a cluster's passes: its owner, and its controller."""

from collections.abc import Iterator

from reconciler.commands.controller.status import seen_in
from reconciler.model.observation import Survey
from reconciler.views.checks import Finding
from reconciler.views.controller import summary
from reconciler.workspace.workspace import Workspace


def of_team(workspace: Workspace, cluster: str, survey: Survey) -> Iterator[Finding]:
    """`survey` has the queue."""
    config = workspace.config.clusters[cluster]
    if survey.visitor:
        message = f"the jobs are {survey.user}'s, and you are {survey.visitor}, who may only look"
        yield Finding("owner", "warning", message, "To run jobs of your own, use --project NAME.")
    elif config.owner:
        yield Finding("owner", "ok", config.owner)
    elif not workspace.name:
        message = "not set, so a colleague who applies this project under another account runs every job again"
        yield Finding("owner", "warning", message, f"Add `owner: {survey.user}` to `clusters.{cluster}`.")

    if not (status := seen_in(workspace, cluster, survey)):
        if config.has_controller and not workspace.name:
            yield Finding("controller", "warning", "not installed", "Run `reconciler controller install`.")
    elif status["fix"]:
        yield Finding("controller", "fault" if status["state"] == "dead" else "warning", summary(status), status["fix"])
    elif status["outdated"]:
        yield Finding("controller", "warning", f"{summary(status)} Its resources have changed.", "Install it again.")
    else:
        yield Finding("controller", "ok", summary(status))
