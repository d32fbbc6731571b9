"""Finds a job's attempts by its name, even once its manifest is gone, or while any manifest is broken."""

import re
from collections.abc import Collection

from reconciler.commands.job_history import JobHistory
from reconciler.commands.seeing import perhaps_unread, see
from reconciler.engine.preview import Preview
from reconciler.errors import Permanent
from reconciler.model.request import Request, matches
from reconciler.planner.selection import no_such_job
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


class Known:
    """Every member that is declared or on record, by one look. `archived` asks for even the oldest attempts."""

    def __init__(self, workspace: Workspace, archived: bool = False) -> None:
        self._workspace, self._seen = workspace, see(workspace, Request())
        self.failures = self._seen.failures
        self._read(archived)

    def recall(self) -> None:
        """Adds what is in the archive."""
        if not self._has_archive:
            self._read(archived=True)

    def matching(self, name: str) -> list[JobHistory]:
        """A glob or a manifest's name stands for removed jobs only if it matches no declared one."""
        exact = [each for (job, _), each in self.by_member.items() if job == name]
        if any(each.status for each in exact):
            return exact
        found = [each for (job, _), each in self.by_member.items() if matches(name, job, _manifest(each))]
        return [each for each in found if each.status] or exact or found

    def named(self, name: str, index: int | None) -> list[JobHistory]:
        """Each member that `name` stands for, of which there must be one. `train[3]` is an index."""
        if spelled := re.fullmatch(r"(.+)\[([0-9]{1,7})\]", name):
            name, index = spelled[1], int(spelled[2])
        if not (found := self.matching(name)):
            self.recall()
            found = self.matching(name)
        if not found:
            self.raise_failure()
            raise perhaps_unread(self._workspace, no_such_job(name, [job for job, _ in self.by_member]))
        if index is None:
            return found
        if not (picked := [history for history in found if history.member[1] == index]):
            raise Permanent(f"{name} has no index {index}.", _indices(found) or "It is not an array.")
        return picked

    def raise_failure(self) -> None:
        """What was not found may be on a cluster that could not be read."""
        for failure in self.failures.values():
            raise failure

    def _read(self, archived: bool) -> None:
        self._has_archive = archived
        self.everywhere = _all(self._workspace, self._seen, archived)
        self.by_member = {each.member: each for each in self.everywhere}
        """A job that has moved is found where it is declared, or else where it last ran."""


def histories(workspace: Workspace, name: str, index: int | None = None, archived: bool = False) -> list[JobHistory]:
    return Known(workspace, archived).named(name, index)


def history(workspace: Workspace, name: str, index: int | None = None, archived: bool = False) -> JobHistory:
    first, *others = found = histories(workspace, name, index, archived)
    if len(jobs := {each.member[0] for each in found}) > 1:
        raise Permanent(f"{name} stands for {len(jobs):,} jobs.", f"Name one of them, such as {first.member[0]}.")
    if others and (declared := [each for each in found if each.status]) and len(declared) == 1:
        return declared[0]
    if others:
        raise Permanent(f"{name} is an array.", f"{_indices(found)} Pick one with --index.")
    return first


def _all(workspace: Workspace, seen: Preview, archived: bool) -> list[JobHistory]:
    """Of a member that is on several clusters, the history that counts comes last."""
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
    return found


def _manifest(history: JobHistory) -> str:
    if history.status and history.status.job:
        return history.status.job.manifest
    return history.ledger.attempts[history.member][-1].manifest


def _indices(found: Collection[JobHistory]) -> str:
    indices = {index for each in found if (index := each.member[1]) is not None}
    return f"Its indices are {ranges.compress(indices)}." if indices else ""
