"""Gets the planner what it cannot fetch for itself: past commits, the ledger's archive, and files."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from reconciler.engine.builds import builds_on
from reconciler.engine.guard import check_transport
from reconciler.engine.observe import Observation
from reconciler.engine.ports import SiteReader, Source
from reconciler.model.attempt import Member
from reconciler.model.ledger import Ledger
from reconciler.model.plan import Output, Plan
from reconciler.model.project import Project
from reconciler.model.request import Request
from reconciler.observation.evidence import Findings
from reconciler.planner import moves, outputs, publications
from reconciler.planner.admission import Surroundings
from reconciler.planner.plan import plan


def plan_cluster(
    source: Source, site: SiteReader, seen: Mapping[str, Observation], request: Request, secrets: Collection[str]
) -> Plan:
    answered = {name: observation.findings for name, observation in seen.items()}
    project, findings = source.project, answered[site.name]
    jobs = [job for job in project.jobs if job.cluster == site.name]
    check_transport(jobs, site, request)

    # Reading past commits is costly, and they matter only while some cluster is silent.
    is_any_silent = bool(jobs) and len(answered) < len(project.config.clusters)
    earlier = list(source.earlier(findings.ledger.commit)) if is_any_silent else []
    away = moves.away(project, site.name, answered, request, earlier)
    surroundings = Surroundings(secrets, away, seen[site.name].inputs, builds=builds_on(site, jobs, findings))

    planned = _plan_and_fetch(project, site, findings, request, surroundings)
    wanted = publications.wanted(planned, request)
    return replace(planned, publications=publications.due(wanted, seen[site.name].holdings))


def _plan_and_fetch(
    project: Project, site: SiteReader, findings: Findings, request: Request, surroundings: Surroundings
) -> Plan:
    """The archive, the nodes and the outputs are read only where a plan rests on them.

    What is found of one job can put those that it needs, or that need it, in doubt in turn. So this goes in rounds.
    """
    recalled, searched, looked_at = set[str](), set[str](), set[Member]()
    while True:
        planned = plan(project, site.name, findings, request, surroundings)
        if past := _past(site, findings, planned.unproven - recalled):
            recalled.update(planned.unproven)
            findings = replace(findings, ledger=findings.ledger.recall(past))
        elif past := _overwriters(site, findings, paths := _recalled_paths(planned) - searched):
            searched.update(paths)
            findings = replace(findings, ledger=findings.ledger.recall(past))
        elif planned.needs_capacity:
            surroundings = replace(surroundings, capacity=site.scheduler.capacity())
        elif gone := _gone(site, {key: each for key, each in planned.relies_on.items() if key not in looked_at}):
            recalled.update(planned.unproven)
            looked_at.update(planned.relies_on)
            surroundings = replace(surroundings, gone={**surroundings.gone, **gone})
        else:
            return planned


def _past(site: SiteReader, findings: Findings, jobs: Collection[str]) -> Ledger | None:
    """What the archive holds of these jobs, if anything."""
    if not (jobs and findings.ledger.archive):
        return None
    past = site.ledger.recall(findings.survey.layout, findings.ledger, jobs)
    return past if past.attempts else None


def _recalled_paths(planned: Plan) -> set[str]:
    """The shared outputs of the successes that stand again out of the archive."""
    recalled = planned.ledger.recalled
    standing = (each.attempt for each in planned.statuses if each.attempt) if recalled else ()
    return {path for each in standing if each.writes and each.ticket in recalled for path in each.writes.split("\n")}


def _overwriters(site: SiteReader, findings: Findings, paths: set[str]) -> Ledger | None:
    """The archived attempts of any job that had one of these output paths."""
    if not paths:
        return None
    past = site.ledger.recall(findings.survey.layout, findings.ledger, None)
    return past.only([each for each in past if not paths.isdisjoint(each.writes.split("\n"))])


def _gone(site: SiteReader, wanted: Mapping[Member, Sequence[Output]]) -> Mapping[Member, str]:
    if not (site.files and wanted):
        return {}
    return outputs.gone(wanted, site.files.entries({output.path for each in wanted.values() for output in each}))
