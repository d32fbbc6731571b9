"""results: the metrics that jobs left, beside their points' keys. No fault of a job's file fails it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from reconciler.cluster.metrics import read_metrics
from reconciler.commands import lookup
from reconciler.commands.plan import look
from reconciler.errors import Permanent, causes
from reconciler.model.layout import output_path, work_folder
from reconciler.model.ledger import Member
from reconciler.model.plan import Plan, Status
from reconciler.model.request import Request, Selection
from reconciler.views.results.document import JobResult, ResultsDocument, job_result, parse_metrics
from reconciler.views.results.table import in_order
from reconciler.workspace.workspace import Workspace


def results(workspace: Workspace, selection: Selection, sort: Sequence[str] = ()) -> ResultsDocument:
    seen = look(workspace, Request(selection))
    jobs = [result for plan in seen.plans for result in results_of(workspace, plan, selection)]
    if not (jobs or seen.failures):
        fix = "Have the job write a JSON file, and name that in its manifest: `metrics: metrics.json`."
        raise Permanent("None of these jobs has `metrics`.", fix)
    return ResultsDocument(version=1, jobs=in_order(jobs, sort), unreachable=causes(seen.failures))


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
    found: dict[Member, dict[str, object] | str] = {
        member: parse_metrics(content, secrets) if isinstance(content, bytes) else content
        for member, content in zip(own, contents, strict=True)
    }

    def result(status: Status) -> JobResult:
        if not (status.job and status.member in paths):
            return job_result(status, {})
        metrics = found.get(status.member, "is written by other jobs too; put `%a` or a matrix key in its path")
        if isinstance(metrics, str):
            return job_result(status, {}, f"{status.job.handling.metrics} {metrics}")
        return job_result(status, metrics)

    return list(map(result, statuses))


def _as_of_its_last_run(status: Status) -> Status:
    """A job that recurs is queued for its next slot nearly all the time."""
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
