"""When the marks that points leave of their success may go.

A job looks for the marks of those that it needs which were unsettled when it was submitted. See `check_needs`.
"""

from reconciler.model.attempt import Attempt
from reconciler.model.ledger import Ledger


def newly_spare(before: Ledger, after: Ledger) -> list[Attempt]:
    """The attempts whose marks one write of the ledger has made useless."""
    if before is after or are_awaited(after):
        return []
    done = set() if are_awaited(before) else {each.ticket for each in before if each.has_succeeded}
    return [each for each in after if has_mark(each) and each.ticket not in done]


def are_awaited(ledger: Ledger) -> bool:
    """Whether a job that needs others may yet start. Someone may requeue one that failed."""
    needing = {key for key, spec in ledger.specs.items() if spec.get("needs")}
    return any(
        each.spec in needing and (each.is_open or (each is history[-1] and not (each.has_succeeded or each.stop)))
        for history in (ledger.attempts.values() if needing else ())
        for each in history
    )


def has_mark(attempt: Attempt) -> bool:
    return attempt.has_succeeded and (attempt.task is not None or attempt.job != attempt.manifest)
