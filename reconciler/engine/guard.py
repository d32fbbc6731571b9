"""Refuses a pass: for what it selects, for what its transport cannot do, or by the guards, which it tells of git."""

from collections.abc import Iterator, Mapping, Sequence

from reconciler.engine.ports import SiteReader, Source
from reconciler.errors import Invalid, Refused
from reconciler.model.job import Job
from reconciler.model.plan import Plan
from reconciler.model.project import Project
from reconciler.model.request import Request
from reconciler.observation.evidence import Findings
from reconciler.planner import guards, selection
from reconciler.views.plan_document import approval_of, plan_document


def guard(source: Source, plans: Sequence[Plan], request: Request) -> None:
    """Raises the first refusal."""
    if source.project.faults:
        raise Invalid(source.project.faults)
    for refusal in refusals(source, source.project, plans, request):
        raise refusal
    if request.approval:
        document = plan_document(source.project, plans, request.selection)
        guards.check_approval(request.approval, approval_of(document).actions)


def refusals(source: Source, project: Project, plans: Sequence[Plan], request: Request) -> list[Refused]:
    """`project` is the source's, as it would be applied."""
    in_question = guards.applied_commits(project, plans, request) if project.checkout.commit else []
    ahead = [commit for commit in in_question if not source.descends_from(commit)]
    return guards.refusals(project, plans, request, ahead)


def check_selection(
    project: Project, plans: Sequence[Plan], answered: Mapping[str, Findings], request: Request
) -> None:
    if request.selection.names:
        known = {attempt.job: attempt.manifest for findings in answered.values() for attempt in findings.ledger}
        selection.check_names(request.selection, known | {job.name: job.manifest for job in project.jobs})
    if not request.on_record:
        selection.check_indices(request, plans)


def check_transport(jobs: Sequence[Job], site: SiteReader, request: Request) -> None:
    objections = site.scheduler.objections(jobs)
    if not site.files:
        alone = f"needs the files of cluster {site.name}, which is reached by REST alone. Set `host` too."
        objections += [f"{name} {alone}" for name in _needing_files(jobs, request)]
    if objections:
        raise Refused("\n".join(objections[:20]), "Nothing was done.")


def _needing_files(jobs: Sequence[Job], request: Request) -> Iterator[str]:
    keys = {(job.manifest, "`inputs`") for job in jobs if job.inputs}
    keys |= {(job.manifest, "`on_missing: remake`") for job in jobs if job.handling.on_missing == "remake"}
    keys |= {(job.manifest, "`publish`") for job in jobs if job.handling.publish}
    keys |= {(job.manifest, "`pack`") for job in jobs if job.handling.pack}
    yield from (f"{manifest}: {key}" for manifest, key in sorted(keys))
    yield from ["--remake"] * request.remake + ["--verify"] * request.verify
