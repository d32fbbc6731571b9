"""What goes on record about a member's next attempt, and how that differs from the last."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from operator import attrgetter

from reconciler.model.actions import Change
from reconciler.model.attempt import Attempt, ticket_text
from reconciler.model.job import Job
from reconciler.model.layout import home_of, plain, shared_paths
from reconciler.model.ledger import Ledger
from reconciler.model.observation import Survey
from reconciler.model.packages import digest_of
from reconciler.model.project import Checkout
from reconciler.planner import environments, growth, packs, reasons, resources, retries, starts
from reconciler.planner.decisions import Decision
from reconciler.planner.edits import cells_of
from reconciler.planner.remedies import Remedies
from reconciler.slurm.states import is_held


class Drafts:
    """A draft has no token yet: those are drawn when the plan is carried out."""

    def __init__(self, survey: Survey, checkout: Checkout, ledger: Ledger, remedies: Remedies) -> None:
        self._survey, self._checkout, self._ledger, self._remedies = survey, checkout, ledger, remedies
        self._sizes = packs.Sizes(remedies.site)

    def following(self, decision: Decision) -> Attempt:
        """The attempt that the decision calls for, which an earlier pass may have put on record."""
        situation = decision.situation
        job, history = situation.job, situation.history
        draft = self.of(job, situation.member[1], situation.version, history.attempts, reasons.why(decision))
        if decision.cause.needed or decision.root_cause or decision.order == "retry-force":
            forced = decision.order == "retry-force"
            draft = draft._replace(needed=decision.cause.needed, cause=decision.root_cause, forced=forced)
        if history.current:
            draft = self._after(history.current, draft, decision)
        draft = starts.with_folders(draft, history, decision.start)
        if not (history.successor and history.successor.setback == "refused"):  # Perhaps for want of nodes.
            draft = self.placed(draft)
        if history.current and situation.row and is_held(situation.row) and "hold" not in history.current.options:
            draft = draft._replace(held=True)  # By hand. A hold of the manifest's is the manifest's to lift.
        draft = self._sizes.fitted(draft, job)
        return history.successor if history.successor and _will_do(history.successor, draft, job) else draft

    def placed(self, attempt: Attempt) -> Attempt:
        """With the nodes that it is to avoid now."""
        avoids = self._remedies.avoids(attempt)
        return attempt if avoids == attempt.avoids else attempt._replace(avoids=avoids)

    def of(self, job: Job, task: int | None, version: str, earlier: tuple[Attempt, ...], why: str) -> Attempt:
        """An attempt of just what the manifest declares."""
        layout = self._survey.layout
        draft = Attempt(
            job=job.name,
            task=task,
            token="",
            number=max((each.number for each in earlier if each.slurm_id or not each.is_void), default=0) + 1,
            manifest=job.manifest,
            version=version,
            fingerprint=job.fingerprint,
            revision=job.work.revision,
            spec=_spec_key(tuple(job.fields.items())),
            files=job.files.digest,
            packages=environments.declared_by(job),
            options=resources.in_force(job),
            commit=self._checkout.commit,
            clean=self._checkout.clean,
            created=self._survey.now,
            why=why,
            scheduled=job.scheduled,
            base=layout.base,
            home=self._home(job, earlier),
            workdir=layout.absolute(job.work.workdir) if job.work.workdir else "",
            protect=job.handling.protect,
            pack=str(job.handling.pack or ""),
            max_parallel=job.handling.max_parallel,
            inputs=job.stamps,
            point=job.former_point,
            checked=job.handling.checked,
            unrecorded=self._survey.fileless and any(need.allow_failed for need in job.needs),
        )
        if job.reads:
            draft = draft._replace(cells=cells_of(job))
        if writes := shared_paths(job.work.outputs.values(), draft.workdir, task):
            draft = draft._replace(writes="\n".join(writes))
        return resources.given_to(draft, job) if job.policy else draft

    def changes(self, before: Attempt | None, after: Attempt, job: Job) -> tuple[Change, ...]:
        if before is None:
            return ()
        changes = resources.differences(before.options, resources.as_told(after))
        if before.files != after.files:
            what = "files" if digest_of(before.packages) == digest_of(after.packages) else "files and packages"
            changes = (Change(f"content of {what}", before.files[:8] or None, after.files[:8] or None), *changes)
        if before.fingerprint != after.fingerprint and before.spec in self._ledger.specs:
            changes = (*resources.differences(self._ledger.specs[before.spec], job.fields), *changes)
        return changes

    def _after(self, last: Attempt, draft: Attempt, decision: Decision) -> Attempt:
        """With what it takes over from the last attempt. Growth lasts until the work is edited."""
        situation, carry = decision.situation, decision.rule.carry
        if carry != "nothing":
            draft = _with_work_of(last, draft, situation.job)._replace(failed_on=self._remedies.failed_on(last))
        if carry == "work and retries":
            counted = last._replace(outcome="") if decision.facts.outgrown else last  # Growth brings its own retries.
            draft = draft._replace(spent=dict(retries.spent(counted)), streak=retries.streak(counted))
        if situation.job.handling.grow and last.spec == draft.spec:
            kept = growth.kept(last, situation.job, draft.options)
            draft = resources.grown_to(draft, {**kept, **situation.growth.more})
        return draft

    def _home(self, job: Job, earlier: tuple[Attempt, ...]) -> str:
        """A state folder that is in use stays where it is. A new revision has a new one, in the plain spelling.

        A renamed job keeps its home, and a new one under its old name must not find its checkpoints there.
        """
        name, revision = job.name, job.work.revision
        if same := next((each for each in reversed(earlier) if each.revision == revision), None):
            return same.home
        if (name, revision) in self._homes_by_revision:  # Of another index of the array.
            return self._homes_by_revision[name, revision]
        if earlier or name in self._homes:
            return plain(earlier[-1].home if earlier else self._homes[name])
        while (home := home_of(name)) in self._taken:
            name += "~"
        return home

    @cached_property
    def _homes(self) -> dict[str, str]:
        return self._ledger.homes()

    @cached_property
    def _homes_by_revision(self) -> dict[tuple[str, str], str]:
        return {(each.job, each.revision): each.home for each in self._ledger}

    @cached_property
    def _taken(self) -> set[str]:
        return set(map(plain, self._homes.values()))


def specs_of(jobs: Iterable[Job]) -> dict[str, Mapping[str, str]]:
    """What the ledger must hold for attempts of these jobs."""
    # A manifest's points share its fields.
    unlike = {(job.manifest, job.cluster, job.packages and job.packages.digest): job for job in jobs}.values()
    versions = {job.packages.digest: job.packages.versions for job in unlike if job.packages}
    return {_spec_key(tuple(job.fields.items())): job.fields for job in unlike} | versions


@lru_cache(maxsize=64)
def _spec_key(fields: tuple[tuple[str, str], ...]) -> str:
    return hashlib.sha256(json.dumps(dict(fields), sort_keys=True).encode()).hexdigest()[:16]


def _with_work_of(last: Attempt, draft: Attempt, job: Job) -> Attempt:
    declared_files = draft.files
    if not last.adopted:
        packages = environments.kept_from(last, job, draft.version)
        draft = draft._replace(files=last.files, packages=packages, base=last.base)
    if last.version != draft.version:
        draft = draft._replace(
            version=last.version,
            fingerprint=last.fingerprint,
            revision=last.revision,
            home=last.home,
            spec=last.spec,
            scheduled=last.scheduled,
            workdir=last.workdir,
            writes=last.writes,
            needed=last.needed,
            inputs=last.inputs,
            point=last.point,
            cells=last.cells,
            replays=last.replays or ticket_text(last.ticket),
        )
    if draft.replays or draft.files != declared_files:
        return draft._replace(commit=last.commit, clean=last.clean)
    return draft


_how_sent = attrgetter("checked", "pack", "max_parallel")


def _will_do(recorded: Attempt, draft: Attempt, job: Job) -> bool:
    if (recorded.version, recorded.files, recorded.packages) != (draft.version, draft.files, draft.packages):
        return False
    if (recorded.fresh, recorded.resumes) != (draft.fresh, draft.resumes):
        return False
    if _how_sent(recorded) != _how_sent(draft) and not recorded.slurm_id:
        return False
    # With no answer on record, a slow pass may yet send it, and a second token would start the work a second time.
    if recorded.avoids != draft.avoids and recorded.setback and not recorded.slurm_id:
        return False
    # What Slurm refused may be the policy's doing, which is not sent again as it was.
    if recorded.setback == "refused":
        return resources.as_told(recorded) == resources.as_told(draft)
    grown = recorded.grown.keys() | draft.grown.keys()
    if not recorded.slurm_id and any(recorded.options.get(key) != draft.options.get(key) for key in grown):
        return False
    return not resources.fall_short(recorded, job)
