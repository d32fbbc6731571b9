"""results: the metrics that jobs left, beside their points' keys. No fault of a job's file fails it."""

import hashlib
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from posixpath import normpath

from reconciler.cluster.metrics import read_metrics
from reconciler.commands import lookup
from reconciler.commands.seeing import see
from reconciler.errors import Invalid, Permanent, causes
from reconciler.model.attempt import Member
from reconciler.model.layout import output_path, work_folder
from reconciler.model.plan import Plan, Status
from reconciler.model.request import Request, Selection
from reconciler.views.faults import as_entries
from reconciler.views.results.document import JobResult, ResultsDocument, job_result, parse_metrics
from reconciler.views.results.table import in_order
from reconciler.workspace.workspace import Workspace


def results(workspace: Workspace, selection: Selection, sort: Sequence[str] = ()) -> ResultsDocument:
    seen = see(workspace, Request(selection))
    jobs = [result for plan in seen.plans for result in results_of(workspace, plan, selection)]
    faults = workspace.project.faults
    if faults and not jobs:
        raise Invalid(faults)
    if not (jobs or seen.failures):
        fix = "Have the job write a JSON file, and name that in its manifest: `metrics: metrics.json`."
        raise Permanent("None of these jobs has `metrics`.", fix)
    return ResultsDocument(
        version=1, jobs=in_order(jobs, sort), unreachable=causes(seen.failures), diagnostics=as_entries(faults)
    )


def results_of(workspace: Workspace, plan: Plan, selection: Selection) -> list[JobResult]:
    """Of the selected members that have `metrics`."""
    plan = replace(plan, statuses=list(map(_as_of_its_last_run, plan.statuses)))
    if not (statuses := [each for each in selection.of(plan) if each.job and each.job.handling.metrics]):
        return []
    lookup.need_shell(workspace, plan.cluster, "results")
    paths = {each.member: path for each in plan.statuses if (path := _path(each, plan))}
    writers, secrets = Counter(paths.values()), workspace.secrets().values()

    own = [each.member for each in statuses if each.member in paths and writers[paths[each.member]] == 1]
    contents = read_metrics(workspace.shell(plan.cluster), [paths[member] for member in own])
    found = dict(zip(own, contents, strict=True))
    read = (each for each in statuses if isinstance(found.get(each.member), bytes))
    changed = _times_of_change(workspace, plan, {paths[each.member] for each in read if _is_shared(each, paths)})

    def result(status: Status) -> JobResult:
        if not (status.job and status.member in paths):
            return job_result(status, {})
        content = found.get(status.member, "is written by other jobs too; put `%a` or a matrix key in its path")
        if isinstance(content, bytes):
            content = _not_its_own(status, plan, content, changed.get(paths[status.member])) or content
        metrics = parse_metrics(content, secrets) if isinstance(content, bytes) else content
        if isinstance(metrics, str):
            return job_result(status, {}, f"{status.job.handling.metrics} {metrics}")
        return job_result(status, metrics)

    return list(map(result, statuses))


def _is_shared(status: Status, paths: Mapping[Member, str]) -> bool:
    """Whether other versions of the job write to the same file."""
    attempt, path = status.attempt, paths[status.member]
    return bool(attempt and (attempt.workdir or not path.startswith(work_folder(attempt))))


def _times_of_change(workspace: Workspace, plan: Plan, paths: Collection[str]) -> dict[str, float]:
    files = workspace.sites[plan.cluster].files
    stamps = files.stamps(paths)() if files and paths else {}
    return {path: float(stamp.split()[1]) for path, stamp in stamps.items()}


def _not_its_own(status: Status, plan: Plan, content: bytes, changed: float | None) -> str:
    """Why these values cannot be the attempt's, as the end of a sentence. `changed` is known of a shared file."""
    job, attempt = status.job, status.attempt
    assert job and attempt
    if changed is None:  # A job that has succeeded may have reproduced a file that was committed.
        shipped = (file.sha256 for file in job.files.files if file.path == normpath(job.handling.metrics))
        is_copy = not attempt.has_succeeded and hashlib.sha256(content).hexdigest() in shipped
        return "is the same as the copy that `files` ships" if is_copy else ""
    history = [each for each in plan.ledger.attempts.get(status.member, ()) if each.workdir == attempt.workdir]
    began = min(each.created for each in (attempt, *history) if each.version == attempt.version)
    if changed < began and not attempt.adopted:
        return "is older than this run"
    others = (each for each in history if each.version != attempt.version and each.number > attempt.number)
    writer = max((each.number for each in others if each.runs and each.created <= changed), default=0)
    return f"was written by attempt {writer}, which is of another version" if writer else ""


def _as_of_its_last_run(status: Status) -> Status:
    """A job that recurs is queued for its next occurrence nearly all the time."""
    if not (status.ahead and (last := status.last_run)):
        return status
    return status._replace(state="succeeded" if last.has_succeeded else "failed", attempt=last, row=None)


def _path(status: Status, plan: Plan) -> str:
    """Empty until the work has begun: in a `workdir`, what lies there by then is another version's."""
    job, attempt = status.job, status.attempt
    if not (job and attempt and job.handling.metrics):
        return ""
    is_resumed = bool(attempt.spent or (status.row and status.row.restarts))
    if not (status.state == "running" or attempt.runs or attempt.has_succeeded or is_resumed):
        return ""
    written = job.handling.metrics
    path = plan.survey.layout.absolute(written) if written.startswith("~/") else written
    return output_path(work_folder(attempt), path, attempt.task)
