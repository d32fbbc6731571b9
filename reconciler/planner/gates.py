"""What can hold back a submission that the life cycle calls for. A held job spends nothing, and is asked again."""

from collections.abc import Collection, Iterable, Mapping
from typing import Literal, NamedTuple

from reconciler.model.project import Limits
from reconciler.planner.history import History
from reconciler.planner.lifecycle import Case, Ruling
from reconciler.planner.needs import Upstream
from reconciler.slurm.states import NEVER_SATISFIED


class Hold(NamedTuple):
    state: Literal["waiting", "blocked"]
    reason: str
    stuck: bool = False


class Gates:
    def __init__(
        self, limits: Limits, secrets: Collection[str], away: Mapping[str, str], histories: Iterable[History]
    ) -> None:
        self._limit, self._secrets, self._away = limits.max_active, secrets, away
        # Dependents of a failed job hold no place, or they could keep out the very retry that they wait for.
        self._active = sum(any(row.reason != NEVER_SATISFIED for _, row in history.live) for history in histories)

    def admit(self, case: Case, ruling: Ruling, upstream: Upstream) -> Hold | None:
        """Takes a place under `max_active` for the submission, or says why it cannot be made."""
        job = case.job
        if upstream.bad:
            return Hold("blocked", f"it needs {upstream.bad}, which ended badly")
        if missing := [name for name in job.handling.secrets if name not in self._secrets]:
            return Hold("waiting", f"the secret {missing[0]} is not set in the reconciler's environment", stuck=True)
        if cluster := self._away.get(job.name) or self._away.get(job.manifest):
            return Hold("waiting", f"it may still be alive on {cluster}")
        if upstream.later:
            return Hold("waiting", f"it needs {upstream.later}, which is not in the queue", stuck=True)
        if ruling.move not in ("replace", "requeue"):
            if self._limit is not None and self._active >= self._limit:
                return Hold("waiting", f"limits.max_active is {self._limit}")
            self._active += 1
        return None
