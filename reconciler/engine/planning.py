"""Gets the planner what it cannot fetch for itself: the project's past commits, and the ledger's archive."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from reconciler.engine.builds import builds_on
from reconciler.engine.ports import SiteReader, Source
from reconciler.errors import Refused
from reconciler.model.plan import Plan
from reconciler.model.request import Request
from reconciler.observation.evidence import Findings
from reconciler.planner import moves
from reconciler.planner.admission import Surroundings
from reconciler.planner.plan import plan


def plan_cluster(
    source: Source, site: SiteReader, answered: Mapping[str, Findings], request: Request, secrets: Collection[str]
) -> Plan:
    project, findings = source.project, answered[site.name]
    jobs = [job for job in project.jobs if job.cluster == site.name]
    if objections := site.scheduler.objections(jobs):
        raise Refused("\n".join(objections[:20]), "Nothing was done.")

    # Reading past commits is costly, and they matter only while some cluster is silent.
    is_any_silent = bool(jobs) and len(answered) < len(project.config.clusters)
    earlier = list(source.earlier(findings.ledger.commit)) if is_any_silent else []
    surroundings = Surroundings(secrets, moves.away(project, site.name, answered, request, earlier))
    surroundings = replace(surroundings, builds=builds_on(site, jobs, findings))

    # The archive is read only for jobs that are about to run a version which it might show to have succeeded.
    # What it holds of one job can change the versions of those that need it, which may then be in doubt in turn.
    recalled = frozenset[str]()
    while True:
        planned = plan(project, site.name, findings, request, surroundings)
        doubtful = planned.unproven - recalled if findings.ledger.archive else ()
        past = site.ledger.recall(findings.survey.layout, findings.ledger, doubtful) if doubtful else None
        if not (past and past.attempts):
            return planned
        findings, recalled = replace(findings, ledger=findings.ledger.recall(past)), recalled.union(doubtful)
