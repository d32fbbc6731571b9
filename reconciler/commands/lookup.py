"""Finds a job's attempts by its name, even once its manifest is gone, or while any manifest is broken."""

import re
from collections.abc import Collection

from reconciler.commands.job_history import JobHistory
from reconciler.commands.seeing import not_found, see
from reconciler.engine.passes import Preview
from reconciler.errors import Permanent
from reconciler.model.ledger import Member
from reconciler.model.request import Request, matches
from reconciler.slurm import ranges
from reconciler.workspace.workspace import Workspace


def has_shell(workspace: Workspace, cluster: str) -> bool:
    connection = workspace.shell(cluster).connection
    return connection.transport != "rest" or bool(connection.hosts)


def need_shell(workspace: Workspace, cluster: str, command: str) -> None:
    if not has_shell(workspace, cluster):
        raise Permanent(
            f"`{command}` needs a login on cluster {cluster}, and REST gives no access to files or nodes.",
            "Set `host` beside `url` in reconciler.yaml, or RECONCILER_SSH_HOST.",
        )


def histories(workspace: Workspace, name: str, index: int | None = None, archived: bool = False) -> list[JobHistory]:
    """Of each member that `name` stands for; `train[3]` is an index. `archived` asks for even the oldest attempts."""
    if spelled := re.fullmatch(r"(.+)\[([0-9]{1,7})\]", name):
        name, index = spelled[1], int(spelled[2])
    seen = see(workspace, Request())
    known = _all(workspace, seen, archived)
    if not (found := _named(name, known)) and not archived:
        found = _named(name, known := _all(workspace, seen, archived=True))
    if not found:
        for failure in seen.failures.values():
            raise failure
        raise not_found(workspace, name, [job for job, _ in known])
    if index is None:
        return found
    if not (picked := [history for history in found if history.member[1] == index]):
        raise Permanent(f"{name} has no index {index}.", _indices(found) or "It is not an array.")
    return picked


def history(workspace: Workspace, name: str, index: int | None = None, archived: bool = False) -> JobHistory:
    first, *others = found = histories(workspace, name, index, archived)
    if len(jobs := {each.member[0] for each in found}) > 1:
        raise Permanent(f"{name} stands for {len(jobs):,} jobs.", f"Name one of them, such as {first.member[0]}.")
    if others and (declared := [each for each in found if each.status]) and len(declared) == 1:
        return declared[0]
    if others:
        raise Permanent(f"{name} is an array.", f"{_indices(found)} Pick one with --index.")
    return first


def _all(workspace: Workspace, seen: Preview, archived: bool) -> dict[Member, JobHistory]:
    """A job that has moved is found where it is declared, or else where it last ran."""
    plans, found = {plan.cluster: plan for plan in seen.plans}, []
    for cluster, observation in seen.observations.items():
        findings, plan = observation.findings, plans.get(cluster)
        ledger = plan.ledger if plan else findings.ledger
        if archived and ledger.archive:
            ledger = ledger.recall(workspace.sites[cluster].ledger.recall(findings.survey.layout, ledger, None))
        statuses = {each.member: each for each in plan.statuses if each.job or each.unread} if plan else {}
        unready = (each for each in (plan.environments if plan else ()) if each.state in ("building", "failed"))
        logs = {job: each.log for each in unready for job in each.jobs}
        for member in {**statuses, **ledger.attempts}:
            status = statuses.get(member)
            log = logs.get(member[0], "") if status and status.state in ("waiting", "blocked") else ""
            found.append(JobHistory(member, cluster, findings.survey, ledger, findings.rows, status, log))
    if len(seen.observations) > 1:
        found.sort(key=lambda each: (bool(each.status), max((a.created for a in each.attempts), default=0)))
    return {each.member: each for each in found}


def _named(name: str, known: dict[Member, JobHistory]) -> list[JobHistory]:
    """A glob or a manifest's name stands for removed jobs only if it matches no declared one."""
    exact = [each for (job, _), each in known.items() if job == name]
    if any(each.status for each in exact):
        return exact
    found = [each for (job, _), each in known.items() if matches(name, job, _manifest(each))]
    return [each for each in found if each.status] or exact or found


def _manifest(history: JobHistory) -> str:
    if history.status and history.status.job:
        return history.status.job.manifest
    return history.ledger.attempts[history.member][-1].manifest


def _indices(found: Collection[JobHistory]) -> str:
    indices = {index for each in found if (index := each.member[1]) is not None}
    return f"Its indices are {ranges.compress(indices)}." if indices else ""
