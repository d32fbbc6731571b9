"""Runs `doctor`'s checks in the order in which one depends on another, and goes on past every fault that it can."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from reconciler.cluster import trial
from reconciler.cluster.probe import Probe
from reconciler.commands import lookup
from reconciler.commands.controller.checks import of_team
from reconciler.commands.plan import plan
from reconciler.engine.observe import observe
from reconciler.errors import Invalid, ReconcilerError
from reconciler.model.observation import Survey
from reconciler.model.project import Project
from reconciler.model.request import Request, Selection
from reconciler.transport.settings import Connection
from reconciler.views import checks
from reconciler.views.checks import DoctorDocument, Finding
from reconciler.views.trial import trial_findings
from reconciler.workspace.workspace import Workspace

_FOR_TRIAL = ("account", "clusters", "constraint", "partition", "qos", "reservation")
"""The options that a trial job takes from the project's first job, as a site may insist on them."""


def examine(
    folder: Path, name: str, config_from: str, clusters: tuple[str, ...], trial_wait: float | None = None
) -> DoctorDocument:
    """With `trial_wait`, it also runs a job on each cluster, which may take so many seconds to start."""
    findings: list[tuple[str | None, Finding]] = []
    try:
        with Workspace(folder, name, config_from) as workspace:
            sites, project = workspace.sites, None
            try:
                project = workspace.connect().project
                findings += [(None, each) for each in _of_project(project)]
            except Invalid as error:
                findings.append((None, _fault("config", error)))
            for cluster in clusters or sites:
                if cluster in sites:
                    found = list(_of_cluster(workspace, project, cluster))
                    if trial_wait is not None:
                        found += _of_trial(workspace, project, cluster, found, trial_wait)
                    findings += [(cluster, each) for each in found]
                else:
                    fix = f"The project has {', '.join(sites)}."
                    findings.append((cluster, Finding("config", "fault", f"There is no cluster {cluster}.", fix)))
    except ReconcilerError as error:
        findings.append((None, _fault("config", error)))
    return checks.doctor_document(findings)


def _of_project(project: Project) -> Iterator[Finding]:
    yield checks.config(project)
    if missing := {name for job in project.jobs for name in job.handling.secrets if not os.environ.get(name)}:
        yield checks.secrets(sorted(missing))


def _of_cluster(workspace: Workspace, project: Project | None, cluster: str) -> Iterator[Finding]:
    site, connection = workspace.sites[cluster], workspace.shell(cluster).connection
    check = "connection"
    try:
        if connection.transport == "rest":
            site.scheduler.queue()
            yield Finding(check, "ok", f"{connection.url} accepts the token, and slurmctld answers")
        if lookup.has_shell(workspace, cluster):
            probe = Probe(workspace.shell(cluster))
            missing = probe.missing_commands()
            if connection.transport == "local":
                yield Finding(check, "ok", "on this machine")
            else:
                yield Finding(check, "ok", f"logged in on {' or '.join(connection.hosts)}")
                yield Finding("host key", "ok", "known")
            if missing:
                yield checks.commands(missing)
                return
            check, survey = "root", site.storage.survey()
            if not survey.visitor:
                yield checks.folder("root", probe.folder(survey.layout.root))
            if not survey.visitor and survey.layout.base != survey.layout.root:
                yield checks.folder("work_root", probe.folder(survey.layout.base))
            check = "slurm"
            yield from _of_slurm(probe, survey, project, cluster)
        else:
            yield from _of_slurmrestd(connection)
        check = "ledger"
        seen = observe(site, workspace.config, Request())
        stored = seen.stored
        yield Finding(check, "ok", f"readable, at version {stored.serial}" if stored.serial else "none yet")
        yield from of_team(workspace, cluster, seen.findings.survey)
        if project:
            check = "jobs"
            yield checks.jobs(plan(workspace, Request(Selection(clusters=(cluster,))), check=True))
    except ReconcilerError as error:
        yield _fault("host key" if error.cause.startswith("The host key") else check, error)


def _of_slurm(probe: Probe, survey: Survey, project: Project | None, cluster: str) -> Iterator[Finding]:
    settings = probe.settings()
    yield checks.version(settings.get("SLURM_VERSION", ""))
    yield checks.accounting(settings, trouble := probe.accounting_trouble())
    yield checks.preemption(settings, probe.partitions())
    members = sum(len(job.tasks) for job in project.jobs if job.cluster == cluster) if project else 0
    cap = project.config.limits.max_active if project else None
    yield checks.limits(settings, None if trouble else probe.limits(survey.user), members, cap)


def _of_trial(
    workspace: Workspace, project: Project | None, cluster: str, earlier: Sequence[Finding], wait: float
) -> list[Finding]:
    if not lookup.has_shell(workspace, cluster):
        return [Finding("trial", "unknown", "not run over REST; `host` would allow it")]
    if any(each.status == "fault" and each.check not in ("jobs", "ledger") for each in earlier):
        return [Finding("trial", "unknown", "not run, because of the faults above")]
    first = next((job.options for job in project.jobs if job.cluster == cluster), {}) if project else {}
    try:
        survey = workspace.sites[cluster].storage.survey()
        if survey.visitor:
            return [Finding("trial", "unknown", f"not run in {survey.user}'s folders; --project NAME has your own")]
        layout = survey.layout
        paths = list(dict.fromkeys([layout.root, layout.base]))
        options = {name: value for name, value in first.items() if name in _FOR_TRIAL}
        return list(trial_findings(trial.run(workspace.shell(cluster), paths, options, wait), layout))
    except ReconcilerError as error:
        return [_fault("trial", error)]


def _of_slurmrestd(connection: Connection) -> Iterator[Finding]:
    from reconciler.cluster.slurmrestd import Slurmrestd
    from reconciler.transport.http import Http

    with closing(Http(connection.url, connection.ca_file)) as http:
        server = Slurmrestd(http, connection, os.environ.get(connection.token_env, ""))
        yield checks.version("{}.{:02}, API {}".format(*server.dialect.release, server.dialect))
        try:
            server.read("clusters", bool, service="slurmdb")
        except ReconcilerError as error:
            fix = "A job is `unknown` unless a pass sees it end, so set `host`, or leave `reconcile --watch` running."
            yield Finding("accounting", "warning", error.cause, fix)
        else:
            yield Finding("accounting", "ok", "slurmdbd answers")
    for unseen in ("root", "preemption", "limits"):
        yield Finding(unseen, "unknown", "not checked over REST; `host` would allow it")


def _fault(check: str, error: ReconcilerError) -> Finding:
    if check == "slurm" and error.exit_code != ReconcilerError.exit_code:
        return Finding(check, "fault", error.cause, "Try `sinfo` on the login node. If that fails too, tell the site.")
    return Finding(check, "fault", error.cause, error.fix or "Correct that, and run `reconciler doctor` again.")
