"""What `retry` and `cancel` mean for one member. An order takes the place of whatever a pass would have done."""

from reconciler.model.plan import Request
from reconciler.planner.lifecycle import Case, Ruling


def obey(request: Request, case: Case, ruling: Ruling) -> Ruling:
    untouched = Ruling(ruling.state, ruling.reason, settled_by=None if ruling.move else ruling.settled_by)
    if request.states and ruling.state not in request.states:
        return untouched
    if request.order == "cancel":
        unfinished = ruling.state in ("new", "queued", "running", "retrying")
        if unfinished and not case.job.handling.protect:
            return untouched._replace(move="cancel", why="cancelled on request")
        return untouched

    attempt = untouched.settled_by or case.current
    if attempt is None or ruling.state == "new":
        return ruling
    outdated = attempt.version != case.version or attempt.files != case.job.files.digest
    latest = request.order == "retry-latest" and outdated
    if ruling.state in ("queued", "running"):
        if latest and not case.job.handling.protect:
            return untouched._replace(move="replace", why="the latest version was asked for")
        return untouched
    if latest or (ruling.state != "succeeded" and attempt.version != case.version):
        return Ruling(ruling.state, ruling.reason, move="submit", why="the latest version was asked for")
    if ruling.state == "succeeded":
        return untouched
    return Ruling(ruling.state, ruling.reason, move="resubmit", why="retried on request", carry="copy")
