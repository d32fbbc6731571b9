"""Sees to it that the environments which a plan needs are whole, or on their way. It never waits for a build."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from reconciler.engine.ports import Secrets, Site, SiteReader, Source
from reconciler.errors import Refused
from reconciler.model.job import Job
from reconciler.model.packages import LOOK_AGAIN, Build, digest_of, for_installers
from reconciler.model.plan import Plan
from reconciler.model.submission import Bundle
from reconciler.observation.evidence import Findings
from reconciler.planner.environments import in_question
from reconciler.script import packages as programs


def builds_on(site: SiteReader, jobs: Sequence[Job], findings: Findings) -> dict[str, Build]:
    """It costs a project without `packages` no round trip."""
    if site.builder:
        names = in_question(jobs, findings.ledger)
        return site.builder.builds(findings.survey.layout, names) if names else {}
    if job := next((job for job in jobs if job.packages), None):
        raise Refused(
            f"{job.manifest}: `packages` needs a login on cluster {site.name}, which is reached by REST alone.",
            "Set `host` beside `url` in reconciler.yaml. Nothing was done.",
        )
    return {}


def start_builds(site: Site, source: Source, plan: Plan, secrets: Secrets) -> set[str]:
    """Gives the names of the environments that are not ready. The plan is on record by now, so `gc` spares them."""
    submitted = {each.draft.packages for each in plan.submissions}
    wanted = [each for each in plan.environments if each.state == "to build" or each.name in submitted]
    if not (wanted and site.builder):
        return set()
    layout, jobs = plan.survey.layout, {job.name: job for job in source.project.jobs}

    # Sources go even to an environment that is ready: a job that keeps it may need it built again, after an edit.
    texts = {programs.path(program, layout): programs.text(program) for program in ("build", "activate")}
    for environment in wanted:
        packages = jobs[environment.built_for].packages
        if packages and packages.digest == digest_of(environment.name):
            folder = layout.sources_folder(packages.digest)
            texts |= {f"{folder}/{path}": content for path, content in packages.sources.items()}
    site.storage.ship(layout, [Bundle(texts=texts)], source.read)

    unready = set()
    for environment in wanted:
        job = jobs[environment.built_for]
        handed = {name: secrets[name] for name in job.handling.secrets if name in secrets}
        variables = for_installers({**job.work.env, **handed}, job.packages)
        if site.builder.start(layout, environment, variables).state != "ready":
            unready.add(environment.name)
    return unready


def with_builds(plan: Plan, unready: Collection[str]) -> Plan:
    """The plan as it turned out: an environment that looked ready may have been found half purged."""
    if not unready:
        return plan
    environments = [each._replace(state="to build") if each.name in unready else each for each in plan.environments]
    return replace(plan, environments=environments, look_again=LOOK_AGAIN)
