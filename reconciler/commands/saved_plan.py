"""A plan in a file, for `apply` to carry out later."""

import json
from pathlib import Path

from reconciler.errors import Permanent
from reconciler.model.request import Approval, Selection
from reconciler.views.plan_document import PlanDocument, approval_of
from reconciler.workspace.workspace import Workspace


def save(document: PlanDocument, path: Path) -> None:
    path.write_text(json.dumps(document, indent=1) + "\n")


def is_meant_by(argument: str, workspace: Workspace) -> bool:
    """Whether an argument of `apply` names a file, and not a job."""
    looks_like_one = "=" not in argument and ("/" in argument or argument.endswith((".json", ".plan")))
    if looks_like_one or Path(argument).is_file():
        return not any(argument in (job.name, job.manifest) for job in workspace.connect().project.jobs)
    return False


def read(path: Path, project: str) -> tuple[Selection, Approval]:
    try:
        document = json.loads(path.read_bytes())
        if document["version"] != 1:
            raise Permanent(f"{path} is a plan of version {document['version']}.", "Upgrade reconciler here.")
        if document["project"] != project or "against" in document:
            raise Permanent(f"{path} is not a plan for the project {project} on its clusters.", "Make a new plan.")
        saved = document["selection"]
        names, labels, clusters = tuple(map(str, saved["names"])), dict(saved["labels"]), tuple(saved["clusters"])
        return Selection(names, labels, clusters, with_needs=bool(saved.get("with_needs"))), approval_of(document)
    except (ValueError, TypeError, KeyError, RecursionError):
        raise Permanent(f"{path} is not a saved plan.", "Make one with `reconciler plan --out FILE`.") from None
