"""When each running member last gave output."""

from collections.abc import Sequence

from reconciler.cluster.activity import last_writes
from reconciler.commands.logs.paths import log_paths
from reconciler.model.attempt import Attempt, Member
from reconciler.model.layout import declared_path
from reconciler.model.plan import Plan, Status
from reconciler.workspace.workspace import Workspace


def last_outputs(workspace: Workspace, plan: Plan, statuses: Sequence[Status]) -> dict[Member, int]:
    """0 for one that has given none in this run. One whose logs cannot be seen is left out."""
    site = workspace.sites[plan.cluster]
    running = [
        (each, each.attempt, each.row) for each in statuses if each.state == "running" and each.attempt and each.row
    ]
    if not (running and site.files):
        return {}
    attempts = [attempt for _, attempt, _ in running]
    outs, errs = (log_paths(site, plan.survey, attempts, stderr) for stderr in (False, True))
    logs = [{out, err} - {"/dev/null"} for out, err in zip(outs, errs, strict=True)]
    watched = [_watched_file(status, attempt, plan) for status, attempt, _ in running]
    writes = last_writes(workspace.shell(plan.cluster), set().union(*logs, *watched))
    found = {}
    for (status, _, row), own, files in zip(running, logs, watched, strict=True):
        if there := {path: writes[path] for path in own | files if path in writes}:
            # Slurm makes a log as the job starts, which is no output.
            times = (write.time for path, write in there.items() if write.size or path in files)
            found[status.member] = max((time for time in times if time >= row.started), default=0)
    return found


def _watched_file(status: Status, attempt: Attempt, plan: Plan) -> set[str]:
    watchdog = status.job.handling.watchdog if status.job else None
    return {declared_path(watchdog.file, attempt, plan.survey.layout)} if watchdog and watchdog.file else set()
