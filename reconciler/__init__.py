"""GitOps for Slurm. The names in `__all__` and `sandbox.Sandbox` are the Python API; the rest is internal."""

from typing import TYPE_CHECKING

from reconciler.errors import Invalid, Permanent, ReconcilerError, Refused, Temporary

if TYPE_CHECKING:
    from reconciler.api import Project, load, plan, reconcile, results, status
    from reconciler.views.plan_document import PlanDocument
    from reconciler.views.results.document import ResultsDocument
    from reconciler.views.status_document import StatusDocument

__all__ = [
    "Invalid",
    "Permanent",
    "PlanDocument",
    "Project",
    "ReconcilerError",
    "Refused",
    "ResultsDocument",
    "StatusDocument",
    "Temporary",
    "load",
    "plan",
    "reconcile",
    "results",
    "status",
]


def __getattr__(name: str) -> object:
    """The API is imported on first use, so that the command line pays only for what it needs."""
    if name not in __all__:
        raise AttributeError(f"module 'reconciler' has no attribute {name!r}")
    from reconciler import api

    return getattr(api, name)
