"""Gets the planner what it cannot fetch for itself: past commits, the ledger's archive, and files."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from reconciler.engine.builds import builds_on
from reconciler.engine.ports import SiteReader, Source
from reconciler.errors import Refused
from reconciler.model.job import Job
from reconciler.model.ledger import Member
from reconciler.model.plan import Plan
from reconciler.model.project import Project
from reconciler.model.request import Request
from reconciler.observation.evidence import Findings
from reconciler.planner import inputs, moves, outputs, publications
from reconciler.planner.admission import Surroundings
from reconciler.planner.plan import plan


def plan_cluster(
    source: Source, site: SiteReader, answered: Mapping[str, Findings], request: Request, secrets: Collection[str]
) -> Plan:
    project, findings = source.project, answered[site.name]
    jobs = [job for job in project.jobs if job.cluster == site.name]
    if objections := [*site.scheduler.objections(jobs), *_needing_files(jobs, site, request)]:
        raise Refused("\n".join(objections[:20]), "Nothing was done.")

    # Reading past commits is costly, and they matter only while some cluster is silent.
    is_any_silent = bool(jobs) and len(answered) < len(project.config.clusters)
    earlier = list(source.earlier(findings.ledger.commit)) if is_any_silent else []
    paths = {path for job in jobs if job.inputs for path in inputs.paths_of(job, findings.survey.layout).values()}
    found = site.files.stamps(paths) if paths and site.files else {}
    surroundings = Surroundings(secrets, moves.away(project, site.name, answered, request, earlier), found)
    surroundings = replace(surroundings, builds=builds_on(site, jobs, findings))

    planned = _with_outputs(project, site, findings, request, surroundings)
    if not (site.publisher and (wanted := publications.wanted(planned, request))):
        return planned
    holdings = site.publisher.holdings(findings.survey.layout, [each.target for each in wanted])
    return replace(planned, publications=publications.due(wanted, holdings))


def _with_outputs(
    project: Project, site: SiteReader, findings: Findings, request: Request, surroundings: Surroundings
) -> Plan:
    # Outputs are looked at only once a plan relies on them. Making one again can call for those behind it in turn.
    seen = set[Member]()
    while True:
        planned, findings = _with_archive(project, site, findings, request, surroundings)
        if not (site.files and (wanted := {key: each for key, each in planned.relies_on.items() if key not in seen})):
            return planned
        entries = site.files.entries({output.path for each in wanted.values() for output in each})
        if not (gone := outputs.gone(wanted, entries)):
            return planned
        seen.update(wanted)
        surroundings = replace(surroundings, gone={**surroundings.gone, **gone})


def _needing_files(jobs: Sequence[Job], site: SiteReader, request: Request) -> Iterator[str]:
    if site.files:
        return
    keys = {(job.manifest, "`inputs`") for job in jobs if job.inputs}
    keys |= {(job.manifest, "`on_missing: remake`") for job in jobs if job.handling.on_missing == "remake"}
    keys |= {(job.manifest, "`publish`") for job in jobs if job.handling.publish}
    named = [f"{manifest}: {key}" for manifest, key in sorted(keys)]
    named += ["--remake"] * request.remake + ["--verify"] * request.verify
    for name in named:
        yield f"{name} needs the files of cluster {site.name}, which is reached by REST alone. Set `host` too."


def _with_archive(
    project: Project, site: SiteReader, findings: Findings, request: Request, surroundings: Surroundings
) -> tuple[Plan, Findings]:
    # The archive is read only for jobs that are about to run a version which it might show to have succeeded.
    # What it holds of one job can change the versions of those that need it, which may then be in doubt in turn.
    recalled = frozenset[str]()
    while True:
        planned = plan(project, site.name, findings, request, surroundings)
        doubtful = planned.unproven - recalled if findings.ledger.archive else ()
        past = site.ledger.recall(findings.survey.layout, findings.ledger, doubtful) if doubtful else None
        if not (past and past.attempts):
            return planned, findings
        findings, recalled = replace(findings, ledger=findings.ledger.recall(past)), recalled.union(doubtful)
