"""Puts on record work that began, or was finished, without us, so that no pass does it again."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from reconciler.errors import Permanent
from reconciler.model.attempt import Attempt, Member, member_name
from reconciler.model.job import Job
from reconciler.model.layout import project_of
from reconciler.model.ledger import Ledger
from reconciler.model.observation import Row
from reconciler.model.plan import Plan
from reconciler.model.project import Checkout
from reconciler.observation.evidence import Findings
from reconciler.planner.drafts import Drafts, specs_of
from reconciler.planner.remedies import Remedies
from reconciler.planner.upkeep import refresh
from reconciler.planner.versions import declared_versions
from reconciler.slurm import filenames, ranges
from reconciler.slurm.details import Details
from reconciler.slurm.states import is_alive

_DECLARED = ("version", "fingerprint", "revision", "spec", "files", "options", "declared", "policy", "commit", "clean")
_DECLARED_DATA = ("inputs", "point", "writes")


class Adoption:
    """`plan` is for all jobs, and was made from `findings`. Each method gives the attempts to record."""

    def __init__(self, plan: Plan, findings: Findings, checkout: Checkout, token: str) -> None:
        self._plan, self._findings, self._token = plan, findings, token
        self._jobs = {each.job.name: each.job for each in plan.statuses if each.job}
        # Not the plan's ledger, which has closed attempts for actions that will not be taken.
        self._ledger = refresh(findings.ledger, self._jobs)
        self._drafts = Drafts(findings.survey, checkout, self._ledger, Remedies())

    def ledger_with(self, adopted: Sequence[Attempt]) -> Ledger:
        """A submission that Slurm turned down is given up, or the next pass would try it again."""
        unsent = (each for new in adopted for each in self._ledger.attempts.get(new.member, ()) if each.is_draft)
        ledger = self._ledger.put([*(each._replace(stop="void") for each in unsent), *adopted])
        return replace(ledger, specs={**ledger.specs, **specs_of(self._jobs[each.job] for each in adopted)})

    def of_job(self, job: Job, slurm_id: str, slot: int | None, details: Mapping[int | None, Details]) -> list[Attempt]:
        """A declared index that Slurm no longer shows is adopted too: it may have finished, and must not rerun."""
        rows = self._rows(job, slurm_id, slot, details)
        tasks = [slot] if job.indices and slot is not None else job.tasks
        # A rerun by hand may be of just some indices. What we know of the others stands.
        settled = {each.member for each in self._plan.statuses if each.state == "succeeded"} | self._plan.live.keys()
        shown = {row.slot for row in rows}
        members = [(job.name, task) for task in tasks]
        versions = declared_versions(self._plan, set(members))
        earlier = self._adopted_before(job, rows, versions)
        adopted, first = [], rows[0]
        for member in members:
            if before := earlier.get(member):
                draft = self._draft(member, versions[member], "adopted", but=before)
                adopted.append(
                    before._replace(**{name: getattr(draft, name) for name in (*_DECLARED, *_DECLARED_DATA)})
                )
                continue
            if job.indices and member[1] not in shown and member in settled:
                continue
            draft = self._draft(member, versions[member], "adopted")
            attempt = draft._replace(
                slot=member[1] if job.indices else slot,
                adopted=first.name,
                slurm_id=slurm_id,
                peer=first.peer,
                workdir=draft.workdir if project_of(first.workdir) else first.workdir,
            )
            adopted.append(_with_logs(attempt, details, self._findings.survey.user))
        return adopted

    def of_finished(self, members: Collection[Member], workdir: str) -> list[Attempt]:
        """Members whose declared version has succeeded already are left as they are."""
        versions, survey = declared_versions(self._plan, set(members)), self._findings.survey
        done = {
            each.member
            for each in self._plan.statuses
            if each.state == "succeeded" and each.attempt and each.attempt.version == versions.get(each.member)
        }
        adopted = []
        for position, member in enumerate(member for member in members if member not in done):
            if self._jobs[member[0]].handling.service:
                raise Permanent(f"{member[0]} is a service, which never finishes.", "Adopt it by its Slurm id.")
            attempt = self._draft(member, versions[member], "adopted as succeeded")
            adopted.append(
                attempt._replace(
                    token=f"{int(self._token, 16) ^ position:016x}",
                    slot=member[1],
                    adopted=attempt.manifest,
                    workdir=survey.layout.absolute(workdir) if workdir else attempt.workdir,
                    outcome="succeeded",
                    ended=survey.now,
                )
            )
        return adopted

    def _draft(self, member: Member, version: str, why: str, but: Attempt | None = None) -> Attempt:
        live = [row for attempt, row in self._plan.live.get(member, ()) if not but or attempt.ticket != but.ticket]
        if live:
            raise Permanent(
                f"{member_name(member)} has a live attempt already, Slurm job {live[0].slurm_ref}.",
                f"If that one is not wanted, end it first with `reconciler cancel {member[0]}`.",
            )
        if any(each.is_draft and not each.setback for each in self._ledger.attempts.get(member, ())):
            raise Permanent(
                f"A submission of {member_name(member)} is on its way to Slurm.",
                f"If it is not wanted, withdraw it with `reconciler cancel {member[0]}`.",
            )
        job, history = self._jobs[member[0]], self._plan.ledger.attempts.get(member, ())
        return self._drafts.of(job, member[1], version, history, why)._replace(token=self._token)

    def _rows(self, job: Job, slurm_id: str, slot: int | None, details: Mapping[int | None, Details]) -> list[Row]:
        survey, ref = self._findings.survey, slurm_id if slot is None else f"{slurm_id}_{slot}"
        rows = [row for row in survey.rows if row.slurm_id == slurm_id and slot in (None, row.slot)]
        if owner := next((each.user for each in details.values() if each.user != survey.user), ""):
            raise Permanent(f"Job {ref} belongs to {owner}, and you are {survey.user}.", "Only your own are adopted.")
        if not rows:
            raise Permanent(
                f"Slurm knows no job {ref} of {survey.user}'s.",
                f"`squeue --me` lists them. If it is done, `reconciler adopt {job.name} --succeeded` records that.",
            )
        project, ours = project_of(rows[0].workdir), survey.layout.token_pattern().search(rows[0].workdir)
        # One of a ledger that was given up is nobody's any more.
        if project and not (ours and all(each.token != ours[1] for each in self._ledger)):
            raise Permanent(f"Job {ref} is managed already: the project {project} submitted it.")
        if not rows[0].name:
            raise Permanent(f"Job {ref} has no name to know it by.", f"Run `scontrol update JobId={ref} Name=NAME`.")
        if job.indices and rows[0].slot is None:
            raise Permanent(f"{job.name} is an array, and job {ref} is not.", "Take `array` out of the manifest.")
        if not job.indices and rows[0].slot != slot:
            fix = f"Add `array` to the manifest, or name one task, such as {rows[0].slurm_ref}."
            raise Permanent(f"Job {ref} is an array, and {job.name} is not.", fix)
        if job.indices and (extra := {row.slot for row in rows if row.slot is not None} - set(job.indices)):
            cause = f"Job {ref} has indices that {job.name} does not declare: {ranges.compress(extra)}."
            raise Permanent(cause, "Add them to its `array`.")
        return rows

    def _adopted_before(self, job: Job, rows: Sequence[Row], versions: Mapping[Member, str]) -> dict[Member, Attempt]:
        """Adopting a live job again tells us that it is the same work still, though its manifest was edited."""
        refs = {row.slurm_ref for row in rows}
        owners = [each for each in self._ledger if each.slurm_ref in refs and each.ticket in self._findings.rows]
        if not owners:
            return {}
        edited = all(each.job == job.name and each.version != versions.get(each.member) for each in owners)
        if not edited or any(each.stop for each in owners) or not any(map(is_alive, rows)):
            raise Permanent(f"Job {owners[0].slurm_id} is managed already, as {owners[0].job}.")
        return {each.member: each for each in self._ledger if each.token == owners[0].token}


def _with_logs(attempt: Attempt, details: Mapping[int | None, Details], user: str) -> Attempt:
    """The logs are named outright where that can be done, since Slurm will forget what their names were made of."""
    own = details.get(attempt.slot)
    known = own or next(iter(details.values()), Details(user, "", "", None))

    def pattern(given: str) -> str:
        # For a job that names no log, squeue makes one up, which is wrong for an array's queued tasks.
        if re.fullmatch(rf"{re.escape(attempt.workdir)}/+slurm-[0-9_]+\.out", given):
            return ""
        return filenames.expand(given, attempt, user, own.start).replace("%", "%%") if own and own.start else given

    default = "slurm-%j.out" if attempt.slot is None else "slurm-%A_%a.out"
    return attempt._replace(stdout=pattern(known.stdout) or default, stderr=pattern(known.stderr))
