"""What `retry` and `cancel` mean for one member. An order takes the place of whatever a pass would have done."""

from reconciler.model.ledger import Retry
from reconciler.model.request import Request
from reconciler.planner.lifecycle import Case, Ruling


def obey(request: Request, case: Case, ruling: Ruling, pending: Retry) -> tuple[Ruling, Retry]:
    """Also gives the order that is pending afterwards: one that a limit, a refusal or a crash delays is not lost."""
    if request.order == "reconcile":
        if ruling.move or not pending:
            return ruling, pending
    elif request.states and ruling.state not in request.states:
        return untouched(ruling), pending
    elif request.order == "cancel":
        return _cancel(case, ruling), ""
    elif (ordered := _retry(request.order, case, ruling)).move or not pending:
        return ordered, request.order if ordered.move else ""
    ordered = _retry(pending, case, ruling)
    return ordered, pending if ordered.move else ""


def untouched(ruling: Ruling) -> Ruling:
    return Ruling(ruling.state, ruling.reason, settled_by=None if ruling.move else ruling.settled_by)


def _cancel(case: Case, ruling: Ruling) -> Ruling:
    state = "new" if ruling.move == "submit" else ruling.state  # Whatever its last attempt did, another is due.
    if state in ("new", "queued", "running", "retrying") and not case.job.handling.protect:
        return untouched(ruling)._replace(state=state, move="cancel", why="cancelled on request")
    return untouched(ruling)


def _retry(order: Retry, case: Case, ruling: Ruling) -> Ruling:
    attempt = untouched(ruling).settled_by or case.current
    if attempt is None or ruling.state == "new":
        return ruling
    outdated = attempt.version != case.version or attempt.files != case.job.files.digest
    anew = order == "retry-force" or (order == "retry-latest" and outdated)
    why = "the latest version was asked for" if outdated else "run again on request"
    if ruling.state in ("queued", "running"):
        ends = anew and not case.job.handling.protect
        return untouched(ruling)._replace(move="replace", why=why) if ends else untouched(ruling)
    if anew or (ruling.state != "succeeded" and attempt.version != case.version):
        return Ruling(ruling.state, ruling.reason, move="submit", why=why)
    if ruling.state == "succeeded":
        return untouched(ruling)
    why = "retried on request" + ", with its old files (--latest takes the new ones)" * outdated
    return Ruling(ruling.state, ruling.reason, move="resubmit", why=why, carry="copy")
